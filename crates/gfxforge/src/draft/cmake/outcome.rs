//! What one reading of a project, with one setting of its options, has found.

use std::collections::{BTreeMap, BTreeSet};

use super::variables::{UNKNOWN, is_known};
use crate::draft::sources::Code;

/// Something that may hold for some settings only.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fact {
    HasOption(String),
    LooksFor(String),
    /// FetchContent is asked for this.
    Fetches(String),
    /// The CMake code speaks of HIP.
    Hip,
    /// A source that is compiled does.
    HipSource,
    Cuda,
}

/// An `option()`, or a cache entry with a list of values.
#[derive(Clone)]
pub(super) struct Knob {
    pub name: String,
    pub description: String,
    pub default: String,
    /// Empty for a switch, which is `ON` or `OFF`.
    pub values: Vec<String>,
}

#[derive(Clone, Default)]
pub(super) struct Target {
    pub is_compiled: bool,
    pub is_program: bool,
    pub code: Code,
}

#[derive(Clone, Default)]
pub(super) struct Outcome {
    pub name: Option<String>,
    pub version: Option<String>,
    pub about: Vec<(&'static str, String)>,
    pub facts: BTreeSet<Fact>,
    pub knobs: Vec<Knob>,
    /// The options whose defaults could not be worked out.
    pub unknown_defaults: BTreeSet<String>,
    /// The cache entries whose values were used.
    pub used: BTreeSet<String>,
    pub targets: BTreeMap<String, Target>,
    /// Each word of each command that installs.
    pub installed: BTreeSet<String>,
    pub has_hip_language: bool,
    /// Whether CMake hands the GPU targets to the compiler.
    pub passes_targets: bool,
    pub target_variable: Option<String>,
    /// The first fatal error that is certain.
    pub stop: Option<String>,
    /// A file beside the source that the project reads.
    pub outside_file: Option<String>,
    /// Whether some folder or source has a name that could not be worked out.
    pub has_gaps: bool,
    pub is_cut_short: bool,
}

impl Outcome {
    fn is_installed(&self, name: &str) -> bool {
        self.installed.is_empty()
            || self.installed.contains(name)
            || !is_known(name)
            || self.installed.contains(UNKNOWN)
    }

    pub(super) fn installs_code(&self) -> bool {
        self.targets.iter().any(|(name, target)| target.is_compiled && self.is_installed(name))
    }

    /// A library counts even if it is not installed, as it may go into one that is.
    pub(super) fn has_kernels(&self) -> bool {
        let mut with_kernels = self.targets.iter().filter(|(_, target)| target.code.has_kernels);
        with_kernels.any(|(name, target)| !target.is_program || self.is_installed(name))
    }
}
