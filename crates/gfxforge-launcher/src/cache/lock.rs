//! Lets one process compile a pass while the others that need it wait.
//!
//! These locks only save work: entries are written atomically, so going without one, as in a
//! read-only store, is safe. The kernel releases the lock of a process that is killed.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use gfxforge_scan::digest::Digest;

use super::Cache;

/// Releases the lock when dropped.
pub(crate) struct Lock(Option<(PathBuf, File)>);

impl Drop for Lock {
    fn drop(&mut self) {
        if let Some((path, _)) = &self.0 {
            let _ = fs::remove_file(path);
        }
    }
}

impl Cache {
    /// Waits for the lock on `key`.
    pub(crate) fn lock(&self, key: &Digest) -> Lock {
        acquire(&self.lock_path(key), |file| file.lock().map_err(TryLockError::Error))
            .unwrap_or(Lock(None))
    }

    /// Gives `None` while another process holds the lock on `key`.
    pub(crate) fn try_lock(&self, key: &Digest) -> Option<Lock> {
        match acquire(&self.lock_path(key), File::try_lock) {
            Ok(lock) => Some(lock),
            Err(TryLockError::WouldBlock) => None,
            Err(TryLockError::Error(_)) => Some(Lock(None)),
        }
    }

    fn lock_path(&self, key: &Digest) -> PathBuf {
        self.root.join("locks").join(hex::encode(key))
    }

    /// Removes the lock files that nobody holds, and the folders of crates that had nothing else.
    pub(super) fn sweep_locks(&self) {
        for entry in fs::read_dir(self.root.join("locks")).into_iter().flatten().flatten() {
            drop(acquire(&entry.path(), File::try_lock));
        }
        for key in fs::read_dir(self.crates_folder()).into_iter().flatten().flatten() {
            drop(acquire(&key.path().join("lock"), File::try_lock));
            let _ = fs::remove_dir(key.path());
        }
    }
}

fn acquire(
    path: &Path,
    lock: impl Fn(&File) -> Result<(), TryLockError>,
) -> Result<Lock, TryLockError> {
    loop {
        let file = open(path).map_err(TryLockError::Error)?;
        lock(&file)?;
        // The last holder removes the file, and a lock on a removed file keeps nobody out.
        let locked = file.metadata().map_err(TryLockError::Error)?.ino();
        if path.metadata().is_ok_and(|current| current.ino() == locked) {
            return Ok(Lock(Some((path.to_owned(), file))));
        }
    }
}

/// Opens a file to lock it, creating it and its folder if need be.
pub(super) fn open(path: &Path) -> io::Result<File> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}
