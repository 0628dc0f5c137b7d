//! The caches of one run, in the order in which they are asked.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use super::signed::Cache;
use crate::memo::SharedFacts;
use crate::{Error, PackageId, patience};

/// Any number of caches.
#[derive(Debug, Default)]
pub struct Caches {
    /// Earlier ones are asked first.
    pub all: Vec<Cache>,
    told: Mutex<BTreeSet<String>>,
}

impl Caches {
    /// Those that can be added to.
    pub fn writable(&self) -> impl Iterator<Item = &Cache> {
        self.all.iter().filter(|cache| cache.check_writable().is_ok())
    }

    /// Whether `error` is yet to be told. A server that is down fails every request alike.
    pub fn is_news(&self, error: &Error) -> bool {
        !matches!(error, Error::Remote { .. })
            || self.told.lock().unwrap_or_else(PoisonError::into_inner).insert(error.to_string())
    }

    /// Whether the user gave a key to sign with.
    pub fn signs(&self) -> bool {
        self.all.iter().any(|cache| cache.trust.signs())
    }

    /// The names of those `builds` that some cache should have been given and was not, by the cause.
    /// A server that is down does not count: that passes with nobody's help.
    pub fn missed<'a>(&self, builds: &[&'a PackageId]) -> BTreeMap<String, BTreeSet<&'a str>> {
        let mut by_cause = BTreeMap::<_, BTreeSet<_>>::new();
        for cache in self.writable().filter(|cache| !cache.storage.is_down()) {
            for id in builds {
                if let Some(cause) = cache.missed().get(id) {
                    by_cause.entry(cause.clone()).or_default().insert(id.name());
                }
            }
        }
        by_cause
    }

    /// Writes the index of each cache that was added to, or with `recheck` of each that took all it
    /// was offered, as an earlier run may have failed here. Gives the errors, each with whether its
    /// server is down.
    pub fn write_indices(&self, recheck: bool) -> Vec<(Error, bool)> {
        let due = self.writable().filter(|cache| {
            cache.has_new_entries.swap(false, Ordering::Relaxed)
                || recheck && cache.missed().is_empty()
        });
        due.filter_map(|cache| Some((cache.write_index().err()?, cache.storage.is_down())))
            .collect()
    }
}

impl SharedFacts for Caches {
    fn versions<'a>(&'a self, name: &'a str) -> Box<dyn Iterator<Item = Vec<u8>> + 'a> {
        let read = move |cache: &Cache| {
            let waited = || cache.waited_for_facts.lock().unwrap_or_else(PoisonError::into_inner);
            // Past that, it is quicker to ask the tools.
            if *waited() > patience().ok()? {
                return None;
            }
            let (began, fact) = (Instant::now(), cache.read_promptly(&format!("facts/{name}")));
            *waited() += began.elapsed();
            // A cache that fails here fails for the first package too, and is reported then.
            fact.ok()?
        };
        Box::new(self.all.iter().filter_map(read))
    }
}
