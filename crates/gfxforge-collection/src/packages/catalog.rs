//! Which package of the folder each dependency means.

use std::collections::{BTreeMap, BTreeSet};

use super::description::{Dependency, Description, Kind};
use super::version::compare;

pub(super) struct Catalog<'a> {
    packages: &'a [Description],
    providers: BTreeMap<(Kind, &'a str), Vec<usize>>,
}

impl<'a> Catalog<'a> {
    pub(super) fn new(packages: &'a [Description]) -> Self {
        let mut providers = BTreeMap::<_, Vec<_>>::new();
        for (at, package) in packages.iter().enumerate() {
            package
                .provides
                .iter()
                .for_each(|name| providers.entry((package.kind, &**name)).or_default().push(at));
        }
        Self { packages, providers }
    }

    /// A package, then all that it depends on at any depth, each with the places of its own
    /// dependencies in this list. What the folder lacks is left to the system.
    pub(super) fn closure(&self, root: usize) -> Vec<(usize, Vec<usize>)> {
        let mut closure = vec![(root, Vec::new())];
        let mut places = BTreeMap::from([(root, 0)]);
        let mut at = 0;
        while let Some(&(package, _)) = closure.get(at) {
            let mut below = BTreeSet::new();
            for alternatives in &self.packages[package].depends {
                let mut offers = alternatives.iter().flat_map(|each| self.offers(package, each));
                // What is installed already satisfies a dependency, so no second version comes in.
                let chosen = offers
                    .clone()
                    .find(|offer| places.contains_key(offer))
                    .or_else(|| offers.next());
                below.extend(chosen.map(|chosen| {
                    *places.entry(chosen).or_insert_with(|| {
                        closure.push((chosen, Vec::new()));
                        closure.len() - 1
                    })
                }));
            }
            below.remove(&at);
            closure[at].1 = below.into_iter().collect();
            at += 1;
        }
        closure
    }

    /// What the packages of a closure depend on, and the folder does not have.
    pub(super) fn left_to_the_system(&self, closure: &[(usize, Vec<usize>)]) -> BTreeSet<String> {
        let absent = |&(package, _): &(usize, Vec<usize>)| {
            let is_absent = move |all: &&'a Vec<Dependency>| {
                all.iter().all(|each| self.offers(package, each).is_empty())
            };
            self.packages[package].depends.iter().filter(is_absent).filter_map(|all| all.first())
        };
        let names = closure.iter().flat_map(absent).map(|dependency| &dependency.name);
        // RPM also asks for files, for its own features and for each version of a symbol.
        names.filter(|name| !name.contains(['/', '('])).cloned().collect()
    }

    /// The best first: within the bounds, of that very name, and newest.
    fn offers(&self, user: usize, dependency: &'a Dependency) -> Vec<usize> {
        let user = &self.packages[user];
        let mut offers =
            self.providers.get(&(user.kind, &dependency.name)).cloned().unwrap_or_default();
        offers.retain(|&at| {
            let (wanted, offered) = (&user.architecture, &self.packages[at].architecture);
            wanted.is_empty() || offered.is_empty() || wanted == offered
        });
        let rank = |package: &Description| {
            let fits = dependency.bounds.iter().all(|bound| bound.allows(&package.version));
            (fits, package.provides.first() == Some(&dependency.name))
        };
        offers.sort_by(|&a, &b| {
            let (a, b) = (&self.packages[a], &self.packages[b]);
            rank(b).cmp(&rank(a)).then_with(|| compare(&b.version, &a.version))
        });
        offers
    }
}
