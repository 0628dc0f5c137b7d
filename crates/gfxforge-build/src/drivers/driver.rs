//! What a build system must provide.

use std::fmt::Debug;
use std::path::{Path, PathBuf};

use gfxforge_recipe::Resolved;
use gfxforge_store::{Key, Memo, Store};

use super::build::Build;
use super::environment::Environment;
use super::job::Job;
use crate::Result;
use crate::source::{Sources, Tree};

/// The folder of a prefix for programs that show what a library imports once it is used.
pub(crate) const PROBE_FOLDER: &str = ".gfxforge/consumers";

/// A build system, as it is registered.
pub(crate) struct BuildSystem {
    /// What `doctor` calls its tool, if it has one of its own, and how to find that.
    pub tool: Option<(&'static str, Survey)>,
    /// The starts of the names of the user's variables that tell its tool how to reach a registry.
    pub plumbing: &'static [&'static str],
    /// Adds the variables that its tool needs in any build, as one system may call another.
    pub add_variables: fn(&Job<'_>, &mut Environment),
    /// The driver for a recipe; `None` if that is for another system.
    pub driver: fn(&Memo<'_>, &Resolved) -> Result<Option<AnyDriver>>,
}

impl BuildSystem {
    /// One that has nothing but a driver.
    pub(super) const BARE: Self =
        Self { tool: None, plumbing: &[], add_variables: |_, _| {}, driver: |_, _| Ok(None) };
}

/// Gives a tool's path and version.
pub(crate) type Survey = fn(&Memo<'_>) -> Result<(PathBuf, String)>;
pub(crate) type AnyDriver = Box<dyn Driver>;

/// What a driver may use while a key is worked out.
#[derive(Clone, Copy)]
pub(crate) struct Planning<'a> {
    pub store: &'a Store,
    pub memo: &'a Memo<'a>,
    pub offline: bool,
}

/// What a build system installed.
pub(crate) struct Staged {
    /// The folder that is to become the prefix.
    pub folder: PathBuf,
    /// The recipe's defines that the build system never read.
    pub unused_defines: Vec<String>,
}

impl From<PathBuf> for Staged {
    fn from(folder: PathBuf) -> Self {
        Self { folder, unused_defines: Vec::new() }
    }
}

/// One recipe's build system, with its tools found. Two that print alike select the same files.
pub(crate) trait Driver: Debug + Send + Sync {
    /// The programs whose folders go on PATH.
    fn programs(&self) -> Vec<&Path>;

    /// Chooses among the files that are `listed` for a local source, which has the project in `project`.
    fn select(
        &self,
        _: Planning<'_>,
        _source: &Path,
        _project: &Path,
        listed: Vec<PathBuf>,
    ) -> Result<Tree> {
        Tree::of(listed)
    }

    /// Adds the inputs that only this system knows of.
    fn add_inputs(
        &mut self,
        planning: Planning<'_>,
        sources: &Sources,
        key: &mut Key,
    ) -> Result<()>;

    /// The folders that those inputs stand for, so that what a build reads there is no news.
    fn keyed_folders(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Adds its variables to those that every build gets. The recipe's come after.
    fn add_environment(&self, _: &Job<'_>, _: &mut Environment) -> Result<()> {
        Ok(())
    }

    /// Compiles, and installs into a folder under the private one.
    fn build(&self, build: &Build<'_>) -> Result<Staged>;

    /// Where the recipe's test command runs.
    fn test_folder(&self, build: &Build<'_>) -> PathBuf;
}
