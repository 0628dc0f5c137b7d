//! The two small JSON files of the cache: the counters and the size limit.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Cache, Counters, Error, Stats, Trimmed, lock, write_with_folders};

const FORMAT: u64 = 1;
const MAX_FILE_BYTES: u64 = 1 << 20;
const DEFAULT_MAX_BYTES: u64 = 5 << 30;
/// A merged copy adds entries unseen, so the size is measured afresh each time this share of the
/// limit has been stored.
const MEASURE_EVERY: u64 = 32;

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Ledger {
    format: u64,
    counters: Counters,
    /// The size when it was last measured.
    measured_bytes: Option<u64>,
    bytes_since: u64,
}

#[derive(Default, Deserialize, Serialize)]
struct Settings {
    format: u64,
    max_bytes: Option<u64>,
}

/// A file that is empty or damaged reads as the default.
fn parse<T: DeserializeOwned + Default>(bytes: &[u8], path: &Path) -> Result<T, Error> {
    let value: serde_json::Value = serde_json::from_slice(bytes).unwrap_or_default();
    match value["format"].as_u64() {
        Some(format) if format > FORMAT => Err(Error::NewerFormat { path: path.into(), format }),
        _ => Ok(serde_json::from_value(value).unwrap_or_default()),
    }
}

fn read<T: DeserializeOwned + Default>(path: &Path) -> Result<T, Error> {
    let read = File::open(path).and_then(|file| {
        // Where locks do not work, nothing writes the counters either.
        let _ = file.lock_shared();
        contents(&file)
    });
    match read {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::at(path)(error)),
        read => parse(&read.unwrap_or_default(), path),
    }
}

fn contents(file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn to_json(value: &impl Serialize) -> io::Result<Vec<u8>> {
    Ok((serde_json::to_string_pretty(value)? + "\n").into_bytes())
}

impl Cache {
    /// The counters since they were last zeroed, and the present size.
    pub fn stats(&self) -> Result<Stats, Error> {
        let ledger: Ledger = read(&self.ledger_path())?;
        let (entries, bytes) = self.measure();
        let max_bytes = self.max_bytes()?;
        Ok(Stats { format: FORMAT, counters: ledger.counters, entries, bytes, max_bytes })
    }

    /// Sets every counter to zero.
    pub fn zero_stats(&self) -> Result<(), Error> {
        self.update_ledger(|ledger| ledger.counters = Counters::default())
    }

    /// Saves a size limit, and trims the cache to it.
    pub fn set_max_bytes(&self, max_bytes: u64) -> Result<Trimmed, Error> {
        // A newer file is refused before it is overwritten.
        self.max_bytes()?;
        let path = self.settings_path();
        to_json(&Settings { format: FORMAT, max_bytes: Some(max_bytes) })
            .and_then(|bytes| write_with_folders(&path, &bytes))
            .map_err(Error::at(&path))?;
        self.trim()
    }

    pub(super) fn max_bytes(&self) -> Result<u64, Error> {
        Ok(read::<Settings>(&self.settings_path())?.max_bytes.unwrap_or(DEFAULT_MAX_BYTES))
    }

    /// Adds one command's counts, and trims the cache if what it stored calls for that. A
    /// failure here is no reason to fail a compile.
    pub(crate) fn record(&self, counters: &Counters) {
        let stored = self.unrecorded.swap(0, Ordering::Relaxed);
        let max_bytes = self.max_bytes().unwrap_or(u64::MAX);
        let mut due = false;
        let _ = self.update_ledger(|ledger| {
            ledger.counters.add(counters);
            ledger.bytes_since = ledger.bytes_since.saturating_add(stored);
            due = ledger.bytes_since > max_bytes / MEASURE_EVERY
                || (ledger.measured_bytes)
                    .is_none_or(|bytes| bytes.saturating_add(ledger.bytes_since) > max_bytes);
        });
        if due && stored > 0 {
            let _ = self.trim();
        }
    }

    pub(super) fn record_size(&self, bytes: u64, evicted: u64) -> Result<(), Error> {
        self.update_ledger(|ledger| {
            ledger.counters.add(&Counters { evicted, ..Counters::default() });
            (ledger.measured_bytes, ledger.bytes_since) = (Some(bytes), 0);
        })
    }

    /// Rewrites the file in place, since the lock is on the file itself.
    fn update_ledger(&self, change: impl FnOnce(&mut Ledger)) -> Result<(), Error> {
        let path = self.ledger_path();
        let file = lock::open(&path).map_err(Error::at(&path))?;
        let bytes = file.lock().and_then(|()| contents(&file)).map_err(Error::at(&path))?;
        let mut ledger = Ledger { format: FORMAT, ..parse(&bytes, &path)? };
        change(&mut ledger);
        to_json(&ledger)
            .and_then(|bytes| {
                file.write_all_at(&bytes, 0)?;
                file.set_len(bytes.len() as u64)
            })
            .map_err(Error::at(&path))
    }

    fn ledger_path(&self) -> PathBuf {
        self.root.join("stats.json")
    }

    fn settings_path(&self) -> PathBuf {
        self.root.join("settings.json")
    }
}
