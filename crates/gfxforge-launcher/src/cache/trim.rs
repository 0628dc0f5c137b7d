//! Keeps the cache within its size limit.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::Serialize;
use walkdir::WalkDir;

use super::{Cache, Error};

/// A partly written file of this age belongs to a process that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(60 * 60);
/// Each machine that a cache visits leaves the digests of its tools behind.
const TOOL_UNUSED_AFTER: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// What was removed from the cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Trimmed {
    /// The number of passes and crates.
    pub entries: u64,
    /// Their size.
    pub bytes: u64,
}

struct StoredFile {
    path: PathBuf,
    bytes: u64,
    used: SystemTime,
    partial: bool,
}

impl StoredFile {
    fn is_older_than(&self, age: Duration) -> bool {
        self.used.elapsed().is_ok_and(|elapsed| elapsed > age)
    }
}

impl Cache {
    /// Removes what killed processes left behind and, if the cache is over its limit, the passes
    /// that were used longest ago.
    pub fn trim(&self) -> Result<Trimmed, Error> {
        self.trim_to(self.max_bytes()?)
    }

    /// Removes every pass and crate. The counters and the limit stay.
    pub fn clear(&self) -> Result<Trimmed, Error> {
        self.trim_to(0)
    }

    fn trim_to(&self, max_bytes: u64) -> Result<Trimmed, Error> {
        let mut trimmed = Trimmed::default();
        if !self.root.exists() {
            return Ok(trimmed);
        }
        let (partial, mut passes): (Vec<_>, Vec<_>) = self.entries().partition(|file| file.partial);
        let abandoned = partial.into_iter().filter(|file| file.is_older_than(ABANDONED_AFTER));
        let unused = self.files("tools").filter(|file| file.is_older_than(TOOL_UNUSED_AFTER));
        for file in abandoned.chain(unused) {
            remove(&file)?;
        }

        let mut bytes: u64 = passes.iter().map(|file| file.bytes).sum();
        if bytes > max_bytes {
            // Going a tenth further spares the next compiles from trimming again.
            let goal = max_bytes - max_bytes / 10;
            passes.sort_by(|a, b| (b.used, &b.path).cmp(&(a.used, &a.path)));
            while bytes > goal
                && let Some(oldest) = passes.pop()
            {
                bytes -= oldest.bytes;
                if remove(&oldest)? {
                    trimmed.entries += 1;
                    trimmed.bytes += oldest.bytes;
                }
            }
        }
        self.sweep_locks();
        self.record_size(bytes, trimmed.entries)?;
        Ok(trimmed)
    }

    /// The number of passes and crates, and their size.
    pub(super) fn measure(&self) -> (u64, u64) {
        let passes = self.entries().filter(|file| !file.partial);
        passes.fold((0, 0), |(entries, bytes), file| (entries + 1, bytes + file.bytes))
    }

    /// Each pass, and the folder of each crate.
    fn entries(&self) -> impl Iterator<Item = StoredFile> {
        let folders = WalkDir::new(self.crates_folder()).min_depth(2).max_depth(2);
        let crates = folders.into_iter().flatten().filter_map(|entry| {
            let metadata = entry.metadata().ok().filter(|metadata| metadata.is_dir())?;
            let files = entry.path().read_dir().ok()?.flatten().flat_map(|file| file.metadata());
            Some(StoredFile {
                partial: entry.file_name().as_encoded_bytes().starts_with(b"."),
                bytes: files.map(|file| file.len()).sum(),
                path: entry.into_path(),
                used: metadata.modified().ok()?,
            })
        });
        self.files("passes").chain(crates)
    }

    /// Files may vanish during the walk, as other processes trim too.
    fn files(&self, folder: &str) -> impl Iterator<Item = StoredFile> {
        WalkDir::new(self.root.join(folder)).into_iter().flatten().filter_map(|entry| {
            let metadata = entry.metadata().ok().filter(|metadata| metadata.is_file())?;
            Some(StoredFile {
                partial: entry
                    .file_name()
                    .as_encoded_bytes()
                    .starts_with(gfxforge_util::PARTIAL.as_bytes()),
                path: entry.into_path(),
                bytes: metadata.len(),
                used: metadata.modified().ok()?,
            })
        })
    }
}

/// Gives `false` if another process removed the file first.
fn remove(file: &StoredFile) -> Result<bool, Error> {
    let path = &file.path;
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Err(error) => Err(Error::at(path)(error)),
    }
}
