//! Turns concrete graphs into plans. Cells share what it learns about tools and sources.

use std::cell::RefCell;
use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gfxforge_concretize::{Graph, Node};
use gfxforge_recipe::{Site, Source, System};
use gfxforge_store::{Memo, PackageId, Store, digest_file};

use super::{Compilers, Driver, Plan, Step, Work, choose, external, inputs, prerequisite};
use crate::error::refuse;
use crate::source::{CargoProject, Origin};
use crate::system::{Needs, program};
use crate::toolchain::{Candidate, Toolchains};
use crate::{Error, Result, Toolchain, environment, tools};

/// Chooses tools and computes keys.
pub struct Planner<'a> {
    store: &'a Store,
    memo: &'a Memo<'a>,
    toolchains: Toolchains<'a>,
    passed_env: Vec<(String, String)>,
    /// By package name and what in its recipe names the source.
    origins: RefCell<HashMap<(String, String), Origin>>,
}

impl<'a> Planner<'a> {
    /// Finds the compilers, and starts none yet.
    pub fn new(store: &'a Store, memo: &'a Memo<'a>, site: &Site) -> Self {
        let declared = site.toolchains.iter().map(|each| Candidate {
            name: each.name.to_string(),
            compiler: which::which(&each.compiler).unwrap_or_else(|_| each.compiler.clone()),
            version: each.version.as_ref().map(ToString::to_string),
            flags: each.flags.clone(),
            env: each.env.clone(),
        });
        let value = |name: &String| Some((name.clone(), env::var(name).ok()?));
        Self {
            store,
            memo,
            toolchains: Toolchains::new(memo, declared.collect()),
            passed_env: site.pass_env.iter().filter_map(value).collect(),
            origins: RefCell::default(),
        }
    }

    /// Every compiler found or declared, best first, or why it does not work.
    pub fn toolchains(&self) -> Vec<(PathBuf, Result<Arc<Toolchain>, String>)> {
        self.toolchains.survey()
    }

    /// The compilers that a plan could have had if they worked, each with what is wrong.
    pub fn passed_over(&self) -> impl Iterator<Item = (&Path, &str)> {
        self.toolchains.passed_over()
    }

    /// The build tools, each with its path and version or what is wrong.
    pub fn tools(&self) -> Vec<(&'static str, Result<(PathBuf, String)>)> {
        vec![
            ("cmake", tools::cmake(self.memo).map(|cmake| (cmake.program, cmake.version))),
            ("rust", tools::rust(self.memo).map(|rust| (rust.rustc, rust.version))),
        ]
    }

    /// Plans one cell. If tools are missing, the error names all of them.
    pub fn plan(&self, mut graph: Graph) -> Result<Plan> {
        let mut needs = Needs::default();
        let mut equipment = Vec::new();
        for index in 0..graph.nodes.len() {
            if graph.nodes[index].external.is_some() {
                equipment.push(None);
                continue;
            }
            let compilers = needs.note(choose::compilers(&self.toolchains, &graph, index))?;
            if let Some(main) = compilers.as_ref().map(Compilers::main) {
                graph.nodes[index].toolchain = Some((main.name.clone(), choose::version(main)?));
            }
            needs.note(self.check_source_tools(&graph, index))?;
            equipment.push(compilers.zip(needs.note(self.driver(&graph.nodes[index]))?));
        }
        if !needs.0.is_empty() {
            return Err(Error::Missing(needs));
        }

        let mut steps = Vec::new();
        for (index, equipment) in equipment.into_iter().enumerate() {
            steps.push(self.step(&graph, index, equipment, &steps)?);
        }
        Ok(Plan { graph, steps })
    }

    fn driver(&self, node: &Node) -> Result<Driver> {
        match node.recipe.build.as_ref().map(|build| &build.system) {
            Some(System::Cmake(cmake)) => {
                Ok(Driver::Cmake(cmake.clone(), tools::cmake(self.memo)?))
            }
            Some(System::Cargo(cargo)) => Ok(Driver::Cargo(cargo.clone(), tools::rust(self.memo)?)),
            None => refuse!(
                "{} has no [build] table; declare it as an [[external]] in site.toml",
                node.name
            ),
        }
    }

    fn check_source_tools(&self, graph: &Graph, index: usize) -> Result<()> {
        let node = &graph.nodes[index];
        let resources =
            node.recipe.resources.iter().filter(|each| graph.satisfies(index, &each.when));
        let main = node.release().and_then(|release| release.source.as_ref());
        for source in resources.map(|each| &each.source).chain(main) {
            match source {
                Source::Url { .. } => drop(program("curl", "curl")?),
                Source::Git { .. } => drop(program("git", "git")?),
                Source::Path { .. } => {}
            }
        }
        if node.recipe.patches.iter().any(|patch| graph.satisfies(index, &patch.when)) {
            program("patch", "patch")?;
        }
        Ok(())
    }

    fn step(
        &self,
        graph: &Graph,
        index: usize,
        equipment: Option<(Compilers, Driver)>,
        earlier: &[Step],
    ) -> Result<Step> {
        let node = &graph.nodes[index];
        let recipe = node
            .recipe
            .resolve(!choose::targets(node).is_empty(), |when| graph.satisfies(index, when));
        let mut key = inputs::of_node(graph, index, earlier);
        let Some((compilers, driver)) = equipment else {
            let prefix = node.external.clone().unwrap_or_default();
            let contents = external::contents(&node.name, &prefix)?;
            key.set("external prefix", prefix.to_string_lossy());
            key.set("external files", external::fingerprint(self.memo, &contents)?);
            return Ok(Step {
                id: PackageId::new(&node.name, &key),
                key,
                recipe,
                prefix,
                contents,
                work: None,
            });
        };

        let mut resources = Vec::new();
        for (at, resource) in node.recipe.resources.iter().enumerate() {
            if graph.satisfies(index, &resource.when) {
                resources.push((
                    at,
                    self.origin(node, &format!("resource {at}"), &resource.source, None)?,
                ));
            }
        }
        let source = self.main_origin(node, &driver)?;
        let wanted = node.recipe.prerequisites.iter().filter(|p| graph.satisfies(index, &p.when));
        let prerequisites: Vec<_> = wanted
            .map(|each| prerequisite::find(each, &node.name, compilers.main()))
            .collect::<Result<_>>()?;
        for found in &prerequisites {
            // The place counts too, since what is linked to it holds its path.
            let files = external::fingerprint(self.memo, &found.files)?;
            key.set(
                format!("prerequisite {}", found.name),
                format!("{} {files}", found.root.display()),
            );
        }
        let passed_env = self.passed_env.clone();
        let work = Work { compilers, driver, source, resources, prerequisites, passed_env };
        inputs::add_work(&mut key, graph, index, &work, self.store.root())?;
        {
            let generate = &recipe.settings.generate;
            // One that is named by a placeholder lies in a source or prefix, which are keyed already.
            let programs =
                generate.iter().filter_map(|words| words.first()?.expand(|_| Err(())).ok());
            for (name, path) in
                programs.filter_map(|name| Some((name.clone(), environment::find_outside(&name)?)))
            {
                let ask = || Ok::<_, Error>((digest_file(&path)?, vec![path.clone()]));
                key.set(
                    format!("tool {name}"),
                    self.memo.recall(&format!("digest of {path:?}"), ask)?.0,
                );
            }
        }
        let id = PackageId::new(&node.name, &key);
        let prefix = self.store.prefix(&id);
        Ok(Step { id, key, recipe, contents: vec![prefix.clone()], prefix, work: Some(work) })
    }

    fn main_origin(&self, node: &Node, driver: &Driver) -> Result<Origin> {
        let Some((release, source)) = node.release().and_then(|r| Some((r, r.source.as_ref()?)))
        else {
            refuse!(
                "{}@{} has no source; declare it as an [[external]] in site.toml",
                node.name,
                node.version
            );
        };
        let cargo = match driver {
            Driver::Cmake(..) => None,
            Driver::Cargo(cargo, rust) => Some(CargoProject {
                memo: self.memo,
                rust,
                package: &cargo.package,
                subdir: release.subdir.as_deref(),
                is_consumer: !node.recipe.consumes.is_empty(),
            }),
        };
        self.origin(node, &node.version.to_string(), source, cargo)
    }

    fn origin(
        &self,
        node: &Node,
        which: &str,
        source: &Source,
        cargo: Option<CargoProject<'_>>,
    ) -> Result<Origin> {
        let name = (node.name.to_string(), which.to_owned());
        if let Some(known) = self.origins.borrow().get(&name) {
            return Ok(known.clone());
        }
        let recipe = &node.recipe.file.path;
        let origin = Origin::read(source, recipe, cargo).map_err(|error| match error {
            Error::Missing(_) => error,
            _ => Error::Refused(format!("{}: {error}", recipe.display())),
        })?;
        self.origins.borrow_mut().insert(name, origin.clone());
        Ok(origin)
    }
}
