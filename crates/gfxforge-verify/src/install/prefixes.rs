//! A tarball often holds a prefix in one top folder, such as `blas-6.4/lib/libblas.so.1`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::names::file_name;

/// The names of folders in a prefix or in `/`, which therefore are no prefix themselves.
const STANDARD: [&str; 14] = [
    "bin", "etc", "home", "include", "lib", "lib32", "lib64", "libexec", "local", "opt", "sbin",
    "share", "usr", "var",
];

/// The one folder that a folder holds, if it holds nothing else.
pub(crate) fn sole_folder(top: &Path) -> Option<PathBuf> {
    let entries: Vec<_> = fs::read_dir(top).ok()?.flatten().take(2).collect();
    let [only] = &entries[..] else { return None };
    only.file_type().ok()?.is_dir().then(|| only.path())
}

/// The name of an unpacked archive's sole folder, if that holds a library or a standard folder.
pub(super) fn top_folder(unpacked: &Path) -> Option<PathBuf> {
    let top = sole_folder(unpacked).filter(|top| !STANDARD.contains(&&*file_name(top)))?;
    let mut names = fs::read_dir(&top).ok()?.flatten().map(|entry| file_name(&entry.path()));
    let is_prefix = names.any(|name| STANDARD.contains(&&*name) || is_library_name(&name));
    top.file_name().filter(|_| is_prefix).map(PathBuf::from)
}

pub(super) fn is_library_name(name: &str) -> bool {
    name.starts_with("lib") && name.contains(".so")
}

/// Whether libraries are looked for in a folder, given by its path in a prefix.
pub(super) fn is_library_folder(folder: &Path) -> bool {
    let folder = folder.strip_prefix("usr").unwrap_or(folder).to_string_lossy();
    let is_multiarch = |name: &str| name.ends_with("-linux-gnu") && !name.contains('/');
    ["", "lib", "lib64"].contains(&&*folder)
        || folder.strip_prefix("lib/").is_some_and(is_multiarch)
}
