//! How far the planner has got with the files of an external or a prerequisite.

use std::sync::{Mutex, MutexGuard, PoisonError};

const MEGABYTE: u64 = 1_000_000;

/// Is kept up by a planner, and may be looked at from another thread.
#[derive(Debug, Default)]
pub struct Reading(Mutex<Option<Share>>);

#[derive(Debug)]
struct Share {
    what: String,
    done: u64,
    total: u64,
}

impl Reading {
    /// A line for people, if files are being read now.
    pub fn line(&self) -> Option<String> {
        self.share().as_ref().map(|Share { what, done, total }| {
            format!("reading {what}: {} of {} MB", done / MEGABYTE, total.div_ceil(MEGABYTE))
        })
    }

    /// Stands at `total` bytes of `what` while `work` runs, which counts the bytes that it has done.
    pub(super) fn during<T>(
        &self,
        what: String,
        total: u64,
        work: impl FnOnce(&(dyn Fn(u64) + Sync)) -> T,
    ) -> T {
        *self.share() = Some(Share { what, done: 0, total });
        let result = work(&|bytes| self.share().iter_mut().for_each(|share| share.done += bytes));
        *self.share() = None;
        result
    }

    fn share(&self) -> MutexGuard<'_, Option<Share>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
