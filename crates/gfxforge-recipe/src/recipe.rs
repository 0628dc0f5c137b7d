//! One package's file, and the rules in it.

use std::fmt;
use std::sync::Arc;

use gfxforge_spec::Spec;
use gfxforge_util::suggest;

use crate::reader::{Conditional, Item, Table, conditional, read_name};
use crate::{
    Build, Consumes, Contains, Contract, Install, Located, Patch, Place, Placeholder, Prerequisite,
    Release, Resource, Result, SourceFile, Test, Variant,
};

const KEYS: [&str; 22] = [
    "format",
    "name",
    "description",
    "homepage",
    "license",
    "default_root",
    "forward",
    "contains",
    "version",
    "resource",
    "patch",
    "variants",
    "dependency",
    "prerequisite",
    "conflict",
    "requirement",
    "provides",
    "build",
    "install",
    "test",
    "contract",
    "consumes",
];

/// These reach a build only through the version, source and variants that are chosen, or not at all.
const KEYS_OUTSIDE_BUILDS: [&str; 12] = [
    "format",
    "description",
    "homepage",
    "license",
    "default_root",
    "contains",
    "version",
    "variants",
    "conflict",
    "requirement",
    "test",
    "contract",
];

/// A package, as its file describes it.
#[derive(Debug)]
pub struct Recipe {
    /// The file.
    pub file: Arc<SourceFile>,
    /// Where the name is written.
    pub place: Place,
    /// The package's name.
    pub name: String,
    /// What the file says about how to build, in one form whatever its comments and layout.
    pub instructions: String,
    /// What it is.
    pub description: Option<String>,
    /// Its home page.
    pub homepage: Option<String>,
    /// Its licence.
    pub license: Option<String>,
    /// Whether it is built when a request names no package.
    pub default_root: bool,
    /// The variants that it shares with each link, run or test dependency that has them.
    pub forward: Vec<Located<String>>,
    /// What it must install, if the file says.
    pub contains: Option<Contains>,
    /// Its versions, in the order written.
    pub versions: Vec<Release>,
    /// Its extra sources.
    pub resources: Vec<Conditional<Resource>>,
    /// Its patches, in the order in which they apply.
    pub patches: Vec<Conditional<Patch>>,
    /// Its variants, in the order written.
    pub variants: Vec<Variant>,
    /// What it needs.
    pub dependencies: Vec<Dependency>,
    /// What it needs the machine to have.
    pub prerequisites: Vec<Conditional<Prerequisite>>,
    /// The builds that cannot be.
    pub conflicts: Vec<Conflict>,
    /// What its builds must meet.
    pub requirements: Vec<Requirement>,
    /// The virtual packages that it stands in for.
    pub provides: Vec<Provides>,
    /// How it is built; `None` for a package that is only ever an external.
    pub build: Option<Build>,
    /// What is added to its install.
    pub install: Install,
    /// How it is tested.
    pub test: Option<Test>,
    /// The symbols that it must export.
    pub contracts: Vec<Conditional<Contract>>,
    /// The symbols that it must import.
    pub consumes: Vec<Conditional<Consumes>>,
}

/// The ways in which one package needs another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DependencyTypes {
    /// While it is built.
    pub build: bool,
    /// To link against.
    pub link: bool,
    /// At run time.
    pub run: bool,
    /// For its tests.
    pub test: bool,
}

/// A `[[dependency]]`.
#[derive(Debug)]
pub struct Dependency {
    /// The package or virtual.
    pub name: String,
    /// What is asked of it.
    pub spec: Located<Spec>,
    /// The builds that need it.
    pub when: Located<Spec>,
    /// What they need it for.
    pub types: DependencyTypes,
}

/// A `[[conflict]]`: no build satisfies both `spec` and `when`.
#[derive(Debug)]
pub struct Conflict {
    /// One half.
    pub spec: Located<Spec>,
    /// The other half.
    pub when: Located<Spec>,
    /// Why not.
    pub message: Option<String>,
}

/// How many of a requirement's specs must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// Exactly one.
    OneOf,
    /// At least one.
    AnyOf,
}

/// A `[[requirement]]`.
#[derive(Debug)]
pub struct Requirement {
    /// The alternatives, of which there is at least one.
    pub specs: Vec<Located<Spec>>,
    /// How many must hold.
    pub policy: Policy,
    /// The builds that it binds.
    pub when: Located<Spec>,
    /// Why.
    pub message: Option<String>,
}

/// A `[[provides]]`.
#[derive(Debug)]
pub struct Provides {
    /// Virtuals, each a name and versions. Those listed together are provided together.
    pub specs: Vec<Located<Spec>>,
    /// The builds that provide them.
    pub when: Located<Spec>,
}

impl Recipe {
    /// A recipe that declares nothing.
    pub(crate) fn empty(name: String, place: Place) -> Self {
        Self {
            file: place.file.clone(),
            place,
            name,
            instructions: String::new(),
            description: None,
            homepage: None,
            license: None,
            default_root: false,
            forward: Vec::new(),
            contains: None,
            versions: Vec::new(),
            resources: Vec::new(),
            patches: Vec::new(),
            variants: Vec::new(),
            dependencies: Vec::new(),
            prerequisites: Vec::new(),
            conflicts: Vec::new(),
            requirements: Vec::new(),
            provides: Vec::new(),
            build: None,
            install: Install::default(),
            test: None,
            contracts: Vec::new(),
            consumes: Vec::new(),
        }
    }

    pub(crate) fn read(table: Table<'_>) -> Result<Self> {
        let table = table.only(&KEYS)?;
        let place = table.require("name")?.place();
        let name = read_name(table.require("name")?)?;
        let variants = table.optional("variants", Item::open_table)?;
        let variants = variants.iter().flat_map(Table::items).map(Variant::read);
        let recipe = Self {
            file: place.file.clone(),
            place,
            instructions: table.canonical(&KEYS_OUTSIDE_BUILDS),
            description: table.optional("description", Item::string)?,
            homepage: table.optional("homepage", Item::string)?,
            license: table.optional("license", Item::string)?,
            default_root: table.flag("default_root")?,
            forward: table.list("forward", Item::located_string)?,
            contains: table.optional("contains", Contains::read)?,
            versions: table.list("version", Release::read)?,
            resources: table.list("resource", conditional(Resource::read))?,
            patches: table.list("patch", conditional(Patch::read))?,
            variants: variants.collect::<Result<_>>()?,
            dependencies: table.list("dependency", Dependency::read)?,
            prerequisites: table.list("prerequisite", conditional(Prerequisite::read))?,
            conflicts: table.list("conflict", Conflict::read)?,
            requirements: table.list("requirement", Requirement::read)?,
            provides: table.list("provides", Provides::read)?,
            build: table.optional("build", |build| Build::read(build, &name))?,
            install: table.optional("install", Install::read)?.unwrap_or_default(),
            test: table.optional("test", Test::read)?,
            contracts: table.list("contract", conditional(Contract::read))?,
            consumes: table.list("consumes", conditional(Consumes::read))?,
            name,
        };
        recipe.check_versions()?;
        recipe.check_references()?;
        Ok(recipe)
    }

    /// The variant called `name`.
    pub fn variant(&self, name: &str) -> Option<&Variant> {
        self.variants.iter().find(|variant| variant.name == name)
    }

    /// Whether its instructions hold a URL with credentials, or a variable that is named as a secret.
    pub fn holds_secret(&self) -> bool {
        self.variables().any(|(name, _)| crate::is_secret_name(name))
            || crate::hide_credentials(&self.instructions) != self.instructions
    }

    /// The environment variables that it sets for any of its builds.
    pub fn variables(&self) -> impl Iterator<Item = (&String, &crate::Template)> {
        let cases = self.build.iter().flat_map(|build| &build.cases);
        cases.flat_map(|(_, settings)| &settings.env)
    }

    /// The conditions that shape the graph, and so are judged before a toolchain is chosen.
    pub(crate) fn graph_conditions(&self) -> impl Iterator<Item = &Located<Spec>> {
        let values = self.variants.iter().flat_map(|v| &v.choices).map(|choice| &choice.when);
        (self.variants.iter().map(|variant| &variant.when).chain(values))
            .chain(self.dependencies.iter().map(|dependency| &dependency.when))
            .chain(self.provides.iter().map(|provides| &provides.when))
    }

    /// Every spec that speaks of this package's own builds.
    pub fn conditions(&self) -> impl Iterator<Item = &Located<Spec>> {
        self.graph_conditions()
            .chain(self.conflicts.iter().flat_map(|rule| [&rule.spec, &rule.when]))
            .chain(self.requirements.iter().flat_map(|rule| rule.specs.iter().chain([&rule.when])))
            .chain(self.prerequisites.iter().map(|prerequisite| &prerequisite.when))
            .chain(self.resources.iter().map(|resource| &resource.when))
            .chain(self.patches.iter().map(|patch| &patch.when))
            .chain(self.build.iter().flat_map(|build| &build.cases).map(|(when, _)| when))
            .chain(self.install.files.iter().map(|file| &file.when))
            .chain(self.install.links.iter().map(|link| &link.when))
            .chain(self.test.iter().flat_map(|test| &test.gpu))
            .chain(self.contracts.iter().map(|contract| &contract.when))
            .chain(self.consumes.iter().map(|consumes| &consumes.when))
    }

    pub(crate) fn placeholders(&self) -> impl Iterator<Item = &Located<Placeholder>> {
        let cases = self.build.iter().flat_map(|build| &build.cases);
        (cases.flat_map(|(_, settings)| settings.templates()))
            .chain(self.install.links.iter().map(|link| &link.to))
            .chain(self.test.iter().flat_map(|test| &test.command))
            .chain(self.test.iter().flat_map(|test| test.rehearsal.iter().flatten()))
            .flat_map(|template| template.placeholders())
    }

    fn check_versions(&self) -> Result<()> {
        if self.build.is_some() && self.versions.is_empty() {
            return Err(self.place.error("a recipe with `[build]` needs a `[[version]]`"));
        }
        for (index, release) in self.versions.iter().enumerate() {
            let problem = match (&self.build, &release.source) {
                _ if self.versions[..index].iter().any(|old| old.number == release.number) => {
                    "this version is listed twice"
                }
                (Some(_), None) => "this version needs a `path`, a `url` or a `git` repository",
                (None, Some(_)) => "this version has a source, and the recipe has no `[build]`",
                _ => continue,
            };
            return Err(release.place.error(problem));
        }
        Ok(())
    }

    /// Checks the names that point at other parts of this file.
    fn check_references(&self) -> Result<()> {
        let variants: Vec<&str> = self.variants.iter().map(|v| v.name.as_str()).collect();
        let dependencies: Vec<&str> = self.dependencies.iter().map(|d| d.name.as_str()).collect();
        let resources: Vec<&str> = self.resources.iter().map(|r| r.name.as_str()).collect();
        let check = |what: &str, known: &[&str], name: &str, place: &Place| {
            if known.contains(&name) {
                return Ok(());
            }
            let error = place.error(format!("{} has no {what} `{name}`", self.name));
            Err(error.help(suggest(name, known.iter().copied())))
        };
        for name in &self.forward {
            check("variant", &variants, name, &name.place)?;
        }
        for from in self.consumes.iter().map(|consumes| &consumes.from) {
            check("dependency", &dependencies, from, &from.place)?;
        }
        self.placeholders().try_for_each(|Located { value, place }| match value {
            Placeholder::Variant(name) | Placeholder::JoinedVariant(name, _) => {
                check("variant", &variants, name, place)
            }
            Placeholder::PrefixOf(name) => check("dependency", &dependencies, name, place),
            Placeholder::Resource(name) => check("resource", &resources, name, place),
            _ => Ok(()),
        })
    }
}

impl DependencyTypes {
    const NONE: Self = Self { build: false, link: false, run: false, test: false };

    /// The types in either.
    pub fn union(self, other: Self) -> Self {
        Self {
            build: self.build || other.build,
            link: self.link || other.link,
            run: self.run || other.run,
            test: self.test || other.test,
        }
    }

    /// Whether the dependency is still needed once the package is installed.
    pub fn is_linked(self) -> bool {
        self.link || self.run
    }

    /// The name of each type.
    pub fn names(self) -> Vec<&'static str> {
        let all =
            [("build", self.build), ("link", self.link), ("run", self.run), ("test", self.test)];
        all.into_iter().filter_map(|(name, on)| on.then_some(name)).collect()
    }
}

impl fmt::Display for DependencyTypes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.names().join(", "))
    }
}

impl Dependency {
    fn read(item: Item<'_>) -> Result<Self> {
        let table = item.table(&["spec", "when", "types"])?;
        let spec = table.require("spec")?.spec()?;
        let name = spec.name.clone();
        let name =
            name.ok_or_else(|| spec.place.error("a dependency starts with a package's name"))?;
        let none = DependencyTypes::NONE;
        let choices = [
            ("build", DependencyTypes { build: true, ..none }),
            ("link", DependencyTypes { link: true, ..none }),
            ("run", DependencyTypes { run: true, ..none }),
            ("test", DependencyTypes { test: true, ..none }),
        ];
        let types = table.list("types", |name| name.choice(&choices))?.into_iter();
        let types = types.reduce(DependencyTypes::union);
        let types = types.unwrap_or(DependencyTypes { build: true, link: true, ..none });
        Ok(Self { name, spec, when: table.when()?, types })
    }
}

impl Conflict {
    fn read(item: Item<'_>) -> Result<Self> {
        let table = item.table(&["spec", "when", "message"])?;
        Ok(Self {
            spec: table.require("spec")?.spec()?,
            when: table.when()?,
            message: table.optional("message", Item::string)?,
        })
    }
}

impl Requirement {
    fn read(item: Item<'_>) -> Result<Self> {
        let table = item.table(&["specs", "policy", "when", "message"])?;
        let specs = table.list("specs", Item::spec)?;
        if specs.is_empty() {
            return Err(item.error("a requirement needs at least one entry in `specs`"));
        }
        let policies = [("one_of", Policy::OneOf), ("any_of", Policy::AnyOf)];
        Ok(Self {
            specs,
            policy: table.optional("policy", |p| p.choice(&policies))?.unwrap_or(Policy::OneOf),
            when: table.when()?,
            message: table.optional("message", Item::string)?,
        })
    }
}

impl Provides {
    fn read(item: Item<'_>) -> Result<Self> {
        let table = item.table(&["spec", "when"])?;
        let specs = table.require("spec")?.elements().into_iter().map(|item| {
            let spec = item.spec()?;
            let bare = Spec {
                name: spec.name.clone(),
                versions: spec.versions.clone(),
                ..Spec::default()
            };
            if spec.name.is_none() || spec.value != bare {
                return Err(item.error("a virtual has only a name and versions, as in `gemm@:6`"));
            }
            Ok(spec)
        });
        Ok(Self { specs: specs.collect::<Result<_>>()?, when: table.when()? })
    }
}
