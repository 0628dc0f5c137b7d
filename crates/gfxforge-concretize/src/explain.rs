//! A failure, told as the rules behind it.

use std::fmt;

use gfxforge_recipe::{
    AMDGPU_TARGET, CUDA_ARCH, Conflict, Located, Place, Policy, Recipe, Request, Requirement,
    VariantKind,
};
use gfxforge_spec::Spec;

use crate::concretizer::Problem;
use crate::model::{Cause, Layout, Rule, Vertex};
use crate::{Concretizer, Explanation, Reason};

fn reason(place: &Place, text: String) -> Reason {
    Reason { place: Some(place.clone()), text }
}

fn when(condition: &Spec) -> String {
    if condition.is_any() { String::new() } else { format!(" when `{condition}`") }
}

fn saying(message: Option<&String>) -> String {
    message.map(|message| format!(": {message}")).unwrap_or_default()
}

fn quoted<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| format!("`{item}`")).collect::<Vec<_>>().join(", ")
}

pub(crate) fn describe_conflict(package: &str, rule: &Conflict) -> Reason {
    let (spec, why) = (&rule.spec, saying(rule.message.as_ref()));
    reason(&spec.place, format!("{package} conflicts with `{spec}`{}{why}", when(&rule.when)))
}

pub(crate) fn describe_requirement(package: &str, rule: &Requirement) -> Reason {
    let amount = match rule.policy {
        _ if rule.specs.len() == 1 => "",
        Policy::OneOf => "exactly one of ",
        Policy::AnyOf => "at least one of ",
    };
    let (specs, why) = (quoted(&rule.specs), saying(rule.message.as_ref()));
    reason(
        &rule.specs[0].place,
        format!("{package} requires {amount}{specs}{}{why}", when(&rule.when)),
    )
}

fn describe_dependency(recipe: &Recipe, index: usize) -> Reason {
    let rule = &recipe.dependencies[index];
    reason(
        &rule.spec.place,
        format!("{} depends on `{}`{}", recipe.name, rule.spec, when(&rule.when)),
    )
}

fn describe_values(vertex: &Vertex<'_>, slot: usize) -> Reason {
    let (variant, package) = (vertex.slots[slot].variant, vertex.name);
    let listed = quoted(variant.choices.iter().map(|choice| &choice.name));
    let values = match variant.kind {
        VariantKind::Bool => "is on or off".to_owned(),
        _ if !variant.sets.is_empty() => {
            let sets = variant.sets.iter().map(|set| format!("({})", quoted(set)));
            format!("takes its values from just one of {}", sets.collect::<Vec<_>>().join(" or "))
        }
        VariantKind::Single if listed.is_empty() => "takes one value".to_owned(),
        VariantKind::Multi if listed.is_empty() => "takes at least one value".to_owned(),
        VariantKind::Single => format!("is one of {listed}"),
        VariantKind::Multi => format!("takes at least one of {listed}"),
    };
    reason(&variant.place, format!("`{}` of {package} {values}", variant.name))
}

fn describe_rule(layout: &Layout<'_>, vertex: &Vertex<'_>, rule: Rule) -> Option<Reason> {
    let (recipe, package) = (vertex.recipe?, vertex.name);
    Some(match rule {
        Rule::Dependency(index) => describe_dependency(recipe, index),
        Rule::Conflict(index) => describe_conflict(package, &recipe.conflicts[index]),
        Rule::Requirement(index) => describe_requirement(package, &recipe.requirements[index]),
        Rule::Provides(index) => {
            let rule = &recipe.provides[index];
            let together = if rule.specs.len() > 1 { " together" } else { "" };
            let text =
                format!("{package} provides {}{together}{}", quoted(&rule.specs), when(&rule.when));
            reason(&rule.specs.first()?.place, text)
        }
        Rule::Forward { name, to } => {
            let (Located { value: name, place }, to) =
                (&recipe.forward[name], &layout.vertices[to]);
            let (own, other) = (vertex.slot(name)?.1, to.slot(name)?.1);
            let mut text = format!("{package} forwards `{name}` to {}", to.name);
            if own.values.iter().any(|(word, _)| !other.variant.allows(word)) {
                text += &format!(
                    ", which only has {}",
                    quoted(other.values.iter().map(|(word, _)| word))
                );
            }
            reason(place, text)
        }
        Rule::VariantWhen(slot) => {
            let variant = vertex.slots[slot].variant;
            reason(
                &variant.when.place,
                format!("{package} has `{}` only{}", variant.name, when(&variant.when)),
            )
        }
        Rule::ValueWhen { slot, choice } => {
            let variant = vertex.slots[slot].variant;
            let choice = &variant.choices[choice];
            let text = format!(
                "{package} has `{}={}` only{}",
                variant.name,
                choice.name,
                when(&choice.when)
            );
            reason(&choice.when.place, text)
        }
        Rule::Values(slot) => describe_values(vertex, slot),
        Rule::Sticky(slot) => {
            let slot = &vertex.slots[slot];
            let (name, default) = (&slot.variant.name, quoted(&slot.default));
            let source =
                if name == AMDGPU_TARGET && layout.has_gpus { " (this machine)" } else { "" };
            let text = format!(
                "`{name}` of {package} is sticky: only a spec can move it from {default}{source}"
            );
            reason(&slot.variant.place, text)
        }
        Rule::External(candidate) => {
            let external = vertex.candidates[candidate].external?;
            let states_all = vertex.slots.iter().all(|slot| {
                let name = &slot.variant.name;
                external.spec.variants.contains_key(name) || gfxforge_recipe::is_target_list(name)
            });
            let rest = if states_all { "" } else { " with its other variants at their defaults" };
            let only = if external.buildable { "" } else { ", and may not be built" };
            reason(
                &external.spec.place,
                format!("{package} is installed as `{}`{rest}{only}", external.spec),
            )
        }
        Rule::NotInstalled => {
            let text = format!(
                "{package} has no `[build]`, and no `[[external]]` in site.toml stands for it"
            );
            reason(&recipe.place, text)
        }
    })
}

/// Facts that make `spec` impossible by themselves, and so have no clause to be blamed.
fn missing_from(layout: &Layout<'_>, spec: &Spec) -> Vec<Reason> {
    let missing = |node: &Spec| {
        let name = node.name.as_ref().filter(|name| layout.repository.has(name))?;
        let Some(vertex) = layout.find(name).map(|index| &layout.vertices[index]) else {
            return Some(Reason { place: None, text: format!("nothing here depends on {name}") });
        };
        let versions = || vertex.candidates.iter().map(|candidate| candidate.version);
        if versions().any(|version| node.versions.contains(version)) {
            return None;
        }
        let listed = quoted(versions());
        Some(match vertex.candidates.last()?.external {
            Some(last) => reason(
                &last.spec.place,
                format!("{name} may not be built, and is installed only at {listed}"),
            ),
            None => reason(&vertex.recipe?.place, format!("{name} only has {listed}")),
        })
    };
    spec.nodes().into_iter().filter_map(missing).collect()
}

impl Problem<'_> {
    fn describe_ask(&self, index: usize) -> Vec<Reason> {
        let ask = &self.asks[index];
        let name = ask.root.and_then(|root| self.request.roots[root].name.clone());
        let spec = Spec { name, ..ask.spec.clone() };
        let mut text = format!("the request asks for `{spec}`");
        if let (None, Some(key)) = (ask.root, spec.variants.keys().next()) {
            text += " on every package";
            let backend = self.backend.filter(|_| key == AMDGPU_TARGET || key == CUDA_ARCH);
            text.extend(backend.map(|backend| format!(", and so for `backend={backend}`")));
        }
        let asked = Reason { place: None, text };
        [asked].into_iter().chain(missing_from(&self.model.layout, &spec)).collect()
    }

    fn describe(&self, cause: Cause) -> Vec<Reason> {
        let layout = &self.model.layout;
        match cause {
            Cause::Definition => Vec::new(),
            Cause::Ask(ask) => self.describe_ask(ask),
            Cause::Unoffered { ask, vertex, slot } => self
                .describe_ask(ask)
                .into_iter()
                .chain([describe_values(&layout.vertices[vertex], slot)])
                .collect(),
            Cause::Rule(vertex, rule) => {
                let vertex = &layout.vertices[vertex];
                let mut reasons = Vec::from_iter(describe_rule(layout, vertex, rule));
                if let (Rule::Dependency(index), Some(recipe)) = (rule, vertex.recipe) {
                    reasons.extend(missing_from(layout, &recipe.dependencies[index].spec));
                }
                reasons
            }
            Cause::Cycle(cycle) => {
                let links = self.model.cycles[cycle].iter().map(|link| &layout.links[*link]);
                let names: Vec<&str> =
                    links.clone().map(|link| layout.vertices[link.from].name).collect();
                let text =
                    format!("there is a dependency cycle: {} -> {}", names.join(" -> "), names[0]);
                let rules = links.filter_map(|link| {
                    Some(describe_dependency(layout.vertices[link.from].recipe?, link.dependency?))
                });
                [Reason { place: None, text }].into_iter().chain(rules).collect()
            }
        }
    }
}

impl Concretizer<'_> {
    pub(crate) fn explain(&self, typed: &Request, problem: &Problem<'_>) -> Explanation {
        let mut causes = problem.model.formula.contradiction();
        // The request, then its rules from the roots down, reads as an argument.
        causes.sort_by_key(|cause| match *cause {
            Cause::Ask(ask) | Cause::Unoffered { ask, .. } => (0, ask),
            Cause::Definition | Cause::Cycle(_) => (1, 0),
            Cause::Rule(vertex, _) => (2, vertex),
        });
        let mut reasons: Vec<Reason> = Vec::new();
        for reason in causes.iter().flat_map(|cause| problem.describe(*cause)) {
            if reasons.iter().all(|earlier| earlier.text != reason.text) {
                reasons.push(reason);
            }
        }
        Explanation {
            request: typed.clone(),
            reasons,
            nearest: self.nearest(typed, problem, &causes),
        }
    }
}
