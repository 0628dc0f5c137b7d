//! The clauses that come from recipes and from the site.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use gfxforge_recipe::{Policy, Recipe, Repository, VariantKind, is_target_list};
use gfxforge_spec::{Setting, VersionList};

use super::conditions::{Role, meets};
use super::layout::Link;
use super::{Cause, Layout, Model, Rule, Scope};
use crate::Result;
use crate::logic::{Formula, Lit, Variables};

impl<'r> Model<'r> {
    pub(crate) fn new(
        repository: &'r Repository,
        gpus: &BTreeSet<String>,
        scope: &Scope,
    ) -> Result<Self> {
        let mut variables = Variables::default();
        let layout = Arc::new(Layout::new(repository, gpus, scope, &mut variables)?);
        let mut model = Self {
            layout: layout.clone(),
            formula: Formula::new(variables, Cause::Definition),
            cycles: Vec::new(),
            writes: Vec::new(),
            reach: HashMap::new(),
            replaced: Vec::new(),
        };
        for (index, vertex) in layout.vertices.iter().enumerate() {
            model.formula.cause = Cause::Definition;
            if !layout.roots.contains(&index) {
                let needs: Vec<Lit> =
                    vertex.incoming.iter().map(|link| layout.links[*link].active).collect();
                model.formula.define_any(vertex.present, &needs);
            }
            let Some(recipe) = vertex.recipe else {
                model.add_virtual(index);
                continue;
            };
            model.add_candidates(index);
            (0..vertex.slots.len()).for_each(|slot| model.add_variant(index, slot));
            for link in vertex.outgoing.iter().map(|link| &layout.links[*link]) {
                model.add_dependency(recipe, link);
                model.add_forwarding(link);
            }
            model.add_conflicts(index, recipe);
            model.add_requirements(index, recipe);
            model.add_joint_provides(index, recipe);
        }
        Ok(model)
    }

    pub(super) fn because(&mut self, vertex: usize, rule: Rule) {
        self.formula.cause = Cause::Rule(vertex, rule);
    }

    /// What must all hold for a recipe's rule with this condition to bind. Externals are exempt.
    fn applies(&mut self, index: usize, when: &gfxforge_spec::Spec) -> Vec<Lit> {
        let mut parts = self.satisfies(index, when, Role::Condition);
        let vertex = &self.layout.vertices[index];
        parts.extend([vertex.present, vertex.built]);
        parts
    }

    fn add_virtual(&mut self, index: usize) {
        let layout = self.layout.clone();
        let vertex = &layout.vertices[index];
        let providers = layout.providers(index, &self.formula.variables);
        for ((provider, chosen), link) in providers.into_iter().zip(&vertex.outgoing) {
            let active = layout.links[*link].active;
            self.formula.define_all(active, &[vertex.present, chosen]);
            let provides = self.provides(provider, vertex.name, &VersionList::default());
            self.formula.require(&[active], &[provides]);
        }
    }

    fn add_candidates(&mut self, index: usize) {
        let layout = self.layout.clone();
        let vertex = &layout.vertices[index];
        if vertex.candidates.is_empty() {
            self.because(index, Rule::NotInstalled);
            self.formula.require(&[vertex.present], &[]);
        }
        for (number, candidate) in vertex.candidates.iter().enumerate() {
            let Some(external) = candidate.external else { continue };
            self.because(index, Rule::External(number));
            let given = [vertex.present, self.formula.variables.is(vertex.choice, [number])];
            for (key, setting) in &external.spec.variants {
                let Some((_, slot)) = vertex.slot(key) else { continue };
                let mut parts =
                    meets(slot, &Setting { exact: true, ..setting.clone() }, Role::Demand);
                // An install for several GPUs serves a graph that is for some of them.
                if is_target_list(key) {
                    parts.retain(|part| setting.value.words().all(|word| slot.has(word) != *part));
                }
                parts.push(slot.exists);
                parts.iter().for_each(|part| self.formula.require(&given, &[*part]));
            }
            // One install is one build. Its targets stay open, as its files tell them.
            let is_unstated =
                |name: &str| !external.spec.variants.contains_key(name) && !is_target_list(name);
            for slot in vertex.slots.iter().filter(|slot| is_unstated(&slot.variant.name)) {
                let default = Setting { exact: true, ..Setting::new(slot.variant.default.clone()) };
                for part in meets(slot, &default, Role::Demand) {
                    self.formula.require(&[given[0], given[1], slot.exists], &[part]);
                }
            }
        }
    }

    fn add_variant(&mut self, index: usize, number: usize) {
        let layout = self.layout.clone();
        let vertex = &layout.vertices[index];
        let slot = &vertex.slots[number];
        if !slot.variant.when.is_any() {
            self.because(index, Rule::VariantWhen(number));
            let parts = self.satisfies(index, &slot.variant.when, Role::Condition);
            self.formula.define_all(slot.exists, &parts);
        }
        let choices = slot.variant.choices.iter().enumerate();
        for (choice, value) in choices.filter(|(_, value)| !value.when.is_any()) {
            self.because(index, Rule::ValueWhen { slot: number, choice });
            for part in self.satisfies(index, &value.when, Role::Condition) {
                self.formula
                    .require(&[vertex.present, slot.exists, slot.has(&value.name)], &[part]);
            }
        }
        // With no list of values, what keeps a variant from taking another is that it is sticky.
        let is_listed = !slot.variant.choices.is_empty();
        self.because(index, if is_listed { Rule::Values(number) } else { Rule::Sticky(number) });
        let given = [vertex.present, slot.exists];
        if slot.variant.kind == VariantKind::Multi && !slot.default.is_empty() {
            let some: Vec<Lit> = slot.values.iter().map(|(_, lit)| *lit).collect();
            self.formula.require(&given, &some);
        }
        let mut sets = Vec::new();
        for set in &slot.variant.sets {
            let outside = slot.values.iter().filter(|(name, _)| !set.contains(name));
            sets.push(self.formula.all(&outside.map(|(_, lit)| !*lit).collect::<Vec<_>>()));
        }
        if !sets.is_empty() {
            self.formula.require(&given, &sets);
        }
    }

    fn add_dependency(&mut self, recipe: &Recipe, link: &Link) {
        let Some(index) = link.dependency else { return };
        if let Some((to_virtual, chosen)) = link.through {
            self.formula.cause = Cause::Definition;
            return self
                .formula
                .define_all(link.active, &[self.layout.links[to_virtual].active, chosen]);
        }
        let dependency = &recipe.dependencies[index];
        self.because(link.from, Rule::Dependency(index));
        if link.active != self.layout.vertices[link.from].present {
            let parts = self.applies(link.from, &dependency.when);
            self.formula.define_all(link.active, &parts);
        }
        self.demand(&[link.active], link.to, &dependency.spec);
    }

    fn add_forwarding(&mut self, link: &Link) {
        let layout = self.layout.clone();
        for (name, own, other) in layout.forwarded(link) {
            self.because(link.from, Rule::Forward { name, to: link.to });
            let own = &layout.vertices[link.from].slots[own];
            let other = &layout.vertices[link.to].slots[other];
            // With one value at each end, the clauses of one direction imply the other's.
            let is_multi = [own, other].iter().any(|slot| slot.variant.kind == VariantKind::Multi);
            for (from, to) in
                [(own, other), (other, own)].into_iter().take(1 + usize::from(is_multi))
            {
                for (word, has) in &from.values {
                    self.formula
                        .require(&[link.active, from.exists, to.exists, *has], &[to.has(word)]);
                }
            }
        }
    }

    /// Rules about toolchains are left to `Graph::toolchain_objection`.
    fn add_conflicts(&mut self, vertex: usize, recipe: &Recipe) {
        let repository = self.layout.repository;
        for (index, rule) in recipe.conflicts.iter().enumerate() {
            if !repository.names_toolchain(&rule.spec) && !repository.names_toolchain(&rule.when) {
                self.because(vertex, Rule::Conflict(index));
                let mut parts = self.applies(vertex, &rule.when);
                parts.extend(self.satisfies(vertex, &rule.spec, Role::Condition));
                self.formula.require(&parts, &[]);
            }
        }
    }

    fn add_requirements(&mut self, vertex: usize, recipe: &Recipe) {
        let repository = self.layout.repository;
        for (index, rule) in recipe.requirements.iter().enumerate() {
            if rule.specs.iter().chain([&rule.when]).any(|spec| repository.names_toolchain(spec)) {
                continue;
            }
            self.because(vertex, Rule::Requirement(index));
            let given = self.applies(vertex, &rule.when);
            let given = self.formula.all(&given);
            let mut options: Vec<Lit> = Vec::new();
            for spec in &rule.specs {
                let parts = self.satisfies(vertex, spec, Role::Condition);
                let option = self.formula.all(&parts);
                for earlier in options.iter().filter(|_| rule.policy == Policy::OneOf) {
                    self.formula.require(&[given, *earlier, option], &[]);
                }
                let active = self.formula.all(&[given, option]);
                self.note_writes(vertex, spec, active, false);
                options.push(option);
            }
            self.formula.require(&[given], &options);
        }
    }

    /// A package that is chosen for one virtual of a list is chosen for the others in use too.
    fn add_joint_provides(&mut self, provider: usize, recipe: &Recipe) {
        let layout = self.layout.clone();
        for (index, rule) in
            recipe.provides.iter().enumerate().filter(|(_, rule)| rule.specs.len() > 1)
        {
            self.because(provider, Rule::Provides(index));
            let when = self.satisfies(provider, &rule.when, Role::Condition);
            let when = self.formula.all(&when);
            let incoming =
                layout.vertices[provider].incoming.iter().map(|link| &layout.links[*link]);
            let is_listed = |link: &&Link| {
                let name = layout.vertices[link.from].name;
                rule.specs.iter().any(|spec| spec.name.as_deref() == Some(name))
            };
            let uses: Vec<&Link> = incoming.filter(is_listed).collect();
            for (one, other) in
                uses.iter().flat_map(|one| uses.iter().map(move |other| (one, other)))
            {
                self.formula.require(
                    &[when, one.active, layout.vertices[other.from].present],
                    &[other.active],
                );
            }
        }
    }
}
