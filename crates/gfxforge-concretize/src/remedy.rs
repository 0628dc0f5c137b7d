//! What to ask for instead: after a failure to concretize, or after a build that is not whole.

use gfxforge_recipe::{AMDGPU_TARGET, BACKEND, CUDA_ARCH, Request};
use gfxforge_spec::{Setting, Spec, Value};

use crate::ask::Ask;
use crate::concretizer::Problem;
use crate::model::{Cause, Rule};
use crate::{Concretizer, Graph, Node};

/// A variant to put back to its default.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remedy {
    /// The package that has the variant.
    pub package: String,
    /// Its setting now, such as `~fallback`.
    pub from: String,
    /// Its default, such as `+fallback`.
    pub to: String,
}

fn chooses_device(key: &str) -> bool {
    [AMDGPU_TARGET, CUDA_ARCH, BACKEND].contains(&key)
}

fn with_setting(name: Option<&str>, key: &str, setting: Setting) -> Spec {
    Spec {
        name: name.map(str::to_owned),
        variants: [(key.to_owned(), setting)].into(),
        ..Spec::default()
    }
}

/// `part`, asking for what `graph` has in its place; `None` if there is nothing to say.
fn restated(part: &Spec, package: Option<&str>, graph: &Graph) -> Option<Spec> {
    let mut part = part.clone();
    if let Some(entry) = part.direct.first_mut().or(part.below.first_mut()) {
        *entry = restated(entry, Some(entry.name.as_ref()?), graph)?;
        return Some(part);
    }
    let nodes = graph.nodes.iter().rev();
    if let Some((key, setting)) = part.variants.iter_mut().next() {
        let mut reached =
            nodes.filter(|node| setting.propagate || package.is_none_or(|p| node.name == p));
        let actual = reached.find_map(|node| node.setting(key))?;
        setting.exact &= actual.exact;
        setting.value = actual.value;
        return Some(part);
    }
    let node =
        nodes.into_iter().find(|node| package == Some(&node.name) && !part.versions.is_any())?;
    part.versions = format!("@{}", node.version).parse::<Spec>().ok()?.versions;
    Some(part)
}

impl Concretizer<'_> {
    /// Changes as few parts of a failed request as it can, and the device only as a last resort.
    pub(crate) fn nearest(
        &self,
        typed: &Request,
        problem: &Problem<'_>,
        causes: &[Cause],
    ) -> Option<Request> {
        let asks = &problem.asks;
        let sets_device = |ask: &Ask| {
            ask.spec.nodes().iter().any(|n| n.variants.keys().any(|k| chooses_device(k)))
        };
        let mut blamed: Vec<usize> = causes
            .iter()
            .rev()
            .filter_map(|cause| match *cause {
                Cause::Ask(ask) | Cause::Unoffered { ask, .. } => Some(ask),
                _ => None,
            })
            .collect();
        blamed.sort_by_key(|ask| sets_device(&asks[*ask]));
        let without = |dropped: &[usize]| -> Vec<Ask> {
            let kept = asks.iter().enumerate().filter(|(index, _)| !dropped.contains(index));
            kept.map(|(_, ask)| ask.clone()).collect()
        };
        let working = |asks: &[Ask]| {
            let request = Ask::assemble(typed, asks)?;
            self.attempt(&request).map(|graph| (request, graph))
        };

        let added = sticky_alternatives(problem, causes)
            .find_map(|ask| working(&[asks, &[ask][..]].concat()));
        if let Some((request, _)) = added {
            return Some(request);
        }
        let single = blamed
            .iter()
            .map(|ask| vec![*ask])
            .find(|dropped| working(&without(dropped)).is_some());
        let dropped = single.unwrap_or_else(|| {
            // Several things are wrong: start from the bare roots, and take back what still fits.
            let mut dropped: Vec<usize> = (0..asks.len()).collect();
            let mut order = dropped.clone();
            order.sort_by_key(|ask| !sets_device(&asks[*ask]));
            for ask in order {
                let fewer: Vec<usize> =
                    dropped.iter().copied().filter(|other| *other != ask).collect();
                if working(&without(&fewer)).is_some() {
                    dropped = fewer;
                }
            }
            dropped
        });
        let mut kept = without(&dropped);
        let (shorter, graph) = working(&kept)?;
        kept.extend(dropped.iter().map(|ask| &asks[*ask]).filter_map(|Ask { root, spec }| {
            let package = root.and_then(|root| typed.roots[root].name.as_deref());
            Some(Ask { root: *root, spec: restated(spec, package, &graph)? })
        }));
        Some(working(&kept).map_or(shorter, |(request, _)| request))
    }

    /// The variants at or under a node that are not at their defaults and could be, nearest first.
    /// Those that choose the device are left out.
    pub fn remedies(&self, graph: &Graph, index: usize) -> Vec<Remedy> {
        let mut remedies = Vec::new();
        for index in graph.below(index).into_iter().chain([index]).rev() {
            let node = &graph.nodes[index];
            for (key, current) in departures(node).filter(|(key, _)| !chooses_device(key)) {
                let Some(variant) = node.recipe.variant(key) else { continue };
                let default = Setting { value: variant.default.clone(), ..current.clone() };
                let (from, to) = (current.display(key), default.display(key));
                let mut request = request_keeping(graph, index, key);
                request.everywhere.below.push(with_setting(Some(&node.name), key, default));
                if self.attempt(&request).is_some() {
                    remedies.push(Remedy { package: node.name.clone(), from, to });
                }
            }
        }
        remedies
    }
}

/// For each sticky variant at fault, the other values that a spec could give it.
fn sticky_alternatives(problem: &Problem<'_>, causes: &[Cause]) -> impl Iterator<Item = Ask> {
    let layout = &problem.model.layout;
    let slots = causes.iter().filter_map(|cause| match *cause {
        Cause::Rule(vertex, Rule::Sticky(slot)) => Some(&layout.vertices[vertex].slots[slot]),
        _ => None,
    });
    slots.flat_map(|slot| {
        let others = slot.values.iter().filter(|(word, _)| !slot.default.contains(word));
        others.map(|(word, _)| {
            let value = word.parse().map_or_else(|_| Value::one(word), Value::Bool);
            Ask { root: None, spec: with_setting(None, &slot.variant.name, Setting::new(value)) }
        })
    })
}

/// The settings of a node that are not its recipe's defaults.
fn departures(node: &Node) -> impl Iterator<Item = (&str, Setting)> {
    let variants = node.recipe.variants.iter();
    let changed =
        variants.filter(|variant| node.variants.get(&variant.name) != Some(&variant.default));
    changed.filter_map(|variant| Some((variant.name.as_str(), node.setting(&variant.name)?)))
}

/// The request for `graph`, leaving open the variant `open` and whatever is under `index`.
fn request_keeping(graph: &Graph, index: usize, open: &str) -> Request {
    let below = graph.below(index);
    let kept = graph.nodes.iter().enumerate().filter(|(other, _)| !below.contains(other));
    let settings = kept.flat_map(|(_, node)| {
        let settings = departures(node).filter(|(key, _)| *key != open);
        settings.map(|(key, setting)| with_setting(Some(&node.name), key, setting))
    });
    Request {
        roots: graph.roots.iter().map(|root| Spec::named(&graph.nodes[*root].name)).collect(),
        everywhere: Spec { below: settings.collect(), ..Spec::default() },
        tests: graph.nodes.iter().flat_map(|node| &node.dependencies).any(|edge| edge.types.test),
    }
}
