//! Checks that each recipe concretizes by itself, with its defaults, on a machine with no GPU.
//!
//! One graph for each recipe would take time in the square of their number. So many are solved
//! together, and only those that do not come out with their defaults are solved again.

use std::collections::{BTreeMap, BTreeSet};

use gfxforge_concretize::{Concretizer, Node, Request};
use gfxforge_recipe::{AMDGPU_TARGET, AUTO, Error, Recipe, Repository, Variant};
use gfxforge_spec::Spec;

pub(super) struct Defaults<'a> {
    repository: &'a Repository,
    concretizer: Concretizer<'a>,
    /// The packages that cannot be built, and those that always need one of them.
    failed: BTreeSet<&'a str>,
    /// By package.
    pub errors: BTreeMap<&'a str, Error>,
    pub warnings: BTreeMap<&'a str, Vec<Error>>,
}

fn request(recipes: &[&Recipe]) -> Request {
    let roots = recipes.iter().map(|recipe| Spec::named(&recipe.name)).collect();
    Request { roots, ..Request::default() }
}

impl<'a> Defaults<'a> {
    pub(super) fn check(repository: &'a Repository, recipes: &[&'a Recipe]) -> Self {
        let (failed, errors, warnings) = Default::default();
        let concretizer = Concretizer::new(repository, &[]);
        let mut defaults = Self { repository, concretizer, failed, errors, warnings };
        defaults.together(dependencies_first(recipes));
        defaults
    }

    fn together(&mut self, mut recipes: Vec<&'a Recipe>) {
        recipes.retain(|recipe| !self.inherits_failure(recipe));
        if recipes.len() <= 1 {
            return recipes.into_iter().for_each(|recipe| self.alone(recipe));
        }
        let count = recipes.len();
        if let Some(graph) = self.concretizer.attempt(&request(&recipes)) {
            let usual = graph.nodes.iter().filter(|node| self.is_as_usual(node));
            let usual: BTreeSet<&str> = usual.map(|node| node.name.as_str()).collect();
            recipes.retain(|recipe| !usual.contains(recipe.name.as_str()));
        }
        // What one of the others had moved may be as usual without them.
        let later =
            recipes.split_off(if 2 * recipes.len() > count { recipes.len() / 2 } else { 0 });
        self.together(recipes);
        self.together(later);
    }

    /// A fault is reported once, where it lies.
    fn inherits_failure(&mut self, recipe: &'a Recipe) -> bool {
        let mut plain = recipe.dependencies.iter().filter(|dependency| {
            let is_needed = dependency.types.build || dependency.types.is_linked();
            is_needed
                && dependency.when.is_any()
                && *dependency.spec == Spec::named(&dependency.name)
        });
        let inherits = plain.any(|dependency| self.failed.contains(dependency.name.as_str()));
        self.failed.extend(inherits.then_some(recipe.name.as_str()));
        inherits
    }

    /// Whether it is what a request for it alone would try first.
    fn is_as_usual(&self, node: &Node) -> bool {
        let releases = node.recipe.versions.iter();
        let first =
            releases.max_by_key(|r| (!r.deprecated, r.preferred, r.number.is_release(), &r.number));
        let is_default = |variant: &Variant| {
            node.variants.get(&variant.name).is_none_or(|value| {
                match variant.default.words().eq([AUTO]) {
                    true if variant.name == AMDGPU_TARGET => !variant.auto.is_empty(),
                    _ => *value == variant.default,
                }
            })
        };
        node.external.is_some()
            || (self.repository.site.externals_of(&node.name).next().is_none()
                && first.is_some_and(|release| release.number == node.version)
                && node.recipe.variants.iter().all(is_default))
    }

    fn alone(&mut self, recipe: &'a Recipe) {
        match self.concretizer.concretize(&request(&[recipe])) {
            Ok(graph) => {
                let node = &graph.nodes[graph.roots[0]];
                for variant in
                    recipe.variants.iter().filter(|variant| variant.name != AMDGPU_TARGET)
                {
                    let value =
                        node.variants.get(&variant.name).filter(|_| node.external.is_none());
                    if value.is_some_and(|value| *value != variant.default) {
                        let message = format!("a rule moves `{}` from its default", variant.name);
                        let help = format!("with nothing asked for, this builds {node}");
                        self.warnings
                            .entry(&recipe.name)
                            .or_default()
                            .push(variant.place.error(message).help(help));
                    }
                }
            }
            Err(gfxforge_concretize::Error::Input(error)) => {
                self.warnings.entry(&recipe.name).or_default().push(error)
            }
            Err(failure) => {
                self.failed.insert(&recipe.name);
                self.errors.insert(&recipe.name, Error::new(failure));
            }
        }
    }
}

fn dependencies_first<'a>(recipes: &[&'a Recipe]) -> Vec<&'a Recipe> {
    let mut unseen: BTreeMap<&str, &Recipe> =
        recipes.iter().map(|r| (r.name.as_str(), *r)).collect();
    let mut order = Vec::new();
    while let Some((_, top)) = unseen.pop_last() {
        let mut path = vec![(top, top.dependencies.iter())];
        while let Some((recipe, rest)) = path.last_mut() {
            match rest.find_map(|dependency| unseen.remove(dependency.name.as_str())) {
                Some(next) => path.push((next, next.dependencies.iter())),
                None => {
                    order.push(*recipe);
                    path.pop();
                }
            }
        }
    }
    order
}
