//! The caches of one run, in the order in which they are asked.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use super::signed::Cache;
use crate::memo::SharedFacts;
use crate::{Error, Result, patience};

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

    /// Writes the index of each cache that was added to.
    pub fn write_indices(&self) -> Result<()> {
        let changed =
            self.all.iter().filter(|each| each.has_new_entries.swap(false, Ordering::Relaxed));
        changed.map(Cache::write_index).fold(Ok(()), Result::and)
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
