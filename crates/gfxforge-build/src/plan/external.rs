//! Packages that somebody else installed.

use std::fs;
use std::path::{Path, PathBuf};

use gfxforge_store::{Memo, digest_bytes};
use rayon::prelude::*;
use walkdir::WalkDir;

use super::Reading;
use crate::Result;
use crate::error::refuse;
use crate::paths::library_places;

/// What belongs to `name`: all of a prefix of its own, or what is named after it in a shared one.
/// Whatever else a build reads there is discovered.
pub(super) fn contents(name: &str, prefix: &Path) -> Result<Vec<PathBuf>> {
    if !prefix.is_dir() {
        refuse!("the external {name} is declared at {}, which is not a folder", prefix.display());
    }
    let is_system = ["/", "/usr", "/usr/local"].iter().any(|system| prefix == Path::new(system));
    let is_rocm = [".info/version", "bin/hipcc"].iter().any(|sign| prefix.join(sign).exists());
    if !is_system && !is_rocm {
        return Ok(vec![prefix.to_owned()]);
    }
    let libraries = library_places(prefix);
    let configs = libraries.clone().map(|folder| folder.join("cmake"));
    let folders =
        libraries.into_iter().chain(configs).chain(["bin", "include"].map(|f| prefix.join(f)));

    let is_named = |path: &PathBuf| {
        let file = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let stem = file.split('.').next().unwrap_or_default();
        [stem, stem.trim_start_matches("lib")].contains(&name.to_lowercase().as_str())
    };
    let entries =
        folders.filter(|folder| !folder.is_symlink()).flat_map(fs::read_dir).flatten().flatten();
    let mut parts: Vec<PathBuf> = entries.map(|entry| entry.path()).filter(is_named).collect();
    parts.sort();
    Ok(parts)
}

/// A digest of the names and content of those files, which are read again only after a change.
pub(super) fn fingerprint(
    memo: &Memo<'_>,
    contents: &[PathBuf],
    reading: &Reading,
    what: String,
) -> Result<String> {
    let entries = contents.iter().flat_map(|part| WalkDir::new(part).follow_links(true)).flatten();
    let mut files: Vec<PathBuf> =
        entries.map(|entry| entry.path().to_owned()).filter(|p| p.is_file()).collect();
    files.sort();
    let size = |file: &PathBuf| file.metadata().map_or(0, |metadata| metadata.len());
    let digests: Result<Vec<String>, _> =
        reading.during(what, files.iter().map(size).sum(), |count| {
            files.par_iter().map(|file| memo.digest(file).inspect(|_| count(size(file)))).collect()
        });
    Ok(digest_bytes(format!("{files:?} {:?}", digests?)))
}
