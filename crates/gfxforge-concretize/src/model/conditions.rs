//! Specs as claims about the variables.

use std::sync::Arc;

use gfxforge_recipe::{AMDGPU_TARGET, AUTO};
use gfxforge_spec::{Setting, Spec, VersionList};

use super::clauses::{Cause, Model, Path, Rule, Write};
use super::layout::Slot;
use crate::logic::{FALSE, Lit, TRUE};

/// How a spec is used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It is tested. `^` sees link and run dependencies at any depth, and other direct ones.
    Condition,
    /// It is asked for. `^` reaches anything below, and `auto` asks for the default.
    Demand,
}

/// What must all hold for a variant that exists to meet `setting`.
pub(super) fn meets(slot: &Slot<'_>, setting: &Setting, role: Role) -> Vec<Lit> {
    let words = || setting.value.words();
    if role == Role::Demand && slot.variant.name == AMDGPU_TARGET && words().eq([AUTO]) {
        return Vec::new();
    }
    let others =
        slot.values.iter().filter(|(name, _)| setting.exact && words().all(|word| word != name));
    words().map(|word| slot.has(word)).chain(others.map(|(_, lit)| !*lit)).collect()
}

impl Model<'_> {
    /// What must all hold for `vertex` to satisfy `spec`, its name and its toolchain aside.
    pub(super) fn satisfies(&mut self, vertex: usize, spec: &Spec, role: Role) -> Vec<Lit> {
        let layout = self.layout.clone();
        let mut parts = vec![self.has_version(vertex, &spec.versions)];
        for (key, setting) in &spec.variants {
            if setting.propagate {
                for (other, slot, reached) in self.slots_from(vertex, key) {
                    let slot = &layout.vertices[other].slots[slot];
                    let met = self.formula.all(&meets(slot, setting, role));
                    parts.push(!self.formula.all(&[reached, slot.exists, !met]));
                }
            } else if let Some((_, slot)) = layout.vertices[vertex].slot(key) {
                parts.push(slot.exists);
                parts.extend(meets(slot, setting, role));
            } else {
                parts.push(FALSE);
            }
        }
        for entry in spec.direct.iter().filter(|entry| !layout.repository.is_toolchain(entry)) {
            parts.extend(
                self.some_vertex(entry, role, |model, to| model.depends_directly(vertex, to)),
            );
        }
        for entry in &spec.below {
            parts.extend(self.some_vertex(entry, role, |model, to| match role {
                _ if to == vertex => FALSE,
                Role::Demand => model.reach(vertex, Path::Any)[to],
                Role::Condition => {
                    let ways =
                        [model.reach(vertex, Path::Linked)[to], model.depends_directly(vertex, to)];
                    model.formula.any(&ways)
                }
            }));
        }
        parts
    }

    /// What must all hold for some vertex that is `in_place` to satisfy `entry`.
    pub(super) fn some_vertex(
        &mut self,
        entry: &Spec,
        role: Role,
        in_place: impl Fn(&mut Self, usize) -> Lit,
    ) -> Vec<Lit> {
        let parts_for = |model: &mut Self, vertex| {
            let mut parts = model.satisfies(vertex, entry, role);
            parts.push(in_place(model, vertex));
            parts
        };
        if let Some(name) = &entry.name {
            return self.layout.find(name).map_or(vec![FALSE], |vertex| parts_for(self, vertex));
        }
        let mut options = Vec::new();
        for vertex in 0..self.layout.vertices.len() {
            if self.layout.vertices[vertex].recipe.is_some() {
                let parts = parts_for(self, vertex);
                options.push(self.formula.all(&parts));
            }
        }
        vec![self.formula.any(&options)]
    }

    /// Requires `vertex` to satisfy `spec` where all of `given` hold.
    pub(super) fn demand(&mut self, given: &[Lit], vertex: usize, spec: &Spec) {
        for part in self.satisfies(vertex, spec, Role::Demand) {
            self.formula.require(given, &[part]);
        }
        let active = self.formula.all(given);
        self.note_writes(vertex, spec, active, true);
    }

    /// Records the values that `spec` writes, for sticky variants and for defaults.
    pub(super) fn note_writes(
        &mut self,
        vertex: usize,
        spec: &Spec,
        active: Lit,
        replaces_default: bool,
    ) {
        for (key, setting) in &spec.variants {
            let own = self.layout.vertices[vertex].slot(key).map(|(slot, _)| (vertex, slot, TRUE));
            let slots =
                if setting.propagate { self.slots_from(vertex, key) } else { Vec::from_iter(own) };
            for (vertex, slot, reached) in slots {
                let active = self.formula.all(&[active, reached]);
                self.note_write(vertex, slot, setting, active, replaces_default);
            }
        }
        for entry in spec.direct.iter().chain(&spec.below) {
            if let Some(vertex) = entry.name.as_ref().and_then(|name| self.layout.find(name)) {
                self.note_writes(vertex, entry, active, replaces_default);
            }
        }
    }

    pub(super) fn note_write(
        &mut self,
        vertex: usize,
        slot: usize,
        setting: &Setting,
        active: Lit,
        replaces_default: bool,
    ) {
        let values = &self.layout.vertices[vertex].slots[slot].values;
        let written = setting
            .value
            .words()
            .filter_map(|word| values.iter().position(|(name, _)| name == word));
        self.writes.extend(written.map(|value| Write {
            vertex,
            slot,
            value,
            active,
            replaces_default,
        }));
    }

    /// The variant `key` of `top` and of each vertex that could be under it, and whether it is.
    fn slots_from(&mut self, top: usize, key: &str) -> Vec<(usize, usize, Lit)> {
        let reach = self.reach(top, Path::Any);
        let vertices = self.layout.vertices.iter().enumerate().filter(|(i, _)| reach[*i] != FALSE);
        vertices.filter_map(|(i, vertex)| Some((i, vertex.slot(key)?.0, reach[i]))).collect()
    }

    fn has_version(&mut self, index: usize, versions: &VersionList) -> Lit {
        if versions.is_any() {
            return TRUE;
        }
        let vertex = &self.layout.vertices[index];
        if vertex.recipe.is_some() {
            let fitting = (0..vertex.candidates.len())
                .filter(|i| versions.contains(vertex.candidates[*i].version));
            return self.formula.variables.is(vertex.choice, fitting);
        }
        let name = vertex.name;
        let mut options = Vec::new();
        for (provider, chosen) in self.layout.providers(index, &self.formula.variables) {
            let provides = self.provides(provider, name, versions);
            options.push(self.formula.all(&[chosen, provides]));
        }
        self.formula.any(&options)
    }

    /// Whether the package `provider` provides one of these versions of the virtual `name`.
    pub(super) fn provides(&mut self, provider: usize, name: &str, versions: &VersionList) -> Lit {
        let rules = self.layout.vertices[provider].recipe.into_iter().flat_map(|r| &r.provides);
        let outer = self.formula.cause;
        let mut options = Vec::new();
        for (index, rule) in rules.enumerate() {
            let Some(offer) = rule.specs.iter().find(|spec| spec.name.as_deref() == Some(name))
            else {
                continue;
            };
            // A gate of its own keeps the rule in an explanation, even when its versions rule it out.
            self.formula.cause = Cause::Rule(provider, Rule::Provides(index));
            let gate = self.formula.variables.gate();
            let fits = offer.versions.intersection(versions).is_some();
            let parts = if fits {
                self.satisfies(provider, &rule.when, Role::Condition)
            } else {
                vec![FALSE]
            };
            self.formula.define_all(gate, &parts);
            options.push(gate);
        }
        self.formula.cause = outer;
        self.formula.any(&options)
    }

    fn depends_directly(&mut self, from: usize, to: usize) -> Lit {
        let links =
            self.layout.vertices[from].outgoing.iter().map(|link| &self.layout.links[*link]);
        let ways: Vec<Lit> = links.filter(|link| link.to == to).map(|link| link.active).collect();
        self.formula.any(&ways)
    }

    /// For each vertex, whether a path leads to it from `top`.
    fn reach(&mut self, top: usize, path: Path) -> Arc<[Lit]> {
        let layout = self.layout.clone();
        if path == Path::Any && layout.roots == [top] {
            return layout.vertices.iter().map(|vertex| vertex.present).collect();
        }
        if let Some(known) = self.reach.get(&(top, path)) {
            return known.clone();
        }
        let usable = |links: &[usize]| -> Vec<_> {
            let links = links.iter().map(|link| &layout.links[*link]);
            links.filter(|link| path == Path::Any || link.types.is_linked()).collect()
        };
        let mut reach = vec![FALSE; layout.vertices.len()];
        reach[top] = TRUE;
        let mut found = vec![top];
        let mut next = 0;
        while let Some(&vertex) = found.get(next) {
            next += 1;
            for link in usable(&layout.vertices[vertex].outgoing) {
                if reach[link.to] == FALSE {
                    reach[link.to] = self.formula.variables.gate();
                    found.push(link.to);
                }
            }
        }
        let outer = std::mem::replace(&mut self.formula.cause, Cause::Definition);
        for &vertex in &found[1..] {
            let ways = usable(&layout.vertices[vertex].incoming).into_iter();
            let ways: Vec<Lit> =
                ways.map(|link| self.formula.all(&[reach[link.from], link.active])).collect();
            self.formula.define_any(reach[vertex], &ways);
        }
        self.formula.cause = outer;
        self.reach.entry((top, path)).or_insert(reach.into()).clone()
    }
}
