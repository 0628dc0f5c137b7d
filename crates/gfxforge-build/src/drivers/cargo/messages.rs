//! The part of Cargo's JSON that a build reads: `cargo metadata`, and the files that a compile made.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

#[derive(Deserialize)]
pub(super) struct Metadata {
    pub workspace_root: PathBuf,
    pub packages: Vec<Package>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Package {
    pub id: String,
    pub name: String,
    pub manifest_path: PathBuf,
    pub dependencies: Vec<Dependency>,
    pub features: BTreeMap<String, Vec<String>>,
    pub targets: Vec<Target>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Dependency {
    pub name: String,
    pub rename: Option<String>,
    pub path: Option<PathBuf>,
    /// `dev`, `build`, or none for an ordinary one.
    pub kind: Option<String>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Target {
    pub name: String,
    /// Of a library, its crate types.
    pub kind: Vec<String>,
    pub src_path: PathBuf,
    #[serde(default, rename = "required-features")]
    pub required_features: Vec<String>,
}

/// A `compiler-artifact` message, the only one with these keys.
#[derive(Deserialize)]
pub(super) struct Artifact {
    pub package_id: String,
    pub target: Target,
    pub filenames: Vec<PathBuf>,
    pub executable: Option<PathBuf>,
}

impl Target {
    pub(super) fn is(&self, kind: &str) -> bool {
        self.kind.iter().any(|each| each == kind)
    }

    pub(super) fn is_library(&self) -> bool {
        ["lib", "rlib", "cdylib", "dylib", "staticlib"].iter().any(|kind| self.is(kind))
    }
}
