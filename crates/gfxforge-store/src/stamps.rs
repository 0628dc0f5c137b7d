//! What an inode says about a file, which saves reading the file again.

use std::collections::HashMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::files::{read_json, write_json};
use crate::{Result, digest_file};

/// The kernel's clock for files moves in steps of at most 10 ms.
pub(crate) const TICK: Duration = Duration::from_millis(12);
/// Some file systems keep only whole seconds.
const COARSE_TICK: Duration = Duration::from_secs(2);

/// A file's inode, size and change time. Unlike the other times, no program can set that one back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp(u64, u64, i64, i64);

impl Stamp {
    /// The stamp of a file as it was when `metadata` was read.
    pub fn of(metadata: &Metadata) -> Self {
        Self(metadata.ino(), metadata.len(), metadata.ctime(), metadata.ctime_nsec())
    }

    /// When the file last changed.
    pub fn changed(self) -> SystemTime {
        UNIX_EPOCH + Duration::new(self.2.max(0) as u64, self.3 as u32)
    }

    /// Whether a change after `time` must give another stamp.
    pub(crate) fn is_settled_at(self, time: SystemTime) -> bool {
        self.changed() + if self.3 == 0 { COARSE_TICK } else { TICK } <= time
    }

    pub(crate) fn to_bytes(self) -> [[u8; 8]; 4] {
        [self.0.to_le_bytes(), self.1.to_le_bytes(), self.2.to_le_bytes(), self.3.to_le_bytes()]
    }
}

/// The digests of files outside the store, each kept for as long as the file's stamp holds.
#[derive(Debug)]
pub(crate) struct Digests {
    path: PathBuf,
    known: OnceLock<Mutex<Known>>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Known {
    files: HashMap<String, (Stamp, String)>,
    #[serde(skip)]
    has_news: bool,
}

impl Digests {
    pub(crate) fn kept_in(path: PathBuf) -> Self {
        Self { path, known: OnceLock::new() }
    }

    pub(crate) fn of(&self, path: &Path, metadata: &Metadata) -> Result<String> {
        let Some(name) = path.to_str() else { return digest_file(path) };
        let stamp = Stamp::of(metadata);
        if let Some((_, digest)) = self.known().files.get(name).filter(|known| known.0 == stamp) {
            return Ok(digest.clone());
        }
        let is_settled = stamp.is_settled_at(SystemTime::now());
        let digest = digest_file(path)?;
        if is_settled {
            let mut known = self.known();
            known.files.insert(name.to_owned(), (stamp, digest.clone()));
            known.has_news = true;
        }
        Ok(digest)
    }

    /// In a store that is read-only or full, the files are read again next time.
    pub(crate) fn save(&self) {
        if self.known.get().is_some() {
            let mut known = self.known();
            if std::mem::take(&mut known.has_news) {
                let holds = |path: &str, stamp| {
                    Path::new(path).metadata().is_ok_and(|now| Stamp::of(&now) == stamp)
                };
                known.files.retain(|path, (stamp, _)| holds(path, *stamp));
                let _ = write_json(&self.path, &*known);
            }
        }
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        let load = || Mutex::new(read_json(&self.path).ok().flatten().unwrap_or_default());
        self.known.get_or_init(load).lock().unwrap_or_else(PoisonError::into_inner)
    }
}
