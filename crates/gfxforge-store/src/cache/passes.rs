//! The compile cache's passes in a binary cache. No trouble here fails a compile.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::caches::Caches;
use super::signed::{BYTES_PER_SECOND, Cache, TOO_SLOW};
use crate::{Error, Result, digest_bytes, patience, write_atomically};

/// What a healthy server may take to say no, and to give or take a pass. More is time lost.
const FOR_A_MISS: Duration = Duration::from_millis(500);
const FOR_A_PASS: Duration = Duration::from_secs(2);
/// For so long, other processes heed what one has found out about a server.
const REMEMBERED: Duration = Duration::from_secs(5 * 60);

impl Cache {
    /// The keys of its passes, in hexadecimal.
    pub fn list_passes(&self) -> Result<Vec<String>> {
        self.storage.list("passes")
    }

    /// Whether a pass that it lists is trusted. One in a remote cache is taken to be,
    /// unless `download` is set.
    pub fn holds_pass(&self, key: &str, download: bool) -> Result<bool> {
        if self.storage.is_remote() && !download {
            return Ok(true);
        }
        match self.read(&format!("passes/{key}")) {
            Err(Error::Untrusted { .. } | Error::Damaged { .. }) => Ok(false),
            pass => Ok(pass?.is_some()),
        }
    }

    /// Adds a pass, in the form in which the compile cache stores it.
    pub fn push_pass(&self, key: &str, pass: &[u8]) -> Result<()> {
        self.write(&format!("passes/{key}"), pass)
    }
}

/// Gets and gives passes for as long as a cache keeps up.
pub struct Passes<'a> {
    caches: &'a Caches,
    accounts: Vec<Account<'a>>,
    patience: Duration,
}

struct Account<'a> {
    cache: &'a Cache,
    /// Where processes that each make one compile add up the time lost.
    file: Option<PathBuf>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    lost: Duration,
    takes_no_more: bool,
    has_bad_pass: bool,
}

impl<'a> Passes<'a> {
    /// With `notes`, a folder, what a slow server costs is counted over many processes.
    pub fn new(caches: &'a Caches, notes: Option<&Path>) -> Result<Self> {
        let account = |cache: &'a Cache| {
            let file = notes.map(|folder| folder.join(digest_bytes(cache.to_string())));
            let lost = file.as_deref().and_then(recall).unwrap_or_default();
            Account { cache, file, state: Mutex::new(State { lost, ..State::default() }) }
        };
        Ok(Self {
            caches,
            accounts: caches.all.iter().map(account).collect(),
            patience: patience()?,
        })
    }

    /// The pass with this key, from the first cache that has it under a trusted signature.
    pub fn fetch(&self, key: &str) -> Option<Vec<u8>> {
        self.usable().find_map(|account| {
            let began = Instant::now();
            match account.cache.read_promptly(&format!("passes/{key}")) {
                Ok(pass) => {
                    self.charge(account, began, pass.as_deref().map_or(FOR_A_MISS, allowance));
                    return pass;
                }
                Err(
                    error @ (Error::Untrusted { .. } | Error::Damaged { .. } | Error::Newer { .. }),
                ) => {
                    self.charge(account, began, FOR_A_PASS);
                    if !std::mem::replace(&mut account.state().has_bad_pass, true) {
                        self.warn(account, &error, "such passes are compiled here");
                    }
                }
                Err(error) => self.drop_cache(account, &error),
            }
            None
        })
    }

    /// Adds a pass to each cache that takes it. `is_awaited` says that a compile waits for this.
    pub fn offer(&self, key: &str, pass: &[u8], is_awaited: bool) {
        let takes = |each: &&Account<'_>| {
            each.cache.check_writable().is_ok() && !each.state().takes_no_more
        };
        for account in self.usable().filter(takes) {
            let began = Instant::now();
            match account.cache.push_pass(key, pass) {
                Ok(()) if is_awaited => self.charge(account, began, allowance(pass)),
                Ok(()) => {}
                Err(error) if is_awaited => self.drop_cache(account, &error),
                Err(error) => {
                    if !std::mem::replace(&mut account.state().takes_no_more, true) {
                        self.warn(account, &error, "no compiled pass is added to it");
                    }
                }
            }
        }
    }

    fn usable(&self) -> impl Iterator<Item = &Account<'a>> {
        self.accounts.iter().filter(|account| account.state().lost < self.patience)
    }

    /// A quick answer makes up for a slow one, so a long build does not add up its hiccups.
    fn charge(&self, account: &Account<'_>, began: Instant, allowed: Duration) {
        let lost = (account.state().lost + began.elapsed()).saturating_sub(allowed);
        if lost < self.patience {
            account.set_lost(lost, self.patience);
        } else {
            self.drop_cache(account, &account.cache.refusal(TOO_SLOW));
        }
    }

    fn drop_cache(&self, account: &Account<'_>, error: &Error) {
        if account.set_lost(self.patience, self.patience) {
            self.warn(account, error, "compiling without it");
        }
    }

    fn warn(&self, account: &Account<'_>, error: &Error, outcome: &str) {
        if self.caches.is_news(error) {
            (account.cache.tell)(&format!("warning: {error}; {outcome}"));
        }
    }
}

impl Account<'_> {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives whether that is a change. Once at `limit`, it stays there.
    fn set_lost(&self, lost: Duration, limit: Duration) -> bool {
        let mut state = self.state();
        let is_change = state.lost < limit && state.lost != lost;
        if is_change {
            state.lost = lost;
            // A process that began earlier must not undo another's verdict.
            if let Some(file) = &self.file
                && recall(file).is_none_or(|noted| noted < limit)
            {
                let _ = write_atomically(file, lost.as_millis().to_string().as_bytes());
            }
        }
        is_change
    }
}

fn allowance(pass: &[u8]) -> Duration {
    FOR_A_PASS + Duration::from_secs_f64(pass.len() as f64 / BYTES_PER_SECOND)
}

fn recall(file: &Path) -> Option<Duration> {
    let age = file.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default();
    let milliseconds = fs::read_to_string(file).ok().filter(|_| age < REMEMBERED)?.parse().ok()?;
    Some(Duration::from_millis(milliseconds))
}
