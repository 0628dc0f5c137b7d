//! The caches of a `gfxforge cc` that another build system started.

use std::path::{Path, PathBuf};

use anyhow::Result;
use gfxforge_launcher::Shared;
use gfxforge_recipe::Site;
use gfxforge_store::{Cache, Caches, Passes};

use super::options::CacheOptions;

#[derive(Debug)]
pub(crate) struct Direct {
    caches: Caches,
    local: gfxforge_launcher::Cache,
    /// Where compiles tell one another of a server that is slow or down.
    notes: PathBuf,
    /// A variable that is set for all of a shell must not publish every project that is built in it.
    publishes: bool,
}

impl Direct {
    pub(crate) fn open(options: &CacheOptions, store: &Path) -> Result<Self> {
        let local = gfxforge_launcher::Cache::in_store(store);
        let (notes, publishes) = (local.root().join("servers"), options.sign_key().is_some());
        let mut caches = options.open(&Site::default())?;
        // A site file, which is not read here, may hold a folder to its keys, and its builds use
        // this store's passes. A remote cache stays, to say that it needs a key.
        if !publishes && options.trust_keys().is_empty() {
            caches.all.retain(Cache::is_remote);
        }
        Ok(Self { caches, local, notes, publishes })
    }

    fn passes(&self) -> Option<Passes<'_>> {
        Passes::new(&self.caches, Some(&self.notes)).ok()
    }
}

impl Shared for Direct {
    fn fetch(&self, key: &str) -> Option<Vec<u8>> {
        self.passes()?.fetch(key)
    }

    fn offer(&self, key: &str) {
        if self.publishes
            && let Some((passes, pass)) = self.passes().zip(self.local.export(key))
        {
            passes.offer(key, &pass, true);
        }
    }
}
