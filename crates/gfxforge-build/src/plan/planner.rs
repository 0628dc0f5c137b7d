//! Turns concrete graphs into plans. Cells share what it learns about tools and sources.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gfxforge_concretize::{Graph, Node};
use gfxforge_recipe::{Resolved, Site, Source};
use gfxforge_store::{Key, Memo, PackageId, Store, digest_bytes};

use super::package::{Plan, Step, Work, is_for_build};
use super::{Reading, choose, external, fortran, prerequisite};
use crate::drivers::{Driver, Equipment, Planning, SYSTEMS};
use crate::error::refuse;
use crate::paths::find_outside;
use crate::secrets::{Secrets, disguised, may_hold_secret};
use crate::source::{Origin, Sources, Tree};
use crate::system::program;
use crate::toolchain::{Candidate, Compilers, Toolchains};
use crate::{Error, Needs, Result, Toolchain};

/// Raised whenever the drivers come to make different files from the same inputs.
const DRIVER_REVISION: &str = "5";

/// Chooses tools and computes keys.
pub struct Planner<'a> {
    planning: Planning<'a>,
    toolchains: Toolchains<'a>,
    passed_env: Vec<(String, String)>,
    reading: Arc<Reading>,
    /// By all that decides which files a source has.
    origins: RefCell<HashMap<String, Arc<Origin>>>,
}

impl<'a> Planner<'a> {
    /// Finds the compilers, and starts none yet. With `offline`, planning fetches nothing.
    pub fn new(store: &'a Store, memo: &'a Memo<'a>, site: &Site, offline: bool) -> Self {
        let declared = site.toolchains.iter().map(|each| Candidate {
            name: each.name.to_string(),
            compiler: which::which(&each.compiler).unwrap_or_else(|_| each.compiler.clone()),
            version: each.version.as_ref().map(ToString::to_string),
            flags: each.flags.clone(),
            env: each.env.clone(),
        });
        let value = |name: &String| Some((name.clone(), env::var(name).ok()?));
        Self {
            planning: Planning { store, memo, offline },
            toolchains: Toolchains::new(memo, store, declared.collect()),
            passed_env: site.pass_env.iter().filter_map(value).collect(),
            reading: Arc::default(),
            origins: RefCell::default(),
        }
    }

    /// How far it has got with what may be many large files.
    pub fn reading(&self) -> Arc<Reading> {
        self.reading.clone()
    }

    /// Every compiler found or declared, best first, or why it does not work.
    pub fn toolchains(&self) -> Vec<(PathBuf, Result<Arc<Toolchain>, String>)> {
        self.toolchains.survey()
    }

    /// The first hipcc or amdclang++ that works.
    pub fn rocm_toolchain(&self) -> Option<Arc<Toolchain>> {
        self.toolchains.working(|name, _| ["hipcc", "amdclang"].contains(&name)).flatten().next()
    }

    /// The compilers that a plan could have had if they worked, each with what is wrong.
    pub fn passed_over(&self) -> impl Iterator<Item = (&Path, &str)> {
        self.toolchains.passed_over()
    }

    /// The build tools, each with its path and version or what is wrong.
    pub fn tools(&self) -> Vec<(&'static str, Result<(PathBuf, String)>)> {
        let tools = SYSTEMS.iter().filter_map(|system| system.tool);
        tools.map(|(name, survey)| (name, survey(self.planning.memo))).collect()
    }

    /// Plans one cell. If tools are missing, the error names all of them.
    pub fn plan(&self, mut graph: Graph) -> Result<Plan> {
        let mut needs = Needs::default();
        let mut compilers = Vec::new();
        for index in 0..graph.nodes.len() {
            let is_built = graph.nodes[index].external.is_none();
            let chosen =
                is_built.then(|| needs.note(choose::compilers(&self.toolchains, &graph, index)));
            let chosen = chosen.transpose()?.flatten();
            if let Some(main) = chosen.as_ref().map(Compilers::main) {
                graph.nodes[index].toolchain = Some((main.name.clone(), choose::version(main)?));
            }
            compilers.push(chosen);
        }
        let recipes = resolve(&graph);
        let mut drivers = Vec::new();
        for (node, recipe) in graph.nodes.iter().zip(&recipes) {
            let driver = node.external.is_none().then(|| {
                needs.note(check_source_tools(node, recipe))?;
                needs.note(self.driver(node, recipe))
            });
            drivers.push(driver.transpose()?.flatten());
        }
        if !needs.0.is_empty() {
            return Err(Error::Missing(needs));
        }

        let mut steps = Vec::new();
        let tools =
            compilers.into_iter().zip(drivers).map(|(compilers, driver)| compilers.zip(driver));
        for ((node, recipe), tools) in graph.nodes.iter().zip(recipes).zip(tools) {
            steps.push(self.step(node, recipe, tools, &steps)?);
        }
        self.planning.memo.save_digests();
        Ok(Plan { graph, steps })
    }

    fn driver(&self, node: &Node, recipe: &Resolved) -> Result<Box<dyn Driver>> {
        for system in SYSTEMS {
            if let Some(driver) = (system.driver)(self.planning.memo, recipe)? {
                return Ok(driver);
            }
        }
        refuse!("{} has no [build] table; declare it as an [[external]] in site.toml", node.name)
    }

    fn step(
        &self,
        node: &Node,
        recipe: Resolved,
        tools: Option<(Compilers, Box<dyn Driver>)>,
        earlier: &[Step],
    ) -> Result<Step> {
        let mut key = Key::default();
        key.set("name", &node.name);
        key.set("version", node.version.to_string());
        for name in node.variants.keys() {
            key.set(format!("variant {name}"), node.variant_text(name));
        }
        for edge in node.dependencies.iter().filter(|edge| is_for_build(edge)) {
            let dependency = &earlier[edge.node].id;
            key.set(format!("dependency {}", dependency.name()), dependency.hash());
        }
        let Some((compilers, driver)) = tools else {
            let prefix = node.external.clone().unwrap_or_default();
            let contents = external::contents(&node.name, &prefix)?;
            key.set("external prefix", prefix.to_string_lossy());
            let what = format!("the external {}", node.name);
            key.set(
                "external files",
                external::fingerprint(self.planning.memo, &contents, &self.reading, what)?,
            );
            return Ok(Step {
                id: PackageId::new(&node.name, &key),
                key,
                recipe,
                prefix,
                contents,
                work: None,
            });
        };
        let work = self.work(node, &recipe, compilers, driver, &mut key)?;
        let id = PackageId::new(&node.name, &key);
        self.planning.store.conceal(&id, work.equipment.secrets.values());
        let prefix = self.planning.store.prefix(&id);
        Ok(Step { id, key, recipe, contents: vec![prefix.clone()], prefix, work: Some(work) })
    }

    /// Gathers what a build takes, and adds each part to its key.
    fn work(
        &self,
        node: &Node,
        recipe: &Resolved,
        compilers: Compilers,
        mut driver: Box<dyn Driver>,
        key: &mut Key,
    ) -> Result<Work> {
        let Planning { store, memo, .. } = self.planning;
        key.set("gfxforge drivers", DRIVER_REVISION);
        key.set("architecture", env::consts::ARCH);
        let text = &node.recipe.instructions;
        key.set(
            "recipe",
            if may_hold_secret(&node.recipe) { store.salted(text)? } else { digest_bytes(text) },
        );
        let sources = self.sources(node, recipe, &*driver)?;
        sources.add_to(key);
        driver.add_inputs(self.planning, &sources, key)?;

        compilers.main().add_to(key, "toolchain", store)?;
        if compilers.device.is_some() {
            compilers.host.add_to(key, "host toolchain", store)?;
        }
        fortran::add_to(key, memo, recipe, &self.passed_env)?;
        for (name, value) in &self.passed_env {
            key.set(format!("environment {name}"), disguised(value, store)?);
        }
        let mut prerequisites = Vec::new();
        for wanted in &recipe.prerequisites {
            let found = prerequisite::find(wanted, &node.name, compilers.main())?;
            // The place counts too, since what is linked to it holds its path.
            let files =
                external::fingerprint(memo, &found.files, &self.reading, found.name.clone())?;
            key.set(
                format!("prerequisite {}", found.name),
                format!("{} {files}", found.root.display()),
            );
            prerequisites.push((found.variable, found.root));
        }
        // A program that is named by a placeholder lies in a source or prefix, which are keyed already.
        let commands = recipe.settings.generate.iter().chain(&recipe.settings.commands);
        let names = commands.filter_map(|words| words.first()?.expand(|_| Err(())).ok());
        let mut generators = BTreeMap::new();
        for (path, name) in names.filter_map(|name| Some((find_outside(&name)?, name))) {
            let digest = memo.digest(&path)?;
            key.set(format!("tool {name}"), &digest);
            generators.insert(path, digest);
        }
        let passed_env = self.passed_env.clone();
        let passed = passed_env.iter().map(|(name, value)| (name, value));
        let secrets = Secrets::of(recipe, passed.chain(&compilers.main().env));
        let equipment =
            Equipment { compilers, sources, passed_env, secrets, prerequisites, generators };
        Ok(Work { driver, equipment, facts: memo.shareable() })
    }

    fn sources(&self, node: &Node, recipe: &Resolved, driver: &dyn Driver) -> Result<Sources> {
        let Some((release, source)) = node.release().and_then(|r| Some((r, r.source.as_ref()?)))
        else {
            refuse!(
                "{}@{} has no source; declare it as an [[external]] in site.toml",
                node.name,
                node.version
            );
        };
        let subdir = release.subdir.clone();
        let main = self.origin(
            node,
            "source",
            source,
            &format!("{subdir:?} {driver:?}"),
            |folder, listed| {
                let project: PathBuf =
                    folder.join(subdir.as_deref().unwrap_or(Path::new(""))).components().collect();
                driver.select(self.planning, folder, &project, listed)
            },
        )?;
        let mut resources = Vec::new();
        for resource in &recipe.resources {
            let label = format!("resource {}", resource.name);
            let origin =
                self.origin(node, &label, &resource.source, "", |_, listed| Tree::of(listed))?;
            resources.push((resource.clone(), origin));
        }
        let patches = recipe.patches.iter().map(Sources::read_patch).collect::<Result<_>>()?;
        Ok(Sources { main, subdir, resources, patches })
    }

    /// Reads a source once for all cells. `selection` says all that `select` depends on.
    fn origin(
        &self,
        node: &Node,
        label: &str,
        source: &Source,
        selection: &str,
        select: impl FnOnce(&Path, Vec<PathBuf>) -> Result<Tree>,
    ) -> Result<Arc<Origin>> {
        let recipe = &node.recipe.file.path;
        let name = format!("{label} {source:?} {:?} {selection}", recipe.parent());
        if let Some(known) = self.origins.borrow().get(&name) {
            return Ok(known.clone());
        }
        let origin = Origin::read(source, label, recipe, select).map_err(|error| match error {
            Error::Missing(_) => error,
            _ => Error::Refused(format!("{}: {error}", recipe.display())),
        })?;
        Ok(self.origins.borrow_mut().entry(name).or_insert(origin.into()).clone())
    }
}

/// Decides each `when`. None sees a dependency that only tests need, so `--test` changes no build.
fn resolve(graph: &Graph) -> Vec<Resolved> {
    let mut graph = graph.clone();
    graph.nodes.iter_mut().for_each(|node| node.dependencies.retain(is_for_build));
    let resolve = |(index, node): (usize, &Node)| {
        node.recipe.resolve(!choose::targets(node).is_empty(), |when| graph.satisfies(index, when))
    };
    graph.nodes.iter().enumerate().map(resolve).collect()
}

fn check_source_tools(node: &Node, recipe: &Resolved) -> Result<()> {
    let main = node.release().and_then(|release| release.source.as_ref());
    recipe
        .resources
        .iter()
        .map(|each| &each.source)
        .chain(main)
        .try_for_each(Origin::check_tools)?;
    recipe.patches.iter().try_for_each(|_| program("patch").map(drop))
}
