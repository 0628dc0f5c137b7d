//! How much of a build the launcher left to the compiler.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// Names the file to which the launcher adds a line for each compile: why it passed it through, or
/// else nothing.
pub(crate) const VARIABLE: &str = "GFXFORGE_CC_TALLY";

pub(crate) fn file(private: &Path) -> PathBuf {
    private.join("launcher-tally")
}

/// Forgets the trial compiles of configuring.
pub(crate) fn restart(private: &Path) {
    let _ = fs::remove_file(file(private));
}

/// What to tell the user, if most compiles were passed through.
pub(crate) fn warning(private: &Path) -> Option<String> {
    let text = fs::read_to_string(file(private)).ok()?;
    let mut reasons: BTreeMap<&str, usize> = BTreeMap::new();
    for reason in text.lines().filter(|line| !line.is_empty()) {
        *reasons.entry(reason).or_default() += 1;
    }
    let (passed, all) = (reasons.values().sum::<usize>(), text.lines().count());
    let reasons: Vec<_> = reasons.iter().map(|(name, count)| format!("{count} {name}")).collect();
    (passed * 2 > all).then(|| {
        format!(
            "the launcher passed through {passed} of {all} compiles ({}), so no other build can \
             reuse them",
            reasons.join(", ")
        )
    })
}
