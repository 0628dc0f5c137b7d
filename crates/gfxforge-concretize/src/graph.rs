//! The concrete graph.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use gfxforge_recipe::{DependencyTypes, Recipe, Release, VariantKind};
use gfxforge_spec::{Setting, Spec, Value, Version, VersionList};

/// One configuration of each package that a request needs. Nodes are named by their index.
#[derive(Clone, Debug)]
pub struct Graph {
    /// The packages, each after all that it depends on.
    pub nodes: Vec<Node>,
    /// The packages that were asked for.
    pub roots: Vec<usize>,
    /// What the user should hear about, such as a setting that had no effect.
    pub warnings: Vec<String>,
    /// The node that stands for each virtual in use.
    pub(crate) providers: BTreeMap<String, usize>,
}

/// One package, with everything about it decided but its toolchain.
#[derive(Clone, Debug)]
pub struct Node {
    /// The package's name.
    pub name: String,
    /// Its version.
    pub version: Version,
    /// The variants that it has.
    pub variants: BTreeMap<String, Value>,
    /// Its recipe.
    pub recipe: Arc<Recipe>,
    /// The existing prefix that stands for it, if it is not to be built.
    pub external: Option<PathBuf>,
    /// Whether it is an external that does not say which GPUs it is for.
    pub has_open_targets: bool,
    /// One edge for each package that it needs, in the recipe's order.
    pub dependencies: Vec<Edge>,
    /// Where its targets came from, if they were left to `auto`.
    pub auto_targets: Option<AutoTargets>,
    /// The `%` entries that its toolchain must satisfy.
    pub toolchain_requests: Vec<Spec>,
    /// Its toolchain's name and version, once the caller has chosen one.
    pub toolchain: Option<(String, Version)>,
    /// What its hash was asked to start with.
    pub hash_prefix: Option<String>,
}

/// A dependency of a node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The node that is needed.
    pub node: usize,
    /// What for.
    pub types: DependencyTypes,
    /// The virtuals that it stands for.
    pub virtuals: Vec<String>,
}

/// What `amdgpu_target=auto` was taken to mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AutoTargets {
    /// The GPUs of this machine.
    Machine,
    /// The recipe's list, as the machine has no GPU.
    Recipe,
}

impl Graph {
    /// The node of a package, or of a virtual's provider.
    pub fn find(&self, name: &str) -> Option<usize> {
        let provider = self.providers.get(name).copied();
        provider.or_else(|| self.nodes.iter().position(|node| node.name == name))
    }

    /// Every node under `index`, by an edge of any type, dependencies first.
    pub fn below(&self, index: usize) -> Vec<usize> {
        self.reached(index, |_| true)
    }

    /// The link and run dependencies of `index`, at any depth, dependencies first.
    pub fn linked(&self, index: usize) -> Vec<usize> {
        self.reached(index, |edge| edge.types.is_linked())
    }

    fn reached(&self, top: usize, follow: impl Fn(&Edge) -> bool) -> Vec<usize> {
        let mut reached = vec![false; top + 1];
        reached[top] = true;
        for index in (0..=top).rev() {
            if reached[index] {
                let edges = self.nodes[index].dependencies.iter();
                edges.filter(|edge| follow(edge)).for_each(|edge| reached[edge.node] = true);
            }
        }
        (0..top).filter(|index| reached[*index]).collect()
    }
}

impl Node {
    /// The recipe's entry for this version; `None` for an external.
    pub fn release(&self) -> Option<&Release> {
        let mut releases = self.recipe.versions.iter().filter(|_| self.external.is_none());
        releases.find(|release| release.number == self.version)
    }

    /// The values of a variant; none if this node lacks it.
    pub fn values(&self, variant: &str) -> Vec<&str> {
        self.variants.get(variant).into_iter().flat_map(Value::words).collect()
    }

    /// What `{variant.NAME}` gives: `ON` or `OFF`, a list joined by `;`, or nothing.
    pub fn variant_text(&self, variant: &str) -> String {
        match self.variants.get(variant) {
            Some(Value::Bool(true)) => "ON".to_owned(),
            Some(Value::Bool(false)) => "OFF".to_owned(),
            _ => self.values(variant).join(";"),
        }
    }

    /// The setting that asks for exactly this node's value of `variant`, if one can.
    pub fn setting(&self, variant: &str) -> Option<Setting> {
        let value = self.variants.get(variant).filter(|value| value.words().next().is_some())?;
        let exact = self.recipe.variant(variant)?.kind != VariantKind::Single;
        Some(Setting { value: value.clone(), exact, propagate: false })
    }

    /// The spec that asks for exactly this node, its dependencies aside.
    pub fn spec(&self) -> Spec {
        let exactly = |name: &str, version: &Version| Spec {
            versions: VersionList::exactly(version.clone()),
            ..Spec::named(name)
        };
        let settings =
            self.variants.keys().filter_map(|key| Some((key.clone(), self.setting(key)?)));
        Spec {
            variants: settings.collect(),
            direct: self.toolchain.iter().map(|(name, version)| exactly(name, version)).collect(),
            ..exactly(&self.name, &self.version)
        }
    }
}

/// As Spack shows a concrete spec: without the `=` and `:` that mark exactness.
impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.name, self.version)?;
        for (key, value) in
            self.variants.iter().filter(|(_, value)| matches!(value, Value::Bool(_)))
        {
            f.write_str(&Setting::new(value.clone()).display(key))?;
        }
        for (key, value) in &self.variants {
            if matches!(value, Value::Set(set) if !set.is_empty()) {
                write!(f, " {key}={}", self.values(key).join(","))?;
            }
        }
        self.toolchain.iter().try_for_each(|(name, version)| write!(f, " %{name}@{version}"))
    }
}
