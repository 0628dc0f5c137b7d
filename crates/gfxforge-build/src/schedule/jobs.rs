//! One jobserver for every package of a run, with a memory budget on top.

use std::path::Path;
use std::sync::{Condvar, Mutex, PoisonError};

use gfxforge_store::At;
use jobserver::Client;

use super::memory::{Grant, admit};
use crate::Result;

/// Each job slot is a byte in a pipe, and the smallest pipe holds this many.
const MOST_JOBS: usize = 4096;

pub(crate) struct Jobs {
    server: Client,
    count: usize,
    budget: u64,
    running: Mutex<Vec<Grant>>,
    freed: Condvar,
}

impl Jobs {
    pub(crate) fn new(count: usize, budget: u64) -> Result<Self> {
        let count = count.min(MOST_JOBS);
        let server = server(count)?;
        Ok(Self { server, count, budget, running: Mutex::default(), freed: Condvar::new() })
    }

    /// Waits for memory and a job slot, then calls `work` with the jobserver that its tools may use,
    /// and the most jobs that they can get from it.
    pub(crate) fn run<T>(
        &self,
        bytes_each: u64,
        work: impl FnOnce(&Client, usize) -> Result<T>,
    ) -> Result<T> {
        let grant = self.reserve(bytes_each);
        let result = self.run_granted(grant, work);
        let mut running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(at) = running.iter().position(|other| *other == grant) {
            running.swap_remove(at);
        }
        self.freed.notify_all();
        result
    }

    fn reserve(&self, bytes_each: u64) -> Grant {
        let mut running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            if let Some(grant) = admit(&running, bytes_each, self.count, self.budget) {
                running.push(grant);
                return grant;
            }
            running = self.freed.wait(running).unwrap_or_else(PoisonError::into_inner);
        }
    }

    fn run_granted<T>(
        &self,
        grant: Grant,
        work: impl FnOnce(&Client, usize) -> Result<T>,
    ) -> Result<T> {
        // Make and Cargo assume that whoever started them paid for their first job.
        let _first = self.server.acquire().at("read", Path::new("the jobserver"))?;
        let Some(limit) = grant.limit else { return work(&self.server, self.count) };

        // A limited package has a jobserver of its own, fed from the shared one as slots come free.
        let own = server(0)?;
        let (fed, mut held) = (own.clone(), Vec::new());
        let feeder = self.server.clone().into_helper_thread(move |slot| {
            if let Ok(slot) = slot {
                held.push(slot);
                let _ = fed.release_raw();
            }
        });
        let feeder = feeder.at("start", Path::new("the jobserver"))?;
        for _ in 1..limit {
            feeder.request_token();
        }
        work(&own, limit)
    }
}

fn server(slots: usize) -> Result<Client> {
    Ok(Client::new(slots).at("create", Path::new("the jobserver"))?)
}
