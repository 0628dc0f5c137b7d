//! The `cc` folder of a store.
//!
//! ```text
//! passes/ab/cdef…   one pass, named by its key and checked on every read
//! tools/abcdef…     a tool's digest or answer, named by its files' metadata on this machine
//! rust/KEY/ENTRY/   the files of one Rust crate, which a Cargo build stored under the lock beside them
//! locks/abcdef…     held while a pass is being compiled
//! servers/abcdef…   the time that a slow remote cache has cost of late
//! stats.json        the counters, and an estimate of the size
//! settings.json     the size limit
//! ```
//!
//! Nothing indexes the passes, so folders can be merged by copying one over the other, and any
//! file can be deleted at any time.

mod entry;
mod ledger;
mod lock;
mod shared;
mod size;
mod stats;
mod trim;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use gfxforge_scan::digest::Digest;

pub(crate) use entry::Entry;
pub use shared::Shared;
pub use size::Size;
pub use stats::{Counters, PassCounts, Stats};
pub use trim::Trimmed;

/// Why the cache could not be looked at or changed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be read or written.
    #[error("cannot use the compile cache at {}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
    /// A later gfxforge wrote the file.
    #[error("{} has format {format}, which needs a newer gfxforge", path.display())]
    NewerFormat {
        /// The file.
        path: PathBuf,
        /// Its format.
        format: u64,
    },
}

impl Error {
    fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }
}

/// The compile cache of one store.
#[derive(Debug)]
pub struct Cache {
    root: PathBuf,
    /// Bytes stored that the ledger has not been told of.
    unrecorded: AtomicU64,
    shared: Option<Box<dyn Shared>>,
}

pub(crate) enum Lookup {
    Found(Entry),
    Missing,
    /// The entry was unusable, and has been removed.
    Damaged,
}

impl Cache {
    /// The cache of the store at `store`. Nothing is created until something is written.
    pub fn in_store(store: &Path) -> Self {
        Self { root: store.join("cc"), unrecorded: AtomicU64::new(0), shared: None }
    }

    /// The cache's folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder for compiled Rust crates. They count towards the limit, and go as passes do.
    pub fn crates_folder(&self) -> PathBuf {
        self.root.join("rust")
    }

    /// Counts a crate that was reused, or one that was compiled and added this many bytes.
    pub fn record_crate(&self, stored: Option<u64>) {
        self.unrecorded.fetch_add(stored.unwrap_or(0), Ordering::Relaxed);
        let crates =
            PassCounts { reused: stored.is_none().into(), compiled: stored.is_some().into() };
        self.record(&Counters { crates, ..Counters::default() });
    }

    fn pass_path(&self, key: &Digest) -> PathBuf {
        self.root.join("passes").join(hex::encode(&key[..1])).join(hex::encode(&key[1..]))
    }

    fn tool_path(&self, stamp: &Digest) -> PathBuf {
        self.root.join("tools").join(hex::encode(stamp))
    }

    pub(crate) fn load(&self, key: &Digest) -> Lookup {
        load(&self.pass_path(key), key)
    }

    pub(crate) fn store(&self, key: &Digest, entry: &Entry) -> io::Result<()> {
        let bytes = entry.encode(key)?;
        write_with_folders(&self.pass_path(key), &bytes)?;
        self.unrecorded.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        self.offer(key);
        Ok(())
    }

    pub(crate) fn tool_digest(&self, stamp: &Digest) -> Option<Digest> {
        self.tool_answer(stamp)?.try_into().ok()
    }

    pub(crate) fn tool_answer(&self, stamp: &Digest) -> Option<Vec<u8>> {
        let Lookup::Found(entry) = load(&self.tool_path(stamp), stamp) else { return None };
        Some(entry.object)
    }

    pub(crate) fn save_tool_digest(&self, stamp: &Digest, digest: &Digest) {
        self.save_tool_answer(stamp, digest.to_vec());
    }

    pub(crate) fn save_tool_answer(&self, stamp: &Digest, answer: Vec<u8>) {
        let entry = Entry { object: answer, diagnostics: Vec::new() };
        // Failing costs only the time to work it out again.
        let _ = entry
            .encode(stamp)
            .and_then(|bytes| write_with_folders(&self.tool_path(stamp), &bytes));
    }
}

fn load(path: &Path, key: &Digest) -> Lookup {
    let Ok(bytes) = fs::read(path) else { return Lookup::Missing };
    let Some(entry) = Entry::decode(&bytes, key) else {
        let _ = fs::remove_file(path);
        return Lookup::Damaged;
    };
    // Trimming goes by this time. A cache that is read-only is not trimmed either.
    let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
    Lookup::Found(entry)
}

fn write_with_folders(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    gfxforge_util::write_atomically(path, bytes)
}
