//! The facts of files that several examinations share, so that each file is read once.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use super::discover::Entry;
use super::file::File;

/// Each binary stays mapped, and Linux allows a process 65,530 mappings.
const MAX_BINARIES: usize = 30_000;

#[derive(Clone, Default)]
pub(crate) struct Shelf(Option<Arc<Mutex<Stock>>>);

#[derive(Default)]
struct Stock {
    files: HashMap<(PathBuf, Reading), Option<File>>,
    binaries: usize,
}

/// Why a file is read, which decides what is learned of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Reading {
    /// It was met in a folder.
    Found,
    /// Something loads it.
    Loaded,
    /// Something loads it, and only its symbols matter.
    Linked,
}

impl Shelf {
    /// The default one keeps nothing.
    pub(crate) fn that_keeps() -> Self {
        Self(Some(Arc::default()))
    }

    pub(super) fn get(
        &self,
        entry: &Entry,
        reading: Reading,
        read: impl FnOnce() -> Option<File>,
    ) -> Option<File> {
        let Some(stock) = &self.0 else { return read() };
        let stock = || stock.lock().unwrap_or_else(PoisonError::into_inner);
        let key = |reading| (entry.path.clone(), reading);
        let known = {
            let files = &stock().files;
            // What a folder's reading gave is all that there is to know of a binary.
            let whole = files
                .get(&key(Reading::Found))
                .filter(|file| file.is_some() && reading != Reading::Linked);
            whole.or_else(|| files.get(&key(reading))).cloned()
        };
        if let Some(known) = known {
            return known.map(|file| File { entry: entry.clone(), ..file });
        }
        let file = read();
        let mut stock = stock();
        // A split library's code lies in other files, which another install may lack.
        if file.as_ref().is_none_or(|file| !file.is_split && stock.binaries < MAX_BINARIES) {
            stock.binaries += usize::from(file.is_some());
            stock.files.insert(key(reading), file.clone());
        }
        file
    }
}
