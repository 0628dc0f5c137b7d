//! Which package of the folder each dependency means.

use std::collections::{BTreeMap, BTreeSet};

use super::dependency::{Alternatives, Dependency};
use super::description::{Description, Kind};

/// A package, then all that it depends on at any depth, each with the places of its own
/// dependencies in this list.
pub(super) type Closure = Vec<(usize, Vec<usize>)>;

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

    /// One version of each package, within all the bounds on it. What the folder lacks is left to
    /// the system.
    pub(super) fn closure(&self, root: usize) -> Closure {
        let mut ruled_out = BTreeSet::new();
        loop {
            match self.try_closure(root, &ruled_out) {
                Ok(closure) => return closure,
                Err(misfit) => ruled_out.insert(misfit),
            };
        }
    }

    /// Fails with a package that was taken for one dependency, and will not do for another.
    fn try_closure(&self, root: usize, ruled_out: &BTreeSet<usize>) -> Result<Closure, usize> {
        let mut closure = vec![(root, Vec::new())];
        let mut places = BTreeMap::from([(&self.packages[root].name, 0)]);
        let mut at = 0;
        while let Some(&(package, _)) = closure.get(at) {
            let mut below = BTreeSet::new();
            for alternatives in &self.packages[package].depends {
                let offers = alternatives.iter().flat_map(|each| self.offers(package, each));
                let offers = Vec::from_iter(offers.filter(|offer| !ruled_out.contains(offer)));
                let place_of = |offer: usize| places.get(&self.packages[offer].name).copied();
                let taken = offers
                    .iter()
                    .find(|&&offer| place_of(offer).is_some_and(|place| closure[place].0 == offer));
                let Some(&chosen) = taken.or(offers.first()) else { continue };
                let place = *places.entry(&self.packages[chosen].name).or_insert(closure.len());
                match closure.get(place) {
                    None => closure.push((chosen, Vec::new())),
                    Some(&(other, _)) if other != chosen && other != root => return Err(other),
                    Some(_) => {}
                }
                below.insert(place);
            }
            below.remove(&at);
            closure[at].1 = below.into_iter().collect();
            at += 1;
        }
        Ok(closure)
    }

    /// The dependencies in a closure that no package of the folder meets, each with who has it.
    fn unmet(&self, closure: &Closure) -> Vec<(usize, &'a Dependency)> {
        let unmet = |&(package, _): &(usize, Vec<usize>)| {
            let is_unmet = move |all: &&'a Alternatives| {
                all.iter().all(|each| self.offers(package, each).is_empty())
            };
            self.packages[package]
                .depends
                .iter()
                .filter(is_unmet)
                .flatten()
                .map(move |each| (package, each))
        };
        closure.iter().flat_map(unmet).collect()
    }

    /// The names of the packages that a closure leaves to the system.
    pub(super) fn left_to_the_system(&self, closure: &Closure) -> BTreeSet<&'a str> {
        let base = self.packages[closure[0].0].kind.base();
        let names = self.unmet(closure).into_iter().map(|(_, dependency)| &*dependency.name);
        // RPM also asks for files, for its own features and for each version of a symbol.
        names.filter(|name| *name != base && !name.contains(['/', '('])).collect()
    }

    /// The packages that a closure asks for by name, at another version than theirs.
    pub(super) fn unfit(&self, closure: &Closure) -> BTreeSet<usize> {
        self.unmet(closure)
            .into_iter()
            .flat_map(|(user, each)| self.providers(user, each))
            .collect()
    }

    fn providers(&self, user: usize, dependency: &'a Dependency) -> Vec<usize> {
        let user = &self.packages[user];
        let all = self.providers.get(&(user.kind, &dependency.name)).into_iter().flatten();
        all.copied().filter(|&at| user.can_use(&self.packages[at])).collect()
    }

    /// Those within the bounds, the best first: of that very name, no pre-release, and newest.
    fn offers(&self, user: usize, dependency: &'a Dependency) -> Vec<usize> {
        let mut offers = self.providers(user, dependency);
        offers.retain(|&at| self.packages[at].fits(dependency));
        let scheme = self.packages[user].kind.scheme();
        let rank = |package: &Description| {
            let is_final = package.kind == Kind::Conda || scheme.is_final(&package.version);
            (package.provides.first() == Some(&dependency.name), is_final)
        };
        offers.sort_by(|&a, &b| {
            let (a, b) = (&self.packages[a], &self.packages[b]);
            let newer =
                || scheme.compare(&b.version, &a.version).then(b.build_number.cmp(&a.build_number));
            rank(b).cmp(&rank(a)).then_with(newer)
        });
        offers
    }
}
