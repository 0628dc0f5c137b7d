//! The caches of one run, in the order in which they are asked.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;
use std::sync::{Mutex, PoisonError};

use super::signed::Cache;
use crate::memo::SharedFacts;
use crate::{Error, Result};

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
        // A cache that fails here fails for the first package too, and is reported then.
        Box::new(
            self.all.iter().filter_map(move |cache| cache.read(&format!("facts/{name}")).ok()?),
        )
    }
}
