//! Reading and writing whole files, with errors that name them.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Replaces a file in one step, so that an interruption leaves the old one.
pub(crate) fn write_file(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    // An unchanged file keeps its time, so that nothing is compiled again.
    if fs::read(path).is_ok_and(|old| old == content.as_ref()) {
        return Ok(());
    }
    fs::create_dir_all(path.parent().unwrap_or(Path::new("")))
        .and_then(|()| gfxforge_util::write_atomically(path, content.as_ref()))
        .with_context(|| format!("cannot write {}", path.display()))
}
