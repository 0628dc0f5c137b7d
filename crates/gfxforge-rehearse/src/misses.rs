//! What one process looked for and did not find. A miss need not be a fault: Tensile tries several
//! names for each file, and asks each of its modules in turn for a kernel.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use gfxforge_verify::Finding;

/// What any of several tries would have given.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sought {
    Symbol(String),
    /// The root index of a Tensile library, under any of its names.
    Index,
    /// A file of this name in any folder, for any mode, compressed or not.
    File(String),
}

impl Sought {
    pub(crate) fn file(path: &Path) -> Self {
        let mut name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        for variation in ["-xnack-", "-xnack+", "-sramecc-", "-sramecc+", ".zlib"] {
            name = name.replace(variation, "");
        }
        let stem = name.strip_suffix(".dat").or(name.strip_suffix(".yaml"));
        let rest = stem.and_then(|stem| stem.strip_prefix("TensileLibrary"));
        let is_root = |rest: &str| {
            let rest = rest.trim_start_matches("_lazy");
            rest.is_empty() || rest.strip_prefix('_').is_some_and(|gpu| !gpu.contains('_'))
        };
        if rest.is_some_and(is_root) { Self::Index } else { Self::File(name) }
    }
}

#[derive(Default)]
pub(crate) struct Misses {
    /// The findings of the first try, and how many launches the process had made at the last.
    missed: BTreeMap<Sought, (Vec<Finding>, u64)>,
    found: BTreeSet<Sought>,
    launches: u64,
}

impl Misses {
    pub(crate) fn miss(&mut self, sought: Sought, findings: Vec<Finding>) {
        if !self.found.contains(&sought) {
            self.missed.entry(sought).or_insert((findings, 0)).1 = self.launches;
        }
    }

    pub(crate) fn find(&mut self, sought: Sought) {
        self.missed.remove(&sought);
        self.found.insert(sought);
    }

    pub(crate) fn note_launch(&mut self) {
        self.launches += 1;
    }

    /// What was never found, and whether the process went on to launch a kernel without it.
    pub(crate) fn remaining(self) -> impl Iterator<Item = (Finding, bool)> {
        self.missed.into_values().flat_map(move |(findings, launches)| {
            findings.into_iter().map(move |finding| (finding, self.launches > launches))
        })
    }
}
