//! What one install loses and gains against another.

mod change;
mod consumer;
mod devices;
mod gate;
mod part;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::Serialize;

use crate::checks::coverage;
use crate::install::{Depth, Install};
use crate::policy::Waivers;
use crate::{
    Coverage, Error, Examination, FORMAT, FileReport, Finding, Options, Promise, Unpacking,
    Verdict, Waived, inspect, policy,
};
pub use change::{Change, Delta};
use gate::Gate;
pub use gate::Loss;

/// What to compare.
#[derive(Debug, Default)]
pub struct DiffOptions {
    /// The folders, files and archives to compare against, which together are one install.
    pub old: Vec<PathBuf>,
    /// Those that would replace them.
    pub new: Vec<PathBuf>,
    /// Code that uses the old one.
    pub consumers: Vec<PathBuf>,
    /// Globs for files and folders to leave out.
    pub exclude: Vec<String>,
    /// The kinds of loss that fail. With none, all but [`Loss::Internals`] do.
    pub fail_on: Vec<Loss>,
    /// The losses to accept.
    pub waivers: Waivers,
    /// How archives are opened.
    pub unpacking: Unpacking,
}

/// What `diff` found, shaped as its JSON is.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Diff {
    /// [`FORMAT`].
    pub format: u32,
    /// `Incomplete` after a loss that fails, and else `Unchecked` if a file could not be read.
    pub verdict: Verdict,
    /// Why the verdict is `Unchecked`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The old paths, as given.
    pub old: String,
    /// The new paths, as given.
    pub new: String,
    /// The libraries, programs and folders of code objects that differ.
    pub changes: Vec<Change>,
    /// All device code, by target.
    pub sizes: Vec<TargetSize>,
    /// The consumers' files that were looked at.
    pub consumers: Vec<String>,
    /// The losses that break a consumer, which is each finding's `file`.
    pub breaks: Vec<Finding>,
    /// What is damaged or not understood, on either side.
    pub problems: Vec<String>,
    /// The kinds of loss that made the verdict.
    pub failed: Vec<Loss>,
    /// How many weak template instances and private kernels are gone, and were not counted.
    pub internals: usize,
    /// The losses that a waiver accepts. They are not among the `changes`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waived: Vec<Waived>,
    /// A sentence for each archive that was not opened, and for each waiver that matches nothing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// The uncompressed size of all code for one target.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct TargetSize {
    /// What the code itself says.
    pub target: String,
    /// In the old install.
    pub old_bytes: u64,
    /// In the new install.
    pub new_bytes: u64,
}

/// Compares two installs.
pub fn diff(options: &DiffOptions) -> Result<Diff, Error> {
    if options.fail_on.contains(&Loss::Consumers) && options.consumers.is_empty() {
        let problem = "--fail-on consumers has nothing to check; name one with --consumer";
        return Err(Error::Usage(problem.to_owned()));
    }
    let (exclude, unpacking) = (options.exclude.clone(), options.unpacking.clone());
    let (places, mut warnings) = (Options { exclude, unpacking, ..Options::default() }, Vec::new());
    let mut read = |paths: &[PathBuf], depth| read(paths, &places, depth, &mut warnings);
    let (old, new) = (read(&options.old, Depth::Names)?, read(&options.new, Depth::Names)?);
    let mut consumers = Vec::new();
    for path in options.consumers.chunks(1) {
        consumers.extend(read(path, Depth::Count)?);
    }
    let mut diff = compare(&old, &new, &consumers, options);
    diff.warnings.extend(BTreeSet::from_iter(warnings));
    Ok(Diff { old: names(&options.old), new: names(&options.new), ..diff })
}

fn names(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(", ")
}

fn read(
    paths: &[PathBuf],
    options: &Options,
    depth: Depth,
    warnings: &mut Vec<String>,
) -> Result<Vec<FileReport>, Error> {
    let promises = [Promise::of(paths.to_vec())];
    let mut install = Install::open(&promises, options, depth)?;
    let mut files = inspect::list(&install, true);
    if files.is_empty() {
        let problem = format!("{} holds no library, program or device code", names(paths));
        return Err(Error::Usage(problem));
    }
    warnings.extend(inspect::passed_over(&install));
    // Having code for a GPU is not serving it: one bundle may lack it, or a kernel index be gone.
    let mut survey = Examination::default();
    if depth == Depth::Names {
        coverage::check(&mut install, &promises, &[], options, &Default::default(), &mut survey)?;
    }
    let survey = survey.report;
    let rows: BTreeMap<_, _> = survey.grid.iter().map(|row| (&*row.file, &row.cells)).collect();
    for file in &mut files {
        let cells = rows.get(part::path_of(file)).copied().into_iter().flatten().zip(&survey.gpus);
        let missing = cells.filter(|(cell, _)| **cell == Coverage::Missing);
        file.unserved = missing.map(|(_, gpu)| gpu.to_string()).collect();
    }
    Ok(files)
}

fn compare(
    old: &[FileReport],
    new: &[FileReport],
    consumers: &[FileReport],
    options: &DiffOptions,
) -> Diff {
    let (before, after) = (part::parts(old), part::parts(new));
    let pairs = part::pair(&before, &after);
    let importers = [old, new, consumers].into_iter().flatten();
    let imported: BTreeSet<&str> =
        importers.flat_map(|file| &file.imports).map(|name| &**name).collect();
    let (mut gate, mut changes, mut internals) = (Gate::new(&options.waivers), Vec::new(), 0);
    for &(old, new) in &pairs {
        let mut change = Change::between(old, new);
        if !options.fail_on.contains(&Loss::Internals) {
            internals += change.drop_internals(old, new, |name| imported.contains(name));
        }
        changes.extend(gate.sift(change).filter(Change::is_any));
    }
    let mut breaks: Vec<Finding> =
        consumers.iter().flat_map(|consumer| consumer::breaks(consumer, &pairs)).collect();
    breaks.sort();
    breaks.dedup();
    breaks.retain(|finding| gate.counts(Loss::Consumers, finding.clone()));
    let (failed, waived, warnings) = gate.close(&options.fail_on);

    let mut problems = Vec::new();
    for (side, files) in [("old", old), ("new", new), ("consumer", consumers)] {
        for file in files {
            problems
                .extend(file.problems.iter().map(|text| format!("{side} {}: {text}", file.path)));
        }
    }
    let verdict = policy::verdict(!failed.is_empty(), !problems.is_empty());
    let error = problems.first().filter(|_| verdict == Verdict::Unchecked).cloned();
    let consumers = consumers.iter().map(|file| file.path.clone()).collect();
    let sizes = sizes(old, new);
    Diff {
        format: FORMAT,
        verdict,
        error,
        changes,
        sizes,
        consumers,
        breaks,
        problems,
        failed,
        internals,
        waived,
        warnings,
        ..Diff::default()
    }
}

fn sizes(old: &[FileReport], new: &[FileReport]) -> Vec<TargetSize> {
    let mut totals: BTreeMap<String, [u64; 2]> = BTreeMap::new();
    for (side, files) in [old, new].into_iter().enumerate() {
        for total in inspect::totals(files) {
            totals.entry(total.target).or_default()[side] = total.bytes;
        }
    }
    let size = |(target, [old_bytes, new_bytes]): (_, [u64; 2])| TargetSize {
        target,
        old_bytes,
        new_bytes,
    };
    totals.into_iter().map(size).collect()
}

#[cfg(test)]
mod tests;
