//! A plan, and its packages.

use std::path::{Path, PathBuf};

use gfxforge_concretize::{Edge, Graph, Node};
use gfxforge_recipe::Resolved;
use gfxforge_store::{Key, PackageId};
use gfxforge_target::Target;

use super::choose;
use crate::Toolchain;
use crate::drivers::{Driver, Equipment};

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
    pub driver: Box<dyn Driver>,
    pub equipment: Equipment,
    /// The names of the facts about tools that the key was worked out from.
    pub facts: Vec<String>,
}

/// Whether a dependency can reach what is installed, unlike one that only tests need.
pub(super) fn is_for_build(edge: &Edge) -> bool {
    edge.types.build || edge.types.is_linked()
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
    /// Those are the ones named after it, and there may be none.
    pub fn contents(self) -> &'plan [PathBuf] {
        &self.step().contents
    }

    /// The compiler of its device code, or else of its host code. An external has none.
    pub fn toolchain(self) -> Option<&'plan Toolchain> {
        self.step().work.as_ref().map(|work| work.equipment.compilers.main())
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

    /// Those that it depends on directly, other than only for its tests.
    pub(crate) fn build_dependencies(self) -> impl Iterator<Item = Self> {
        let edges = self.node().dependencies.iter().filter(|edge| is_for_build(edge));
        edges.map(move |edge| self.plan.package(edge.node))
    }

    /// What its build may use: its direct dependencies, and what those link to or run.
    pub(crate) fn visible(self, for_tests: bool) -> Vec<Self> {
        let edges = self.node().dependencies.iter().filter(|edge| for_tests || is_for_build(edge));
        let visible: Vec<usize> = edges
            .flat_map(|edge| self.plan.graph.linked(edge.node).into_iter().chain([edge.node]))
            .collect();
        self.plan.packages().rev().filter(|each| visible.contains(&each.index)).collect()
    }

    pub(crate) fn step(self) -> &'plan Step {
        &self.plan.steps[self.index]
    }
}
