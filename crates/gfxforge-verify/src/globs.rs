//! Sets of names and globs, for symbols and for paths.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobSet};

use crate::Error;
use crate::names::{demangle, function_name, text, without_parameters};

#[derive(Default)]
pub(crate) struct Globs {
    set: GlobSet,
    /// Whether a pattern spells out template arguments or parameters.
    has_signature: bool,
}

impl Globs {
    /// `source` says where the patterns came from, for the error.
    pub(crate) fn new(patterns: &[String], source: &str) -> Result<Self, Error> {
        let glob = |text: &String| Glob::new(text.trim_start_matches("./").trim_end_matches('/'));
        let globs = patterns.iter().map(glob).collect::<Result<Vec<_>, _>>();
        Ok(Self {
            set: globs
                .and_then(GlobSet::new)
                .map_err(|error| Error::Usage(format!("{source}: {error}")))?,
            has_signature: patterns.iter().any(|pattern| pattern.contains(['<', '('])),
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.set.is_empty()
    }

    pub(crate) fn matches(&self, name: &[u8]) -> bool {
        !self.is_empty() && self.set.is_match(OsStr::from_bytes(name))
    }

    /// Whether a pattern matches a symbol, as it is or as C++ source spells it.
    pub(crate) fn matches_symbol(&self, name: &[u8]) -> bool {
        self.matches(name) || self.demangled(name).iter().any(|plain| self.set.is_match(plain))
    }

    /// The positions of the patterns that match a symbol.
    pub(crate) fn matching_symbol(&self, name: &[u8]) -> Vec<usize> {
        let mut found = self.set.matches(OsStr::from_bytes(name));
        found.extend(self.demangled(name).iter().flat_map(|plain| self.set.matches(plain)));
        found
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
        let has_matching_end = |path: &Path| {
            (0..path.iter().count())
                .any(|skip| self.set.is_match(path.iter().skip(skip).collect::<PathBuf>()))
                || self.set.is_match(Path::new("/").join(path))
        };
        !self.is_empty() && path.ancestors().any(has_matching_end)
    }
}
