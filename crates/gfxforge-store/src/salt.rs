//! Digests of secrets, which nobody can match by trying values.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::OnceLock;

use crate::{At, Result, digest_bytes, user_cache};

/// A random text that never goes into a record or a cache.
#[derive(Default)]
pub(crate) struct Salt(OnceLock<String>);

impl Salt {
    /// The digest of `secret`. A user with no cache folder keeps the salt in `store`.
    pub(crate) fn digest(&self, secret: &str, store: &Path) -> Result<String> {
        if self.0.get().is_none() {
            let given = std::env::var("GFXFORGE_SALT").ok().filter(|salt| !salt.is_empty());
            let found = given.or_else(|| read_or_make(&user_cache()?).ok());
            let salt = found.map_or_else(|| read_or_make(store), Ok);
            let _ = self.0.set(digest_bytes(salt.at("keep a salt in", store)?));
        }
        let salt = self.0.get().map_or("", String::as_str);
        Ok(digest_bytes(format!("{salt}{}", digest_bytes(secret))))
    }
}

impl std::fmt::Debug for Salt {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Salt")
    }
}

fn read_or_make(folder: &Path) -> io::Result<String> {
    let path = folder.join("salt");
    if !path.exists() {
        let mut random = [0; 32];
        File::open("/dev/urandom")?.read_exact(&mut random)?;
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(hex::encode(random).as_bytes())?;
        file.as_file().sync_data()?;
        // If another process was quicker, its salt stands.
        let _ = file.persist_noclobber(&path);
    }
    fs::read_to_string(path)
}
