//! What became of each build that was to be copied.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use gfxforge_store::{Cache, PackageId, Record, Store};
use serde::Serialize;

use crate::output::{self, Status};

#[derive(Serialize)]
pub(super) struct Transfer {
    name: String,
    hash: String,
    /// `pushed`, `fetched`, `present`, `skipped` or `failed`.
    status: &'static str,
    cache: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

impl Transfer {
    pub(super) fn new(
        id: &PackageId,
        cache: &Cache,
        result: gfxforge_store::Result<&'static str>,
    ) -> Self {
        let (status, error) = result
            .map_or_else(|error| ("failed", Some(error.to_string())), |status| (status, None));
        let (name, hash) = (id.name().to_owned(), id.hash().to_owned());
        Self { name, hash, status, cache: cache.to_string(), error }
    }

    pub(super) fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }
}

/// Tells of each transfer as it ends.
pub(super) struct Tally {
    total: usize,
    done: AtomicUsize,
}

impl Tally {
    pub(super) fn of(total: usize) -> Self {
        Self { total, done: AtomicUsize::new(0) }
    }

    pub(super) fn count(&self, transfer: Transfer) -> Transfer {
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        if self.total > 1 && transfer.status != "present" {
            output::note(&format!("({done}/{}) {} {}", self.total, transfer.status, transfer.name));
        }
        transfer
    }
}

/// The result of `push` or `pull`.
#[derive(Default)]
pub(super) struct Report {
    pub packages: Vec<Transfer>,
    /// How many were pushed, if that was asked for.
    pub passes: Option<usize>,
    /// Failures that belong to no one build.
    pub errors: Vec<String>,
}

impl Report {
    pub(super) fn emit(&self, is_json: bool) -> Result<Status> {
        let Self { packages, passes, errors } = self;
        errors.iter().for_each(|error| output::note(&format!("error: {error}")));
        if is_json {
            output::print_json(
                &serde_json::json!({ "format": 1, "packages": packages, "passes": passes.unwrap_or(0), "errors": errors }),
            )?;
        } else {
            let is_several = packages.iter().any(|each| each.cache != packages[0].cache);
            let row = |each: &Transfer| {
                let build = format!("{}/{}", each.name, &each.hash[..7]);
                let cache = is_several.then(|| each.cache.clone());
                [each.status.to_owned(), build]
                    .into_iter()
                    .chain(cache)
                    .chain(each.error.clone())
                    .collect()
            };
            let passes = passes.map(|count| format!("pushed {count} compiled passes\n"));
            let rows = output::columns(&packages.iter().map(row).collect::<Vec<_>>());
            output::print(&(rows + &passes.unwrap_or_default()))?;
        }
        let is_whole = errors.is_empty() && packages.iter().all(|each| each.error.is_none());
        Ok(if is_whole { Status::Whole } else { Status::NotWhole })
    }
}

/// Of two builds with one key, whether only `new` was made from what this machine has now.
pub(super) fn supersedes(store: &Store, new: &Record, old: &Record) -> bool {
    let is_current = |record: &Record| store.changes_since(record).is_empty();
    old != new && !is_current(old) && is_current(new)
}
