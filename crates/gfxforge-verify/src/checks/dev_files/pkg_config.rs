//! The folders and libraries that a `.pc` file hands to a compiler.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::place::{expand, find, normal, read};
use crate::checks::loader::prefix_folders;
use crate::install::{Layout, is_platform_library};

pub(super) fn absent(layout: &Layout, file: &Path) -> Vec<String> {
    let (Some(text), Some(folder)) = (read(file), file.parent()) else { return Vec::new() };
    let mut variables = BTreeMap::from([("pcfiledir", folder.to_string_lossy().into_owned())]);
    let mut flags = Vec::new();
    for line in text.lines().filter_map(|line| line.split('#').next()) {
        let Some(at) = line.find(['=', ':']) else { continue };
        let (key, value) = (line[..at].trim(), line[at + 1..].trim());
        let expanded = |text: &str| expand(text, |name| variables.get(name));
        if line[at..].starts_with('=') {
            variables.extend(expanded(value.trim_matches('"')).map(|value| (key, value)));
        } else if ["libs", "cflags"].contains(&&*key.to_lowercase()) {
            let words = shlex::split(value).unwrap_or_default();
            flags.extend(words.iter().filter_map(|word| expanded(word)));
        }
    }
    // A staged or moved install is not at its prefix, which is some folder above this file.
    let prefix = variables.get("prefix").map(|prefix| normal(prefix)).unwrap_or_default();
    let places = |path: &str| -> Vec<PathBuf> {
        let path = normal(path);
        let below = path.strip_prefix(&prefix).ok().filter(|_| prefix.is_absolute());
        let above = folder.ancestors().skip(2).take(2);
        let moved = above.filter_map(|top| layout.resolve(top, below?).ok());
        find(layout, &path).into_iter().chain(moved).collect()
    };
    let with = |flag| flags.iter().filter_map(move |word| word.strip_prefix(flag));
    let mut folders: Vec<PathBuf> = with("-L").flat_map(places).collect();
    folders.extend(folder.parent().map(Path::to_owned));
    folders.extend(prefix_folders(layout, layout.system(), None));
    let is_there = |name: &str| {
        let names = ["so", "a"].map(|extension| format!("lib{name}.{extension}"));
        is_platform_library(&names[0])
            || name.starts_with(':')
            || name.starts_with("gcc")
            || folders.iter().any(|at| names.iter().any(|name| layout.resolve(at, name).is_ok()))
    };
    let libraries = with("-l").filter(|name| !name.is_empty() && !is_there(name));
    let paths = with("-I").chain(flags.iter().map(String::as_str));
    let paths = paths.filter(|path| path.starts_with('/') && places(path).is_empty());
    let paths = paths.map(|path| layout.name(&normal(path)));
    libraries.map(|name| format!("lib{name}.so")).chain(paths).collect()
}
