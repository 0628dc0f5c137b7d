//! The concretizer against trying everything, on small random recipe sets.
//!
//! The judge here shares only the spec language with the concretizer.

use fastrand::Rng;
use gfxforge_concretize::Error;
use gfxforge_recipe::{Policy, Recipe};
use gfxforge_spec::{Spec, Value};

use crate::{Stack, request};

const NAMES: [&str; 3] = ["a", "b", "c"];
const TERMS: [&str; 9] = ["@1", "@2", "+x", "~x", "m=p", "m=q", "m=r", "@1+x", "~x m=q"];

/// A package's version, `x` and `m`. Earlier ones are preferred.
fn configurations(recipe: &Recipe) -> Vec<Spec> {
    let x = recipe.variant("x").unwrap();
    let flags = if x.default == Value::Bool(true) { ["+x", "~x"] } else { ["~x", "+x"] };
    let mut all = Vec::new();
    for version in [2, 1] {
        for mode in ["p", "q", "r"] {
            let base = format!("{}@={version} m:={mode}", recipe.name);
            let has_x = base.parse::<Spec>().unwrap().satisfies(&x.when);
            let flags = if has_x { &flags[..] } else { &[""] };
            all.extend(flags.iter().map(|flag| format!("{base} {flag}").parse::<Spec>().unwrap()));
        }
    }
    all
}

fn term(random: &mut Rng) -> &'static str {
    TERMS[random.usize(..TERMS.len())]
}

fn condition(random: &mut Rng) -> String {
    match random.usize(..5) {
        0 => "*".to_owned(),
        1 => format!("^{} {}", NAMES[random.usize(1..3)], term(random)),
        _ => term(random).to_owned(),
    }
}

fn random_recipe(random: &mut Rng, index: usize) -> String {
    let mut list = |most: usize, entry: &mut dyn FnMut(&mut Rng) -> String| {
        (0..random.usize(..=most)).map(|_| entry(random)).collect::<Vec<_>>().join(", ")
    };
    let dependencies = list(3, &mut |random| {
        // Now and then one points back, which may close a cycle.
        let other = if random.usize(..8) == 0 || index == 2 {
            random.usize(..3)
        } else {
            random.usize(index + 1..3)
        };
        let asked = if random.bool() { term(random) } else { "" };
        let when = if other > index && random.bool() { "*" } else { term(random) };
        let types = ["link", "link", "build"][random.usize(..3)];
        format!("{{ spec = '{} {asked}', when = '{when}', types = '{types}' }}", NAMES[other])
    });
    let conflicts =
        list(2, &mut |r| format!("{{ spec = '{}', when = '{}' }}", term(r), condition(r)));
    let requirements = list(1, &mut |r| {
        let policy = if r.bool() { "one_of" } else { "any_of" };
        format!(
            "{{ specs = ['{}', '{}'], policy = '{policy}', when = '{}' }}",
            term(r),
            condition(r),
            term(r)
        )
    });
    format!(
        "forward = [{}]\nvariants.m = {{ default = 'p', values = ['p', 'q', 'r'] }}\n\
         variants.x = {{ default = {}, when = '{}' }}\n\
         dependency = [{dependencies}]\nconflict = [{conflicts}]\nrequirement = [{requirements}]",
        ["", "'m'", "'x'"][random.usize(..3)],
        random.bool(),
        ["*", "*", "@2", "m=q"][random.usize(..4)],
    )
}

/// One configuration of each package, whether or not it is needed.
struct World<'a> {
    recipes: &'a [&'a Recipe],
    nodes: [&'a Spec; 3],
}

fn index_of(name: &str) -> usize {
    NAMES.iter().position(|known| *known == name).unwrap()
}

impl World<'_> {
    fn edges(&self, from: usize) -> impl Iterator<Item = &gfxforge_recipe::Dependency> {
        self.recipes[from].dependencies.iter().filter(move |d| self.nodes[from].satisfies(&d.when))
    }

    fn under(&self, top: usize, only_linked: bool) -> Vec<usize> {
        let mut found = Vec::new();
        let mut pending = vec![top];
        while let Some(from) = pending.pop() {
            for to in
                self.edges(from).filter(|d| d.types.link || !only_linked).map(|d| index_of(&d.name))
            {
                if !found.contains(&to) {
                    found.push(to);
                    pending.push(to);
                }
            }
        }
        found
    }

    fn holds(&self, index: usize, spec: &Spec) -> bool {
        let Some(entry) = spec.below.first() else { return self.nodes[index].satisfies(spec) };
        let mut seen = self.edges(index).map(|d| index_of(&d.name)).chain(self.under(index, true));
        seen.any(|other| other != index && self.nodes[other].satisfies(entry))
    }

    fn obeys_rules(&self, index: usize) -> bool {
        let recipe = self.recipes[index];
        let is_met = |d: &gfxforge_recipe::Dependency| {
            let other = self.nodes[index_of(&d.name)];
            let agrees = |key: &String| {
                let both = self.nodes[index].variants.get(key).zip(other.variants.get(key));
                both.is_none_or(|(own, other)| own == other)
            };
            other.satisfies(&d.spec)
                && (!d.types.link || recipe.forward.iter().all(|key| agrees(key)))
        };
        let is_kept = |rule: &gfxforge_recipe::Requirement| {
            let met = rule.specs.iter().filter(|spec| self.holds(index, spec)).count();
            !self.holds(index, &rule.when) || met == 1 || (met > 1 && rule.policy == Policy::AnyOf)
        };
        self.edges(index).all(is_met)
            && !recipe
                .conflicts
                .iter()
                .any(|c| self.holds(index, &c.spec) && self.holds(index, &c.when))
            && recipe.requirements.iter().all(is_kept)
            && !self.under(index, false).contains(&index)
    }

    /// The graph of `a`, if it is valid and satisfies the request.
    fn graph(&self, root: &Spec, below: Option<&Spec>) -> Option<Vec<&Spec>> {
        if !self.nodes[0].satisfies(root) {
            return None;
        }
        let mut present = self.under(0, false);
        let has_entry =
            below.is_none_or(|entry| present.iter().any(|i| self.nodes[*i].satisfies(entry)));
        present.push(0);
        present.sort_unstable();
        (has_entry && present.iter().all(|index| self.obeys_rules(*index)))
            .then(|| present.iter().map(|index| self.nodes[*index]).collect())
    }
}

#[test]
fn the_concretizer_agrees_with_brute_force() {
    let (mut solved, mut refused) = (0, 0);
    for seed in 0..200 {
        let mut random = Rng::with_seed(seed);
        let texts: Vec<_> =
            (0..3).map(|index| (NAMES[index], random_recipe(&mut random, index))).collect();
        let stack = Stack::new(&texts);
        let recipes = NAMES.map(|name| &**stack.repository.get(name).unwrap());
        let [a, b, c] = &recipes.map(configurations);
        let root = format!("a {}", if random.bool() { term(&mut random) } else { "" });
        let below = (random.usize(..3) == 0)
            .then(|| format!("{} {}", NAMES[random.usize(1..3)], term(&mut random)));
        let asked = below.as_ref().map_or(root.clone(), |below| format!("{root} ^{below}"));
        let (root, below) = (root.parse().unwrap(), below.map(|below| below.parse().unwrap()));

        let worlds =
            a.iter().flat_map(|a| b.iter().flat_map(move |b| c.iter().map(move |c| [a, b, c])));
        let worlds: Vec<World<'_>> =
            worlds.map(|nodes| World { recipes: &recipes, nodes }).collect();
        let valid: Vec<Vec<&Spec>> =
            worlds.iter().filter_map(|w| w.graph(&root, below.as_ref())).collect();
        let context = format!("seed {seed}, `{asked}`, {texts:#?}");
        match stack.concretizer().concretize(&request(&asked)) {
            Ok(graph) => {
                solved += 1;
                let is_same = |nodes: &[&Spec]| {
                    nodes.iter().all(|spec| {
                        let node = graph.find(spec.name.as_ref().unwrap());
                        node.is_some_and(|node| graph.satisfies(node, spec))
                    })
                };
                assert!(
                    valid.iter().any(|nodes| nodes.len() == graph.nodes.len() && is_same(nodes)),
                    "{context}"
                );
                assert!(is_same(&valid[0][..1]), "the root is not the best one: {context}");
            }
            Err(Error::Unsatisfiable(explanation)) => {
                refused += 1;
                assert!(valid.is_empty(), "{explanation}\n{context}");
                assert!(!explanation.reasons.is_empty(), "{context}");
                let bare = request("a");
                let works = |nearest| stack.concretizer().concretize(nearest).is_ok();
                assert_eq!(
                    explanation.nearest.as_ref().is_some_and(works),
                    works(&bare),
                    "{context}"
                );
            }
            Err(other) => panic!("{other}\n{context}"),
        }
    }
    assert!(solved > 50 && refused > 30, "{solved} solved, {refused} refused");
}
