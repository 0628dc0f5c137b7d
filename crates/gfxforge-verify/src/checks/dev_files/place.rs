//! Paths as such files spell them, in an install that may be staged or split into packages.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::install::Layout;
use crate::names::text;

/// Real ones are a few kilobytes long.
const MAX_BYTES: u64 = 4 << 20;
/// `PATH_MAX`. It keeps variables that repeat each other from growing without end.
const MAX_VALUE: usize = 4096;

pub(super) fn read(path: &Path) -> Option<String> {
    fs::metadata(path).ok().filter(|file| file.is_file() && file.len() <= MAX_BYTES)?;
    Some(text(&fs::read(path).ok()?).trim_start_matches('\u{feff}').to_owned())
}

/// The real path of what an absolute path names: in the install, or where the install will be.
pub(super) fn find(layout: &Layout, path: &Path) -> Option<PathBuf> {
    let installed = layout.tree_of(path).and_then(|tree| path.strip_prefix(&tree.path).ok());
    let places = [Some(path.to_owned()), installed.map(|inside| Path::new("/").join(inside))];
    places.iter().flatten().find_map(|path| layout.anchor(path).into_iter().next())
}

/// The path with no `.` and `..`, as CMake makes it.
pub(super) fn normal(path: &str) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in Path::new(path).components() {
        match component {
            Component::ParentDir => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
}

/// The text with each `${NAME}` replaced. `None` if one has no known value.
pub(super) fn expand<'a>(text: &str, value: impl Fn(&str) -> Option<&'a String>) -> Option<String> {
    let mut parts = text.split("${");
    let mut expanded = parts.next()?.to_owned();
    for part in parts {
        let (name, rest) = part.split_once('}')?;
        expanded.extend([value(name)?.as_str(), rest]);
        if expanded.len() > MAX_VALUE {
            return None;
        }
    }
    Some(expanded)
}
