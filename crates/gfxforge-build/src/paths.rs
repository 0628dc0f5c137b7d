//! Where programs and libraries are looked for.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub(crate) const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// The folders with which `prefixes` extend each of the usual search paths.
pub fn search_paths(prefixes: &[&Path]) -> [(&'static str, Vec<PathBuf>); 6] {
    let prefixes: Vec<&Path> =
        prefixes.iter().copied().filter(|prefix| !is_system(prefix)).collect();
    let existing = |parts: &[&str]| -> Vec<PathBuf> {
        let folders = prefixes.iter().flat_map(|prefix| parts.iter().map(|part| prefix.join(part)));
        folders.filter(|folder| folder.is_dir()).collect()
    };
    [
        ("PATH", existing(&["bin"])),
        ("LD_LIBRARY_PATH", library_folders(&prefixes)),
        ("LIBRARY_PATH", library_folders(&prefixes)),
        ("PKG_CONFIG_PATH", existing(&["lib/pkgconfig", "lib64/pkgconfig", "share/pkgconfig"])),
        ("CMAKE_PREFIX_PATH", prefixes.iter().map(|prefix| prefix.to_path_buf()).collect()),
        ("PYTHONPATH", prefixes.iter().flat_map(|prefix| python_folders(prefix)).collect()),
    ]
}

/// Where a prefix keeps its Python modules.
pub(crate) fn python_folders(prefix: &Path) -> Vec<PathBuf> {
    let entries = prefix.join("lib").read_dir().into_iter().flatten().flatten();
    let named =
        entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"python3"));
    let mut folders: Vec<PathBuf> = named.map(|entry| entry.path().join("site-packages")).collect();
    // A whole Python finds its own modules, and they would do another one harm.
    folders.retain(|folder| folder.is_dir() && !prefix.join("bin/python3").exists());
    folders.sort();
    folders
}

pub(crate) fn library_folders(prefixes: &[&Path]) -> Vec<PathBuf> {
    let prefixes = prefixes.iter().filter(|prefix| !is_system(prefix));
    prefixes.flat_map(|prefix| library_places(prefix)).filter(|folder| folder.is_dir()).collect()
}

/// Where a prefix may keep its libraries.
pub(crate) fn library_places(prefix: &Path) -> [PathBuf; 3] {
    ["lib", "lib64", &format!("lib/{}-linux-gnu", env::consts::ARCH)].map(|part| prefix.join(part))
}

/// Naming these would put the system's files ahead of a dependency's.
pub(crate) fn is_system(prefix: &Path) -> bool {
    prefix == Path::new("/usr") || prefix == Path::new("/")
}

/// Where a program that no dependency supplies is found: as a build would, or else as the user would.
pub(crate) fn find_outside(name: &str) -> Option<PathBuf> {
    let is_relative_path = name.contains('/') && !name.starts_with('/');
    let found = which::which_in(name, Some(SYSTEM_PATH), "/").or_else(|_| which::which(name));
    found.ok().filter(|_| !is_relative_path)
}

pub(crate) fn joined(folders: impl IntoIterator<Item = impl AsRef<Path>>) -> OsString {
    let folders: Vec<OsString> = folders.into_iter().map(|folder| folder.as_ref().into()).collect();
    folders.join(":".as_ref())
}
