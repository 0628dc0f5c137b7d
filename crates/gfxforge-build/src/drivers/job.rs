//! What a build is handed.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gfxforge_concretize::Node;
use gfxforge_recipe::Resolved;
use gfxforge_store::Store;
use gfxforge_target::Target;
use jobserver::Client;

use crate::Phase;
use crate::process::Log;
use crate::secrets::Secrets;
use crate::source::Sources;
use crate::toolchain::Compilers;

/// What the plan has found and keyed for a package, whatever its build system.
#[derive(Debug)]
pub(crate) struct Equipment {
    pub compilers: Compilers,
    pub sources: Sources,
    /// The user's variables that the site file lets through.
    pub passed_env: Vec<(String, String)>,
    pub secrets: Secrets,
    /// The variable and the folder of each prerequisite.
    pub prerequisites: Vec<(String, PathBuf)>,
    /// The digest of each program outside the store that the recipe runs.
    pub generators: BTreeMap<PathBuf, String>,
}

/// A package that a build may use.
pub(crate) struct Neighbour<'a> {
    pub name: &'a str,
    pub prefix: &'a Path,
    pub is_external: bool,
}

/// One build of one package.
pub(crate) struct Job<'a> {
    pub node: &'a Node,
    pub recipe: &'a Resolved,
    pub equipment: &'a Equipment,
    pub prefix: &'a Path,
    /// Whether an earlier build lies there, which must not shape this one.
    pub replaces: bool,
    pub targets: Vec<Target>,
    /// The prefixes of what it links to or runs, nearest first.
    pub linked: Vec<&'a Path>,
    /// Its direct dependencies, and what those link to or run, nearest first.
    pub visible: Vec<Neighbour<'a>>,
    /// The prefixes among those by the names that the recipe may use, a virtual's too.
    pub prefixes: BTreeMap<&'a str, &'a Path>,
    pub store: &'a Store,
    pub offline: bool,
    /// The words to put before each compiler.
    pub launcher: Option<&'a [OsString]>,
    pub private: &'a Path,
    pub log: &'a Log<'a>,
    pub jobserver: &'a Client,
    pub enter: &'a dyn Fn(Phase),
}
