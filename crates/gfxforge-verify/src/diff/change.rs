//! What differs between an old part and its new counterpart.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::devices;
use super::part::{Part, without_hash};

/// How one library, program or folder of code objects differs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Change {
    /// Its path in the old install, unless it is new.
    pub old: Option<String>,
    /// Its path in the new install, unless it is gone.
    pub new: Option<String>,
    /// The names by which other files load it.
    pub sonames: Delta,
    /// Its exports. One that was a stub and is now real counts as gained, and one that has
    /// only changed its version is lost as `name@version`.
    pub exports: Delta,
    /// The exports that were real, and now only return a failure status.
    pub stubbed: Vec<String>,
    /// The GPUs and feature modes that its code runs on.
    pub targets: Delta,
    /// Its kernels by target, on the GPUs that both sides serve.
    pub kernels: BTreeMap<String, Delta>,
    /// The libraries that it needs. A change here is neither a loss nor a gain.
    pub needed: Delta,
}

/// The names that only one side has, sorted.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Delta {
    /// Only the old side has them.
    pub lost: Vec<String>,
    /// Only the new side has them.
    pub gained: Vec<String>,
}

impl Delta {
    fn between(old: &BTreeSet<String>, new: &BTreeSet<String>) -> Self {
        Self { lost: Vec::from_iter(old - new), gained: Vec::from_iter(new - old) }
    }
}

impl Change {
    /// Whether the new side lacks anything that the old one has.
    pub fn is_loss(&self) -> bool {
        self.new.is_none() || !self.stubbed.is_empty() || self.deltas().any(|d| !d.lost.is_empty())
    }

    /// Whether the new side has anything that the old one lacks.
    pub fn is_gain(&self) -> bool {
        self.old.is_none() || self.deltas().any(|delta| !delta.gained.is_empty())
    }

    pub(super) fn is_any(&self) -> bool {
        self.is_loss() || self.is_gain() || self.needed != Delta::default()
    }

    /// Takes out the exports and kernels that are no part of the interface, and counts those that
    /// were lost. What `is_imported` by another file always is a part of it.
    pub(super) fn drop_internals(
        &mut self,
        old: Option<&Part>,
        new: Option<&Part>,
        is_imported: impl Fn(&str) -> bool,
    ) -> usize {
        let nothing = Part::default();
        let (before, after) = (old.unwrap_or(&nothing), new.unwrap_or(&nothing));
        let is_public = |part: &Part, export: &str| {
            let name = export.split('@').next().unwrap_or_default();
            !part.is_made_on_use(name) || is_imported(name)
        };
        let mut dropped = BTreeSet::new();
        dropped.extend(self.exports.lost.extract_if(.., |name| !is_public(before, name)));
        self.exports.gained.retain(|name| is_public(after, name));
        // A kernel that other GPUs still have is still launched.
        let counts = |part: &Part, other: &Part, kernel: &str| {
            (part.exports.contains(kernel) && is_public(part, kernel))
                || !part.keeps_to_itself(kernel)
                || (!part.is_tensile && other.code.values().any(|names| names.contains(kernel)))
        };
        for Delta { lost, gained } in self.kernels.values_mut() {
            dropped.extend(lost.extract_if(.., |kernel| !counts(before, after, kernel)));
            gained.retain(|kernel| counts(after, before, kernel));
        }
        self.tidy();
        dropped.len()
    }

    pub(super) fn tidy(&mut self) {
        self.kernels.retain(|_, delta| *delta != Delta::default());
    }

    fn deltas(&self) -> impl Iterator<Item = &Delta> {
        [&self.sonames, &self.exports, &self.targets].into_iter().chain(self.kernels.values())
    }

    pub(super) fn between(old: Option<&Part>, new: Option<&Part>) -> Self {
        let nothing = Part::default();
        let (before, after) = (old.unwrap_or(&nothing), new.unwrap_or(&nothing));
        let only = |a: &BTreeSet<&str>, b| a.difference(b).map(|&name| name.to_owned()).collect();
        let (real_before, real_after) = (before.real_exports(), after.real_exports());
        let needed = |part: &Part| part.needed.iter().map(|name| without_hash(name)).collect();
        let needed = Delta::between(&needed(before), &needed(after));
        let mut sonames = Delta::between(&before.public_soname(), &after.public_soname());
        if before.has_link_moved_in(after) {
            sonames.lost = Vec::from_iter(before.public_soname());
        }
        let mut kernels: BTreeMap<String, Delta> = BTreeMap::new();
        for (target, lost) in devices::kernels_only_in(&before.code, &after.code) {
            kernels.entry(target).or_default().lost = lost;
        }
        for (target, gained) in devices::kernels_only_in(&after.code, &before.code) {
            kernels.entry(target).or_default().gained = gained;
        }
        Self {
            old: old.map(|part| part.path.clone()),
            new: new.map(|part| part.path.clone()),
            sonames,
            exports: Delta {
                lost: before.exports_lost_in(after),
                gained: only(&real_after, &real_before),
            },
            stubbed: real_before.intersection(&after.stubs).map(|&name| name.to_owned()).collect(),
            targets: Delta {
                lost: before.targets_lost_in(after),
                gained: after.targets_lost_in(before),
            },
            kernels,
            needed: if old.and(new).is_some() { needed } else { Delta::default() },
        }
    }
}
