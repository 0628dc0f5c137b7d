//! Whether a node of a solved graph satisfies a spec.

use gfxforge_recipe::{Policy, canonical_toolchain};
use gfxforge_spec::{Setting, Spec, Version};

use crate::explain::{describe_conflict, describe_requirement};
use crate::{Graph, Node};

/// A graph, perhaps with a toolchain on trial for one node.
struct Judge<'a> {
    graph: &'a Graph,
    trial: Option<(usize, &'a str, &'a Version)>,
}

fn is_toolchain(wanted: &Spec, name: &str, version: &Version) -> bool {
    wanted.name.as_deref().map(canonical_toolchain) == Some(canonical_toolchain(name))
        && wanted.versions.contains(version)
}

impl Judge<'_> {
    fn satisfies(&self, index: usize, spec: &Spec) -> bool {
        let node = &self.graph.nodes[index];
        let direct = || node.dependencies.iter().map(|edge| edge.node);
        self.is_package(index, spec)
            && spec.variants.iter().all(|(key, setting)| self.has_setting(index, key, setting))
            && spec.direct.iter().all(|entry| {
                self.has_toolchain(index, entry)
                    || direct().any(|other| self.satisfies(other, entry))
            })
            && spec.below.iter().all(|entry| {
                direct().chain(self.graph.linked(index)).any(|other| self.satisfies(other, entry))
            })
    }

    /// Whether the node has the spec's name and version, or provides them.
    fn is_package(&self, index: usize, spec: &Spec) -> bool {
        let node = &self.graph.nodes[index];
        let Some(name) = spec.name.as_ref().filter(|name| **name != node.name) else {
            return spec.versions.contains(&node.version);
        };
        let fits = |offer: &Spec| {
            offer.name == spec.name && offer.versions.intersection(&spec.versions).is_some()
        };
        self.graph.providers.get(name) == Some(&index)
            && (node.recipe.provides.iter()).any(|rule| {
                rule.specs.iter().any(|offer| fits(offer)) && self.satisfies(index, &rule.when)
            })
    }

    fn has_setting(&self, index: usize, key: &str, setting: &Setting) -> bool {
        let value = |index: usize| self.graph.nodes[index].variants.get(key);
        if setting.propagate {
            let nodes = self.graph.below(index).into_iter().chain([index]);
            return nodes.filter_map(value).all(|value| setting.admits(value));
        }
        value(index).is_some_and(|value| setting.admits(value))
    }

    fn has_toolchain(&self, index: usize, wanted: &Spec) -> bool {
        match (self.trial, &self.graph.nodes[index].toolchain) {
            (Some((on_trial, name, version)), _) if on_trial == index => {
                is_toolchain(wanted, name, version)
            }
            (_, Some((name, version))) => is_toolchain(wanted, name, version),
            (_, None) => false,
        }
    }
}

impl Node {
    /// The `%` entries for its own toolchain: all but the [`Self::host_requests`].
    pub fn main_requests(&self) -> impl Iterator<Item = &Spec> {
        self.toolchain_requests.iter().filter(|request| !self.is_for_host(request))
    }

    /// Entries such as `%c=gcc`, if it has GPU targets: its C then has a compiler of its own.
    pub fn host_requests(&self) -> impl Iterator<Item = &Spec> {
        self.toolchain_requests.iter().filter(|request| self.is_for_host(request))
    }

    fn is_for_host(&self, request: &Spec) -> bool {
        let has_targets = |list| self.values(list).iter().any(|target| *target != "none");
        !request.virtuals.is_empty()
            && request.virtuals.iter().all(|language| language == "c" || language == "fortran")
            && ["amdgpu_target", "cuda_arch"].into_iter().any(has_targets)
    }
}

impl Graph {
    /// Whether a node satisfies a condition.
    ///
    /// `^` sees link and run dependencies at any depth, but only direct build dependencies.
    pub fn satisfies(&self, index: usize, spec: &Spec) -> bool {
        Judge { graph: self, trial: None }.satisfies(index, spec)
    }

    /// Why a node cannot be built with this toolchain: a `%` entry, a conflict or a requirement.
    pub fn toolchain_objection(
        &self,
        index: usize,
        name: &str,
        version: &Version,
    ) -> Option<String> {
        let node = &self.nodes[index];
        if node.external.is_some() {
            return None;
        }
        if let Some(wanted) = node.main_requests().find(|w| !is_toolchain(w, name, version)) {
            return Some(format!("`%{wanted}` was asked for"));
        }
        let judge = Judge { graph: self, trial: Some((index, name, version)) };
        let holds = |spec: &Spec| judge.satisfies(index, spec);
        if let Some(rule) = node.recipe.conflicts.iter().find(|r| holds(&r.when) && holds(&r.spec))
        {
            return Some(describe_conflict(&node.name, rule).to_string());
        }
        let mut binding = node.recipe.requirements.iter().filter(|rule| holds(&rule.when));
        let broken =
            binding.find(|rule| match rule.specs.iter().filter(|spec| holds(spec)).count() {
                0 => true,
                met => met > 1 && rule.policy == Policy::OneOf,
            });
        broken.map(|rule| describe_requirement(&node.name, rule).to_string())
    }
}
