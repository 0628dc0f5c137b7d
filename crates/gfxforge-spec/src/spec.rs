//! A spec, and how two specs relate.

use std::collections::{BTreeMap, BTreeSet};

use crate::setting::host_parts;
use crate::{Setting, VersionList};

/// Old compiler names, and the packages that Spack takes them for after `%`.
const COMPILER_ALIASES: [(&str, &str); 5] = [
    ("arm", "acfl"),
    ("clang", "llvm"),
    ("intel", "intel-oneapi-compilers-classic"),
    ("oneapi", "intel-oneapi-compilers"),
    ("rocmcc", "llvm-amdgpu"),
];

/// A set of builds. The default holds every build.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Spec {
    /// The package; `None` in an anonymous spec.
    pub name: Option<String>,
    /// In an entry, what the package is to provide: the `c` and `cxx` of `%c,cxx=gcc`.
    pub virtuals: BTreeSet<String>,
    /// What follows `@`.
    pub versions: VersionList,
    /// Flags and settings, by variant.
    pub variants: BTreeMap<String, Setting>,
    /// The start of a build's hash.
    pub hash: Option<String>,
    /// The `%` entries, sorted by name.
    pub direct: Vec<Spec>,
    /// The `^` entries, sorted by name. Only a root has any.
    pub below: Vec<Spec>,
}

/// Two constraints that no build meets together.
#[derive(Debug, thiserror::Error)]
#[error("`{left}` and `{right}` contradict each other")]
pub struct Clash {
    left: String,
    right: String,
}

impl Clash {
    fn new(left: impl ToString, right: impl ToString) -> Self {
        Self { left: left.to_string(), right: right.to_string() }
    }
}

/// How a dependency is attached: `%` or `^`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sigil {
    Direct,
    Below,
}

impl Spec {
    /// Every build of one package.
    pub fn named(name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..Self::default() }
    }

    /// Whether this holds every build.
    pub fn is_any(&self) -> bool {
        *self == Self::default()
    }

    /// This node and every `%` and `^` entry under it.
    pub fn nodes(&self) -> Vec<&Self> {
        let entries = self.direct.iter().chain(&self.below);
        std::iter::once(self).chain(entries.flat_map(Self::nodes)).collect()
    }

    /// Calls `change` on each of [`Self::nodes`], until it fails.
    pub fn try_for_each_node<E>(
        &mut self,
        change: &mut impl FnMut(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        change(self)?;
        let mut entries = self.direct.iter_mut().chain(&mut self.below);
        entries.try_for_each(|entry| entry.try_for_each_node(change))
    }

    /// Whether every build of this spec is a build of `other`.
    pub fn satisfies(&self, other: &Self) -> bool {
        (other.name.is_none() || self.name == other.name) && self.satisfies_unnamed(other)
    }

    fn satisfies_unnamed(&self, other: &Self) -> bool {
        let has_hash = |prefix: &String| self.hash.as_ref().is_some_and(|h| h.starts_with(prefix));
        let has_setting = |(key, wanted): (&String, &Setting)| {
            wanted.propagate
                || self.variants.get(key).is_some_and(|own| !own.propagate && own.satisfies(wanted))
        };
        let has_direct = |wanted: &Self| {
            self.direct.iter().any(|own| {
                (wanted.name.is_none() || own.key(Sigil::Direct) == wanted.key(Sigil::Direct))
                    && own.satisfies_unnamed(wanted)
            })
        };
        let has_below = |wanted| self.nodes()[1..].iter().any(|own| own.satisfies(wanted));
        self.versions.satisfies(&other.versions)
            && other.virtuals.is_subset(&self.virtuals)
            && other.hash.as_ref().is_none_or(has_hash)
            && other.variants.iter().all(has_setting)
            && self.respects_propagation_from(other)
            && other.respects_propagation_from(self)
            && other.direct.iter().all(has_direct)
            && other.below.iter().all(has_below)
    }

    /// As a constraint, a propagated value only asks that no node contradicts it.
    fn respects_propagation_from(&self, other: &Self) -> bool {
        other.variants.iter().filter(|(_, handed)| handed.propagate).all(|(key, handed)| {
            let mut stated = self.nodes().into_iter().filter_map(|node| node.variants.get(key));
            stated.all(|own| own.satisfies(handed))
        })
    }

    /// Narrows this spec to the builds that it shares with `other`. A clash leaves it as it was.
    pub fn constrain(&mut self, other: &Self) -> Result<(), Clash> {
        if let (Some(left), Some(right)) = (&self.name, &other.name)
            && left != right
        {
            return Err(Clash::new(left, right));
        }
        let mut joined = self.clone();
        joined.absorb(other)?;
        *self = joined;
        Ok(())
    }

    fn absorb(&mut self, other: &Self) -> Result<(), Clash> {
        if self.name.is_none() {
            self.name.clone_from(&other.name);
        }
        self.virtuals.extend(other.virtuals.iter().cloned());
        self.versions = self.versions.intersection(&other.versions).ok_or_else(|| {
            Clash::new(format_args!("@{}", self.versions), format_args!("@{}", other.versions))
        })?;
        match (&self.hash, &other.hash) {
            (Some(own), Some(new)) if own.starts_with(new) => {}
            (Some(own), Some(new)) if !new.starts_with(own) => {
                return Err(Clash::new(format_args!("/{own}"), format_args!("/{new}")));
            }
            (_, Some(_)) => self.hash.clone_from(&other.hash),
            (_, None) => {}
        }
        for (key, new) in &other.variants {
            let own = self.variants.get(key).unwrap_or(new);
            let both = own.intersection(new);
            let both = both.ok_or_else(|| Clash::new(own.display(key), new.display(key)))?;
            if let Some((other_key, own)) = self.overlap(key, &both) {
                return Err(Clash::new(own.display(other_key), new.display(key)));
            }
            self.variants.insert(key.clone(), both);
        }
        other.direct.iter().try_for_each(|entry| self.attach(Sigil::Direct, entry.clone()))?;
        other.below.iter().try_for_each(|entry| self.attach(Sigil::Below, entry.clone()))
    }

    /// Another key that sets the same part of the host as `key`, as `arch` does for `target`.
    pub(crate) fn overlap(&self, key: &str, new: &Setting) -> Option<(&String, &Setting)> {
        let parts = host_parts(key, new);
        self.variants.iter().find(|(name, own)| *name != key && host_parts(name, own) & parts != 0)
    }

    /// Adds a dependency. A graph has one node for each package, so entries of one name merge.
    pub(crate) fn attach(&mut self, sigil: Sigil, entry: Self) -> Result<(), Clash> {
        let entries = if sigil == Sigil::Direct { &mut self.direct } else { &mut self.below };
        let is_same = |own: &&mut Self| match entry.name {
            Some(_) => own.key(sigil) == entry.key(sigil),
            None => **own == entry,
        };
        if let Some(own) = entries.iter_mut().find(is_same) {
            return own.absorb(&entry);
        }
        entries.insert(entries.partition_point(|own| own.name <= entry.name), entry);
        Ok(())
    }

    /// The name under which this entry is compared with others.
    fn key(&self, sigil: Sigil) -> Option<&str> {
        let name = self.name.as_deref()?;
        let alias = COMPILER_ALIASES.iter().find(|(old, _)| sigil == Sigil::Direct && *old == name);
        Some(alias.map_or(name, |(_, new)| new))
    }
}
