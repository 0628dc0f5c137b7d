//! The packages that could be in a graph, and the variables that stand for them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use gfxforge_recipe::{
    AMDGPU_TARGET, AUTO, Dependency, DependencyTypes, External, Recipe, Repository, Request,
    Variant, VariantKind,
};
use gfxforge_spec::{Spec, Value, Version};

use crate::Result;
use crate::logic::{FALSE, Lit, MAX_VALUES, TRUE, Var, Variables};

/// All that a layout takes from a request.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Scope {
    roots: Vec<String>,
    tests: bool,
    /// The text values that the request names, by variant.
    values: Words,
}

type Words = BTreeMap<String, BTreeSet<String>>;

pub(crate) struct Layout<'r> {
    pub repository: &'r Repository,
    /// Dependents before their dependencies, cycles aside.
    pub vertices: Vec<Vertex<'r>>,
    pub links: Vec<Link>,
    pub roots: Vec<usize>,
    /// The vertex and slot of each variant, in groups that forwarding may tie together.
    pub groups: Vec<Vec<(usize, usize)>>,
    pub has_gpus: bool,
    index: HashMap<&'r str, usize>,
}

/// A package, or a virtual, which has no recipe.
pub(crate) struct Vertex<'r> {
    pub name: &'r str,
    pub recipe: Option<&'r Arc<Recipe>>,
    pub present: Lit,
    /// A package's candidate, or a virtual's provider.
    pub choice: Var,
    pub candidates: Vec<Candidate<'r>>,
    /// Whether the candidate is not an external.
    pub built: Lit,
    pub slots: Vec<Slot<'r>>,
    pub outgoing: Vec<usize>,
    pub incoming: Vec<usize>,
}

pub(crate) struct Candidate<'r> {
    pub version: &'r Version,
    pub external: Option<&'r External>,
}

/// One variant of one package.
pub(crate) struct Slot<'r> {
    pub variant: &'r Variant,
    pub exists: Lit,
    pub values: Vec<(String, Lit)>,
    /// The default, with `auto` resolved.
    pub default: BTreeSet<String>,
    /// For each default value of a multi-valued variant: it is kept unless a spec replaces it.
    pub usual: Vec<Lit>,
    pub group: usize,
}

/// An edge that could be in the graph. A dependency on a virtual gives one to the virtual and one
/// to each provider, and a virtual has one to each provider.
pub(crate) struct Link {
    pub from: usize,
    pub to: usize,
    /// Its index in the recipe of `from`.
    pub dependency: Option<usize>,
    /// For an edge to a provider: the link to the virtual, and the claim that this one is chosen.
    pub through: Option<(usize, Lit)>,
    pub types: DependencyTypes,
    pub active: Lit,
}

fn note_words(words: &mut Words, spec: &Spec) {
    for (key, setting) in spec.nodes().into_iter().flat_map(|node| &node.variants) {
        if let Value::Set(values) = &setting.value {
            words.entry(key.clone()).or_default().extend(values.iter().cloned());
        }
    }
}

impl Scope {
    pub(crate) fn new(request: &Request) -> Self {
        let mut values = Words::new();
        request.specs().for_each(|spec| note_words(&mut values, spec));
        let roots = request.roots.iter().filter_map(|root| root.name.clone()).collect();
        Self { roots, tests: request.tests, values }
    }

    /// Drops the values that every recipe lists anyway, so that more requests share a layout.
    pub(crate) fn keeping_only(mut self, open_variants: &BTreeSet<&str>) -> Self {
        self.values.retain(|key, _| open_variants.contains(key.as_str()));
        self
    }

    /// The dependencies that count, with their types.
    fn dependencies<'r>(
        &self,
        recipe: &'r Recipe,
    ) -> impl Iterator<Item = (usize, &'r Dependency, DependencyTypes)> {
        let all = recipe.dependencies.iter().enumerate().filter(|_| recipe.build.is_some());
        all.map(|(index, d)| {
            (index, d, DependencyTypes { test: d.types.test && self.tests, ..d.types })
        })
        .filter(|(_, _, types)| *types != DependencyTypes::default())
    }

    /// Every name that the roots could lead to, dependents first.
    fn closure<'r>(&self, repository: &'r Repository) -> Vec<&'r str> {
        let successors = |name: &str| -> Vec<&'r str> {
            match repository.get(name) {
                Some(recipe) => {
                    self.dependencies(recipe).map(|(_, d, _)| d.name.as_str()).collect()
                }
                None => repository.providers(name).iter().map(String::as_str).collect(),
            }
        };
        let roots = self.roots.iter().filter_map(|root| repository.name(root)).collect();
        let mut stack = vec![(None, roots)];
        let (mut seen, mut order) = (BTreeSet::new(), Vec::new());
        while let Some((name, pending)) = stack.last_mut() {
            match Vec::pop(pending) {
                Some(next) if seen.insert(next) => stack.push((Some(next), successors(next))),
                Some(_) => {}
                None => {
                    order.extend(name.take());
                    stack.pop();
                }
            }
        }
        order.reverse();
        order
    }
}

fn resolved_default(variant: &Variant, gpus: &BTreeSet<String>) -> BTreeSet<String> {
    if variant.name != AMDGPU_TARGET || variant.default.words().ne([AUTO]) {
        return variant.default.words().map(str::to_owned).collect();
    }
    if gpus.is_empty() { &variant.auto } else { gpus }.clone()
}

impl<'r> Slot<'r> {
    fn new(
        variant: &'r Variant,
        default: BTreeSet<String>,
        words: &Words,
        variables: &mut Variables,
    ) -> Result<Self> {
        let mut names: Vec<&str> = match variant.kind {
            VariantKind::Bool => vec!["true", "false"],
            _ if variant.choices.is_empty() => {
                words[&variant.name].iter().map(String::as_str).collect()
            }
            _ => variant.choices.iter().map(|choice| choice.name.as_str()).collect(),
        };
        names.retain(|name| variant.name != AMDGPU_TARGET || *name != AUTO);
        let mut usual = Vec::new();
        let values = if variant.kind == VariantKind::Multi {
            usual.extend(default.iter().map(|_| variables.switch(true)));
            names
                .iter()
                .map(|name| (name.to_string(), variables.switch(default.contains(*name))))
                .collect()
        } else if names.len() <= MAX_VALUES {
            names.sort_by_key(|name| !default.contains(*name));
            let var = variables.choice(names.len());
            names
                .iter()
                .enumerate()
                .map(|(i, name)| (name.to_string(), variables.is(var, [i])))
                .collect()
        } else {
            let message =
                format!("more than {MAX_VALUES} values are written for `{}`", variant.name);
            return Err(variant.place.error(message).into());
        };
        let exists = if variant.when.is_any() { TRUE } else { variables.gate() };
        Ok(Self { variant, exists, values, default, usual, group: 0 })
    }

    /// The claim that `word` is the value, or among the values.
    pub(crate) fn has(&self, word: &str) -> Lit {
        self.values.iter().find(|(name, _)| name == word).map_or(FALSE, |(_, lit)| *lit)
    }
}

impl<'r> Vertex<'r> {
    pub(crate) fn slot(&self, name: &str) -> Option<(usize, &Slot<'r>)> {
        self.slots.iter().enumerate().find(|(_, slot)| slot.variant.name == name)
    }

    /// Externals first, then the preferred version, releases from the newest, and the rest.
    fn candidates(repository: &'r Repository, recipe: &'r Recipe) -> Vec<Candidate<'r>> {
        let externals = || repository.site.externals_of(&recipe.name);
        let is_buildable = recipe.build.is_some() && externals().all(|external| external.buildable);
        let mut releases: Vec<_> = recipe.versions.iter().filter(|_| is_buildable).collect();
        releases.sort_by_key(|r| (!r.deprecated, r.preferred, r.number.is_release(), &r.number));
        let built =
            releases.into_iter().rev().map(|r| Candidate { version: &r.number, external: None });
        externals()
            .map(|e| Candidate { version: &e.version, external: Some(e) })
            .chain(built)
            .collect()
    }
}

impl<'r> Layout<'r> {
    pub(crate) fn new(
        repository: &'r Repository,
        gpus: &BTreeSet<String>,
        scope: &Scope,
        variables: &mut Variables,
    ) -> Result<Self> {
        let names = scope.closure(repository);
        let index: HashMap<&str, usize> = names.iter().copied().zip(0..).collect();
        let roots = scope.roots.iter().map(|root| index[root.as_str()]).collect();
        let (vertices, links, groups) = Default::default();
        let mut layout =
            Self { repository, vertices, links, roots, groups, has_gpus: !gpus.is_empty(), index };
        let words = layout.writable_words(&names, gpus, scope);
        for name in names {
            let recipe = repository.get(name);
            let candidates = recipe.map(|r| Vertex::candidates(repository, r)).unwrap_or_default();
            let choice = variables.choice(candidates.len().max(repository.providers(name).len()));
            let built = (0..candidates.len()).filter(|i| candidates[*i].external.is_none());
            let built = variables.is(choice, built);
            // A variant that others depend on is settled before them.
            let mut variants: Vec<&Variant> = recipe.iter().flat_map(|r| &r.variants).collect();
            variants.sort_by_key(|variant| !variant.when.is_any());
            let slot =
                |variant| Slot::new(variant, resolved_default(variant, gpus), &words, variables);
            let slots = variants.into_iter().map(slot).collect::<Result<_>>()?;
            let (outgoing, incoming) = Default::default();
            layout.vertices.push(Vertex {
                name,
                recipe,
                present: FALSE,
                choice,
                candidates,
                built,
                slots,
                outgoing,
                incoming,
            });
        }
        (0..layout.vertices.len()).for_each(|from| layout.add_links(from, scope, variables));
        layout.group_slots();
        Ok(layout)
    }

    /// The values that a variant with no list could be given.
    fn writable_words(&self, names: &[&str], gpus: &BTreeSet<String>, scope: &Scope) -> Words {
        let mut words = scope.values.clone();
        for recipe in names.iter().filter_map(|name| self.repository.get(name)) {
            for variant in recipe.variants.iter().filter(|v| v.kind != VariantKind::Bool) {
                let listed = variant.choices.iter().map(|choice| choice.name.clone());
                let known = words.entry(variant.name.clone()).or_default();
                known.extend(listed.chain(resolved_default(variant, gpus)));
            }
            (recipe.dependencies.iter().map(|dependency| &dependency.spec))
                .chain(recipe.requirements.iter().flat_map(|requirement| &requirement.specs))
                .chain(
                    self.repository.site.externals_of(&recipe.name).map(|external| &external.spec),
                )
                .for_each(|spec| note_words(&mut words, spec));
        }
        words
    }

    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        self.index.get(name).copied()
    }

    /// A virtual's providers, each with the claim that it is the one chosen.
    pub(crate) fn providers(&self, vertex: usize, variables: &Variables) -> Vec<(usize, Lit)> {
        let Vertex { name, choice, .. } = self.vertices[vertex];
        let mut providers: Vec<usize> =
            self.repository.providers(name).iter().map(|name| self.index[name.as_str()]).collect();
        providers.sort_by_key(|provider| !self.roots.contains(provider));
        providers.into_iter().enumerate().map(|(i, to)| (to, variables.is(choice, [i]))).collect()
    }

    /// What is certain gets no variable, which leaves little of a typical graph to solve.
    fn add_links(&mut self, from: usize, scope: &Scope, variables: &mut Variables) {
        let Vertex { recipe, built, ref incoming, .. } = self.vertices[from];
        let is_certain =
            self.roots.contains(&from) || incoming.iter().any(|l| self.links[*l].active == TRUE);
        let present = if is_certain { TRUE } else { variables.gate() };
        self.vertices[from].present = present;
        for (to, _) in self.providers(from, variables) {
            let types = DependencyTypes { link: true, ..DependencyTypes::default() };
            self.add_link(Link {
                from,
                to,
                dependency: None,
                through: None,
                types,
                active: variables.gate(),
            });
        }
        for (index, dependency, types) in recipe.into_iter().flat_map(|r| scope.dependencies(r)) {
            let to = self.index[dependency.name.as_str()];
            let active =
                if dependency.when.is_any() && built == TRUE { present } else { variables.gate() };
            let (dependency, first) = (Some(index), self.links.len());
            self.add_link(Link { from, to, dependency, through: None, types, active });
            for (to, chosen) in self.providers(to, variables) {
                let through = Some((first, chosen));
                self.add_link(Link {
                    from,
                    to,
                    dependency,
                    through,
                    types,
                    active: variables.gate(),
                });
            }
        }
    }

    fn add_link(&mut self, link: Link) {
        self.vertices[link.from].outgoing.push(self.links.len());
        self.vertices[link.to].incoming.push(self.links.len());
        self.links.push(link);
    }

    /// Each variant that `link` forwards: its index in `forward`, and its slot at either end.
    pub(crate) fn forwarded(&self, link: &Link) -> impl Iterator<Item = (usize, usize, usize)> {
        let (from, to) = (&self.vertices[link.from], &self.vertices[link.to]);
        let recipe = from.recipe.filter(|_| link.types.is_linked() || link.types.test);
        let names = recipe.into_iter().flat_map(|recipe| recipe.forward.iter().enumerate());
        names.filter_map(|(index, name)| Some((index, from.slot(name)?.0, to.slot(name)?.0)))
    }

    fn group_slots(&mut self) {
        let mut groups: Vec<Vec<(usize, usize)>> = Vec::new();
        for (vertex, Vertex { slots, .. }) in self.vertices.iter_mut().enumerate() {
            for (index, slot) in slots.iter_mut().enumerate() {
                slot.group = groups.len();
                groups.push(vec![(vertex, index)]);
            }
        }
        let ties = self.links.iter().flat_map(|link| {
            self.forwarded(link).map(|(_, own, other)| [(link.from, own), (link.to, other)])
        });
        for ends in ties.collect::<Vec<_>>() {
            let [a, b] = ends.map(|(vertex, slot)| self.vertices[vertex].slots[slot].group);
            let moved = if a == b { Vec::new() } else { std::mem::take(&mut groups[a.max(b)]) };
            moved
                .iter()
                .for_each(|&(vertex, slot)| self.vertices[vertex].slots[slot].group = a.min(b));
            groups[a.min(b)].extend(moved);
        }
        groups.iter_mut().for_each(|group| group.sort_unstable());
        self.groups = groups;
    }
}
