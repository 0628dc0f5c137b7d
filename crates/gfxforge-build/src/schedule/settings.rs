//! The options of a run.

use std::ffi::OsString;
use std::time::Duration;

use gfxforge_recipe::TestWrapper;
use gfxforge_store::{Caches, Store};

use crate::Supervisor;

/// How to build.
#[derive(Debug)]
pub struct Settings<'a> {
    /// Where prefixes go.
    pub store: &'a Store,
    /// Where prefixes are looked for before they are built, and put afterwards.
    pub caches: &'a Caches,
    /// Owns every program that is started.
    pub supervisor: &'a Supervisor,
    /// How many compilers may run at once.
    pub jobs: usize,
    /// The bytes that they may need together, by their recipes' account.
    pub memory: u64,
    /// Use only the sources that were fetched before.
    pub offline: bool,
    /// Run each recipe's test command.
    pub test: bool,
    /// What runs the tests that need a GPU which the machine lacks.
    pub test_wrapper: Option<&'a TestWrapper>,
    /// The words that start `gfxforge rehearse`.
    pub rehearser: Vec<String>,
    /// Leave each build's private folder in the store.
    pub keep_work: bool,
    /// How long one command may take.
    pub timeout: Option<Duration>,
    /// Reuse a build that could not be watched, on its key alone.
    pub trust_unwatched: bool,
    /// The words to put before each compiler.
    pub launcher: Option<Vec<OsString>>,
    /// One more word for the launcher, with which it shares passes through the caches.
    pub relay: Option<OsString>,
}
