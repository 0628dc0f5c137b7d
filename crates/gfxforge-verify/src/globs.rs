//! Sets of names and globs, for symbols and for paths.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobSet, GlobSetBuilder};

use crate::Error;

#[derive(Default)]
pub(crate) struct Globs(GlobSet);

impl Globs {
    /// `source` says where the patterns came from, for the error.
    pub(crate) fn new(patterns: &[String], source: &str) -> Result<Self, Error> {
        let invalid = |error: globset::Error| Error::Usage(format!("{source}: {error}"));
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            set.add(
                Glob::new(pattern.trim_start_matches("./").trim_end_matches('/'))
                    .map_err(invalid)?,
            );
        }
        set.build().map(Self).map_err(invalid)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn matches(&self, name: &[u8]) -> bool {
        !self.is_empty() && self.0.is_match(OsStr::from_bytes(name))
    }

    /// The positions of the patterns that match.
    pub(crate) fn matching(&self, name: &[u8]) -> Vec<usize> {
        self.0.matches(OsStr::from_bytes(name))
    }

    /// Whether a pattern matches any run of the path's components.
    pub(crate) fn matches_path(&self, path: &Path) -> bool {
        let has_matching_end = |path: &Path| {
            (0..path.iter().count())
                .any(|skip| self.0.is_match(path.iter().skip(skip).collect::<PathBuf>()))
        };
        !self.is_empty() && path.ancestors().any(has_matching_end)
    }
}
