//! What a run tells its caller, as it goes and at the end.

use std::path::PathBuf;
use std::time::Duration;

use gfxforge_recipe::Resolved;

use crate::{Package, Phase};

/// Receives progress, from any thread.
pub trait Observer: Sync {
    /// How many packages the run has.
    fn planned(&self, packages: usize);
    /// Something happened to one of them.
    fn event(&self, package: Package<'_>, event: Event<'_>);
}

/// A step in a package's life.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// It entered a phase.
    Entered(Phase),
    /// Something is amiss that does not stop it.
    Warning(&'a str),
    /// It is done with.
    Finished(&'a Outcome),
}

/// A phase, timed from the start of the run.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    /// Which one.
    pub phase: Phase,
    /// When it began.
    pub start: Duration,
    /// When it ended.
    pub end: Duration,
}

/// How a package ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Status {
    /// Built in this run.
    Built,
    /// It was in the store, or is an external.
    Reused,
    /// Taken from the binary cache.
    Fetched,
    /// Not built, for this reason.
    Failed(String),
    /// Not tried, as a dependency is missing.
    #[default]
    Skipped,
}

impl Status {
    /// Whether the package is there now.
    pub fn has_prefix(&self) -> bool {
        matches!(self, Self::Built | Self::Reused | Self::Fetched)
    }
}

/// How a recipe's test command ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TestOutcome {
    /// It succeeded, through these wrappers if the machine lacks the GPU.
    Passed(Option<String>),
    /// Its host code would run on the GPU, which this sums up. No result was computed.
    Rehearsed(String),
    /// Its rehearsal could not tell, for this reason.
    Unchecked(String),
    /// It failed, with this output.
    Failed(String),
    /// It was not run, for this reason.
    Skipped(String),
}

/// A define of the recipe that the build system never read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnusedDefine {
    /// Its name.
    pub name: String,
    /// The variants that therefore changed nothing.
    pub variants: Vec<String>,
}

impl UnusedDefine {
    pub(crate) fn list(names: &[String], recipe: &Resolved) -> Vec<Self> {
        let idle = recipe.variants_of_defines.iter();
        let idle = idle.filter(|(_, defines)| defines.iter().all(|each| names.contains(each)));
        let describe = |name: &String| {
            let own = idle.clone().filter(|(_, defines)| defines.contains(name));
            Self { name: name.clone(), variants: own.map(|(variant, _)| variant.clone()).collect() }
        };
        names.iter().map(describe).collect()
    }
}

/// All that happened to a package.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// How it ended.
    pub status: Status,
    /// If tests were asked for, and the recipe has one.
    pub test: Option<TestOutcome>,
    /// What its build ignored, in this run or when it was built.
    pub unused_defines: Vec<UnusedDefine>,
    /// Its log, if this run wrote one.
    pub log: Option<PathBuf>,
    /// Where its time went.
    pub spans: Vec<Span>,
}

impl Outcome {
    /// If `package` failed to build: why, and where its log is.
    pub fn failure(&self, package: Package<'_>) -> Option<String> {
        let Status::Failed(reason) = &self.status else { return None };
        let log = self.log.as_ref().map(|log| format!("\n  log: {}", log.display()));
        Some(format!("cannot build {}: {reason}{}", package.node().name, log.unwrap_or_default()))
    }

    /// The time of all its phases.
    pub fn seconds(&self) -> f64 {
        self.spans.iter().map(|span| span.end - span.start).sum::<Duration>().as_secs_f64()
    }
}
