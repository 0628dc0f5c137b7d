//! Finds the defines of a recipe that its project never reads.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use walkdir::WalkDir;

use crate::drivers::build::Build;

/// Whether CMake, at the end of configuring, listed this define among those that nothing read.
pub(super) fn was_ignored(define: &str, output: &str) -> bool {
    let Some((_, rest)) = output.rsplit_once("Manually-specified variables were not used") else {
        return false;
    };
    let name = without_type(define);
    rest.lines().any(|line| line.strip_prefix("    ") == Some(name))
}

fn without_type(define: &str) -> &str {
    define.split(':').next().unwrap_or(define)
}

/// A variant that works by leaving a define out does nothing either if that is misspelt. So CMake is
/// tried with those that neither the project nor its build in `folder` names.
pub(super) fn of_other_builds(
    build: &Build<'_>,
    folder: &Path,
    configure: impl Fn(&Path) -> Command,
) -> BTreeSet<String> {
    let recipe = build.job.recipe;
    let mut left_out: Vec<&BTreeSet<String>> = recipe.variants_of_defines.values().collect();
    left_out
        .retain(|defines| defines.iter().all(|name| !recipe.settings.defines.contains_key(name)));

    let sources = WalkDir::new(&build.layout.source).into_iter().flatten();
    let scripts = sources.map(|entry| entry.into_path()).filter(|path| {
        path.ends_with("CMakeLists.txt") || path.extension().is_some_and(|end| end == "cmake")
    });
    for file in [folder.join("CMakeCache.txt")].into_iter().chain(scripts) {
        if left_out.is_empty() {
            break;
        }
        let text = String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned();
        let words: BTreeSet<&str> =
            text.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        left_out.retain(|defines| !defines.iter().any(|name| words.contains(without_type(name))));
    }
    if left_out.is_empty() {
        return BTreeSet::new();
    }
    let mut trial = configure(&build.folder("trial"));
    trial.args(left_out.iter().copied().flatten().map(|name| format!("-D{name}=ON")));
    // A project that fails for such a value has read it.
    let said = build.job.log.execute(&mut trial, false, None).unwrap_or_default().with_secrets;
    left_out.retain(|defines| defines.iter().all(|name| was_ignored(name, &said)));
    left_out.into_iter().flatten().cloned().collect()
}
