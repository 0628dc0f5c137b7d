//! What to audit, and why that may be impossible.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use gfxforge_target::Target;

/// What to audit.
#[derive(Debug, Clone, Default)]
pub struct Request {
    /// One of Spack's folders or files, or any number of packages and folders of them.
    pub paths: Vec<PathBuf>,
    /// Where an environment's packages are installed, then any upstream trees.
    pub spack_roots: Vec<PathBuf>,
    /// The Spack whose tree an environment uses, if `spack_roots` is empty.
    pub own_spack: Option<PathBuf>,
    /// The devices that each member must serve, in place of those that it states.
    pub targets: Vec<Target>,
}

/// Takes a line that says what is being done.
pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);

/// Why not even the list of members could be had.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(crate) String);

impl Error {
    pub(crate) fn at(path: &Path, cause: impl Display) -> Self {
        Self(format!("cannot audit {}: {cause}", path.display()))
    }
}
