//! Passes that other machines compiled, and ours for them.

use std::fmt::Debug;
use std::fs;
use std::sync::atomic::Ordering;

use gfxforge_scan::digest::Digest;

use super::{Cache, Entry, write_with_folders};

/// The way to caches beyond this store. Keys are in hexadecimal, and passes as they are stored.
pub trait Shared: Debug + Send + Sync {
    /// The pass with this key, if one that is trusted can be had soon.
    fn fetch(&self, key: &str) -> Option<Vec<u8>>;
    /// Tells of a pass that was compiled here, and is now in the store.
    fn offer(&self, key: &str);
}

impl Cache {
    /// Asks `shared` before compiling a pass, and offers it those that are compiled.
    pub fn sharing(self, shared: Option<Box<dyn Shared>>) -> Self {
        Self { shared, ..self }
    }

    /// The keys of all passes, in hexadecimal.
    pub fn keys(&self) -> Vec<String> {
        let files =
            walkdir::WalkDir::new(self.root.join("passes")).min_depth(2).sort_by_file_name();
        let key = |file: walkdir::DirEntry| {
            let folder = file.path().parent()?.file_name()?.to_str()?;
            Some(format!("{folder}{}", file.file_name().to_str()?))
                .filter(|key| parse(key).is_some())
        };
        files.into_iter().flatten().filter_map(key).collect()
    }

    /// A pass as it is stored, if it is there and sound.
    pub fn export(&self, key: &str) -> Option<Vec<u8>> {
        let key = parse(key)?;
        fs::read(self.pass_path(&key)).ok().filter(|bytes| Entry::decode(bytes, &key).is_some())
    }

    /// Copies the first of `keys` that another machine has into this cache.
    pub(crate) fn fetch<'a>(&self, keys: impl IntoIterator<Item = &'a Digest>) -> bool {
        let Some(shared) = &self.shared else { return false };
        let found = keys.into_iter().find_map(|key| Some((key, shared.fetch(&hex::encode(key))?)));
        found.is_some_and(|(key, bytes)| {
            self.unrecorded.fetch_add(bytes.len() as u64, Ordering::Relaxed);
            write_with_folders(&self.pass_path(key), &bytes).is_ok()
        })
    }

    pub(super) fn offer(&self, key: &Digest) {
        self.shared.iter().for_each(|shared| shared.offer(&hex::encode(key)));
    }
}

fn parse(key: &str) -> Option<Digest> {
    hex::decode(key).ok()?.try_into().ok()
}
