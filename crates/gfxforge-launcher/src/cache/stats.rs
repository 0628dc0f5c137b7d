//! What the launcher counts.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Size;
use crate::role::Role;

/// How the passes of one kind were obtained.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct PassCounts {
    /// Taken from the cache.
    pub reused: u64,
    /// Run by the compiler.
    pub compiled: u64,
}

/// Events since the counters were last zeroed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
pub struct Counters {
    /// Commands whose output was put together from passes.
    pub compiles: u64,
    /// Commands whose source had errors.
    pub failed: u64,
    /// Commands left to the compiler, by reason.
    pub passed_through: BTreeMap<String, u64>,
    /// Passes that make the code for one GPU target.
    pub device: PassCounts,
    /// The host passes of HIP compiles.
    pub host: PassCounts,
    /// Compiles with no device code.
    pub single: PassCounts,
    /// Runs of rustc for the dependencies of Cargo packages.
    pub crates: PassCounts,
    /// Reused passes that came from a binary cache.
    pub fetched: u64,
    /// Entries that failed their check and were dropped.
    pub damaged: u64,
    /// Passes that could not be kept, as when the disk is full or a header changed meanwhile.
    pub not_stored: u64,
    /// Entries removed to make room.
    pub evicted: u64,
}

impl Counters {
    pub(crate) fn of(&mut self, role: Role) -> &mut PassCounts {
        match role {
            Role::Device => &mut self.device,
            Role::Host => &mut self.host,
            Role::Single => &mut self.single,
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        let add = |total: &mut u64, count| *total = total.saturating_add(count);
        add(&mut self.compiles, other.compiles);
        add(&mut self.failed, other.failed);
        add(&mut self.fetched, other.fetched);
        add(&mut self.damaged, other.damaged);
        add(&mut self.not_stored, other.not_stored);
        add(&mut self.evicted, other.evicted);
        add(&mut self.crates.reused, other.crates.reused);
        add(&mut self.crates.compiled, other.crates.compiled);
        for (role, counts) in
            [(Role::Device, other.device), (Role::Host, other.host), (Role::Single, other.single)]
        {
            add(&mut self.of(role).reused, counts.reused);
            add(&mut self.of(role).compiled, counts.compiled);
        }
        for (reason, count) in &other.passed_through {
            add(self.passed_through.entry(reason.clone()).or_default(), *count);
        }
    }
}

/// The state of a cache. It prints as a short table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Stats {
    /// The version of this report's JSON form.
    pub format: u64,
    /// What has happened.
    #[serde(flatten)]
    pub counters: Counters,
    /// The number of passes and crates stored.
    pub entries: u64,
    /// Their size.
    pub bytes: u64,
    /// The size limit.
    pub max_bytes: u64,
}

impl fmt::Display for Stats {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counters = &self.counters;
        writeln!(out, "{:<28}{:>8}{:>10}", "Passes", "reused", "compiled")?;
        for (name, counts) in
            [("device", counters.device), ("host", counters.host), ("single", counters.single)]
        {
            writeln!(out, "  {name:<26}{:>8}{:>10}", counts.reused, counts.compiled)?;
        }
        let PassCounts { reused, compiled } = counters.crates;
        if (reused, compiled) != (0, 0) {
            writeln!(out, "{:<28}{reused:>8}{compiled:>10}", "Rust crates")?;
        }
        writeln!(out, "{:<28}{:>8}", "Compiles", counters.compiles)?;
        let passed = counters.passed_through.values().copied().fold(0, u64::saturating_add);
        writeln!(out, "{:<28}{passed:>8}", "Passed through")?;
        for (reason, count) in &counters.passed_through {
            writeln!(out, "  {reason:<26}{count:>8}")?;
        }
        let mishaps = [
            ("Passes fetched", counters.fetched),
            ("Failed compiles", counters.failed),
            ("Damaged entries", counters.damaged),
            ("Passes not stored", counters.not_stored),
            ("Entries evicted", counters.evicted),
        ];
        for (name, count) in mishaps.into_iter().filter(|(_, count)| *count > 0) {
            writeln!(out, "{name:<28}{count:>8}")?;
        }
        let (size, limit) = (Size(self.bytes), Size(self.max_bytes));
        writeln!(out, "{:<28}{:>8}  ({size} of {limit})", "Entries", self.entries)
    }
}
