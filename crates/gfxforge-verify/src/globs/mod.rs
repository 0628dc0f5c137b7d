//! Sets of names and globs, for symbols and for paths.

mod index;
mod pattern;

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub(crate) use index::GlobIndex;
pub use pattern::{Glob, GlobError};

use crate::Error;
use crate::names::{demangle, function_name, text, without_parameters};

#[derive(Default)]
pub(crate) struct Globs {
    index: GlobIndex,
    /// Whether a pattern spells out template arguments or parameters.
    has_signature: bool,
}

impl Globs {
    /// `source` says where the patterns came from, for the error.
    pub(crate) fn new(patterns: &[String], source: &str) -> Result<Self, Error> {
        let glob = |text: &String| Glob::new(text.trim_start_matches("./").trim_end_matches('/'));
        let globs = patterns.iter().map(glob).collect::<Result<Vec<_>, _>>();
        let globs = globs.map_err(|error| Error::Usage(format!("{source}: {error}")))?;
        Ok(Self {
            index: GlobIndex::new(globs.into_iter().zip(0..)),
            has_signature: patterns.iter().any(|pattern| pattern.contains(['<', '('])),
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.index.is_empty()
    }

    pub(crate) fn matches(&self, name: &[u8]) -> bool {
        !self.is_empty() && !self.index.matching([name].into_iter()).is_empty()
    }

    /// Whether a pattern matches a symbol, as it is or as C++ source spells it.
    pub(crate) fn matches_symbol(&self, name: &[u8]) -> bool {
        self.matches(name)
            || self.demangled(name).iter().any(|plain| self.matches(plain.as_bytes()))
    }

    /// The positions of the patterns that match a symbol.
    pub(crate) fn matching_symbol(&self, name: &[u8]) -> Vec<usize> {
        if self.is_empty() {
            return Vec::new();
        }
        self.index.matching(self.demangled(name).iter().map(String::as_bytes).chain([name]))
    }

    fn demangled(&self, name: &[u8]) -> Vec<String> {
        let Some(function) = (!self.is_empty()).then(|| function_name(name)).flatten() else {
            return Vec::new();
        };
        if !self.has_signature {
            return vec![function];
        }
        let name = text(name);
        [function, demangle(&name)].into_iter().chain(without_parameters(&name)).collect()
    }

    /// Whether a pattern matches any run of the path's components. One that begins with `/`
    /// matches from the top, as an image's user would write it.
    pub(crate) fn matches_path(&self, path: &Path) -> bool {
        let matches = |path: PathBuf| self.matches(path.as_os_str().as_bytes());
        let has_matching_end = |path: &Path| {
            (0..path.iter().count()).any(|skip| matches(path.iter().skip(skip).collect()))
                || matches(Path::new("/").join(path))
        };
        !self.is_empty() && path.ancestors().any(has_matching_end)
    }
}
