//! A concrete graph with tools and a key for each node.

mod choose;
mod external;
mod inputs;
mod planner;
mod prerequisite;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use gfxforge_concretize::{Graph, Node};
use gfxforge_recipe::{Cargo, Cmake, Resolved};
use gfxforge_store::{Key, PackageId};
use gfxforge_target::Target;

pub use self::planner::Planner;
use crate::source::Origin;
use crate::{Toolchain, tools};

/// One cell, ready to build.
#[derive(Debug)]
pub struct Plan {
    /// The graph, with each node's toolchain filled in.
    pub graph: Graph,
    /// One for each node of the graph.
    pub(crate) steps: Vec<Step>,
}

#[derive(Debug)]
pub(crate) struct Step {
    pub id: PackageId,
    pub key: Key,
    pub recipe: Resolved,
    pub prefix: PathBuf,
    /// What belongs to the package: the prefix, or its parts of a shared one.
    pub contents: Vec<PathBuf>,
    /// None for an external.
    pub work: Option<Work>,
}

/// What it takes to build a package.
#[derive(Debug)]
pub(crate) struct Work {
    pub compilers: Compilers,
    pub driver: Driver,
    pub source: Origin,
    /// By their place among the recipe's resources.
    pub resources: Vec<(usize, Origin)>,
    pub prerequisites: Vec<prerequisite::Found>,
    /// The user's variables that the site file lets through.
    pub passed_env: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Compilers {
    pub host: Arc<Toolchain>,
    /// For a package with GPU targets.
    pub device: Option<Arc<Toolchain>>,
}

impl Compilers {
    pub(crate) fn main(&self) -> &Toolchain {
        self.device.as_ref().unwrap_or(&self.host)
    }
}

#[derive(Debug)]
pub(crate) enum Driver {
    Cmake(Cmake, tools::Cmake),
    Cargo(Cargo, tools::Rust),
}

/// One node of a plan.
#[derive(Clone, Copy, Debug)]
pub struct Package<'plan> {
    plan: &'plan Plan,
    index: usize,
}

impl Plan {
    /// The packages, dependencies first.
    pub fn packages(&self) -> impl DoubleEndedIterator<Item = Package<'_>> {
        (0..self.steps.len()).map(|index| self.package(index))
    }

    /// The package at a node of the graph.
    pub fn package(&self, index: usize) -> Package<'_> {
        Package { plan: self, index }
    }

    /// The roots and all that they link to or run, dependencies first.
    pub fn runtime_packages(&self) -> Vec<Package<'_>> {
        let roots = &self.graph.roots;
        let linked: Vec<usize> = roots.iter().flat_map(|&root| self.graph.linked(root)).collect();
        self.packages()
            .filter(|each| roots.contains(&each.index) || linked.contains(&each.index))
            .collect()
    }
}

impl<'plan> Package<'plan> {
    /// Its place in the graph.
    pub fn index(self) -> usize {
        self.index
    }

    /// Its version, variants and recipe.
    pub fn node(self) -> &'plan Node {
        &self.plan.graph.nodes[self.index]
    }

    /// Its name and hash.
    pub fn id(self) -> &'plan PackageId {
        &self.step().id
    }

    /// Its inputs.
    pub fn key(self) -> &'plan Key {
        &self.step().key
    }

    /// Where it is, or will be, installed.
    pub fn prefix(self) -> &'plan Path {
        &self.step().prefix
    }

    /// Its files: the prefix, or its own parts of a prefix that an external shares with others.
    pub fn contents(self) -> &'plan [PathBuf] {
        &self.step().contents
    }

    /// The compiler of its device code, or else of its host code. An external has none.
    pub fn toolchain(self) -> Option<&'plan Toolchain> {
        self.step().work.as_ref().map(|work| work.compilers.main())
    }

    /// The GPUs that it is built for.
    pub fn targets(self) -> Vec<Target> {
        choose::targets(self.node())
    }

    /// What its recipe says about this build.
    pub fn recipe(self) -> &'plan Resolved {
        &self.step().recipe
    }

    /// The package under it that has this name, or provides this virtual one.
    pub fn dependency(self, name: &str) -> Option<Self> {
        let found = self.plan.graph.find(name)?;
        self.plan.graph.below(self.index).contains(&found).then(|| self.plan.package(found))
    }

    /// Where the test programs of a Rust library are kept, so that its imports can be read.
    pub fn consumer_probes(self) -> PathBuf {
        self.prefix().join(crate::drivers::PROBE_FOLDER)
    }

    /// Those that it depends on directly, in any way.
    pub fn direct_dependencies(self) -> impl Iterator<Item = Self> {
        self.node().dependencies.iter().map(move |edge| self.plan.package(edge.node))
    }

    /// What it links to or runs, at any depth, nearest first.
    pub(crate) fn linked(self) -> Vec<Self> {
        let linked = self.plan.graph.linked(self.index);
        self.plan.packages().rev().filter(|each| linked.contains(&each.index)).collect()
    }

    /// What its build may use: its direct dependencies, and what those link to or run.
    pub(crate) fn visible(self) -> Vec<Self> {
        let reach = |each: Self| self.plan.graph.linked(each.index).into_iter().chain([each.index]);
        let visible: Vec<usize> = self.direct_dependencies().flat_map(reach).collect();
        self.plan.packages().rev().filter(|each| visible.contains(&each.index)).collect()
    }

    pub(crate) fn step(self) -> &'plan Step {
        &self.plan.steps[self.index]
    }
}
