//! What one install loses and gains against another.

mod consumer;
mod devices;
mod unit;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::checks::coverage;
use crate::install::{Depth, Install};
use crate::{
    Coverage, Error, Examination, FORMAT, FileKind, FileReport, Finding, Options, Promise, Verdict,
    inspect, policy,
};
use unit::Unit;

/// What to compare.
#[derive(Debug, Clone, Default)]
pub struct DiffOptions {
    /// The folder, file or archive to compare against.
    pub old: PathBuf,
    /// The one that would replace it.
    pub new: PathBuf,
    /// Code that uses the old one.
    pub consumers: Vec<PathBuf>,
    /// Globs for files and folders to leave out.
    pub exclude: Vec<String>,
}

/// What `diff` found, shaped as its JSON is.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Diff {
    /// [`FORMAT`].
    pub format: u32,
    /// `Incomplete` after a loss, and else `Unchecked` if a file could not be read.
    pub verdict: Verdict,
    /// Why the verdict is `Unchecked`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The old path, as given.
    pub old: String,
    /// The new path, as given.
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
}

/// How one library, program or folder of code objects differs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Change {
    /// Its path in the old install, unless it is new.
    pub old: Option<String>,
    /// Its path in the new install, unless it is gone.
    pub new: Option<String>,
    /// The names by which other files load it.
    pub sonames: Delta,
    /// Its exports. One that was a stub and is now real counts as gained, and one that has
    /// only changed its version is lost as `name@version`.
    pub exports: Delta,
    /// The exports that were real, and now only return a failure status.
    pub stubbed: Vec<String>,
    /// The GPUs and feature modes that its code runs on.
    pub targets: Delta,
    /// Its kernels by target, on the GPUs that both sides serve.
    pub kernels: BTreeMap<String, Delta>,
}

/// The names that only one side has, sorted.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Delta {
    /// Only the old side has them.
    pub lost: Vec<String>,
    /// Only the new side has them.
    pub gained: Vec<String>,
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

impl Change {
    /// Whether the new side lacks anything that the old one has.
    pub fn is_loss(&self) -> bool {
        self.new.is_none() || !self.stubbed.is_empty() || self.deltas().any(|d| !d.lost.is_empty())
    }

    /// Whether the new side has anything that the old one lacks.
    pub fn is_gain(&self) -> bool {
        self.old.is_none() || self.deltas().any(|delta| !delta.gained.is_empty())
    }

    fn deltas(&self) -> impl Iterator<Item = &Delta> {
        [&self.sonames, &self.exports, &self.targets].into_iter().chain(self.kernels.values())
    }

    fn between(old: Option<&Unit>, new: Option<&Unit>) -> Self {
        let nothing = Unit::default();
        let (before, after) = (old.unwrap_or(&nothing), new.unwrap_or(&nothing));
        let only = |a: &BTreeSet<&str>, b| a.difference(b).map(|&name| name.to_owned()).collect();
        let (real_before, real_after) = (before.real_exports(), after.real_exports());
        let sonames = |unit: &'_ Unit<'_>| Vec::from_iter(unit.soname.map(str::to_owned));
        let mut kernels: BTreeMap<String, Delta> = BTreeMap::new();
        for (target, lost) in devices::kernels_only_in(&before.code, &after.code) {
            kernels.entry(target).or_default().lost = lost;
        }
        for (target, gained) in devices::kernels_only_in(&after.code, &before.code) {
            kernels.entry(target).or_default().gained = gained;
        }
        Self {
            old: old.map(|unit| unit.path.clone()),
            new: new.map(|unit| unit.path.clone()),
            sonames: match before.soname == after.soname {
                true => Delta::default(),
                false => Delta { lost: sonames(before), gained: sonames(after) },
            },
            exports: Delta {
                lost: before.exports_lost_in(after),
                gained: only(&real_after, &real_before),
            },
            stubbed: real_before.intersection(&after.stubs).map(|&name| name.to_owned()).collect(),
            targets: Delta {
                lost: before.targets_lost_in(after),
                gained: after.targets_lost_in(before),
            },
            kernels,
        }
    }
}

/// Compares two installs.
pub fn diff(options: &DiffOptions) -> Result<Diff, Error> {
    let read = |path, depth| read(path, &options.exclude, depth);
    let (old, new) = (read(&options.old, Depth::Names)?, read(&options.new, Depth::Names)?);
    let mut consumers = Vec::new();
    for path in &options.consumers {
        consumers.extend(read(path, Depth::Count)?);
    }
    let name = |path: &Path| path.display().to_string();
    Ok(Diff { old: name(&options.old), new: name(&options.new), ..compare(&old, &new, &consumers) })
}

fn read(path: &Path, exclude: &[String], depth: Depth) -> Result<Vec<FileReport>, Error> {
    let options = Options { exclude: exclude.to_vec(), ..Options::default() };
    let promises = [Promise::of(vec![path.to_owned()])];
    let mut install = Install::open(&promises, &options, depth)?;
    let mut files = inspect::list(&install, true);
    if files.is_empty() {
        let problem = format!("{} holds no library, program or device code", path.display());
        return Err(Error::Usage(problem));
    }
    // Having code for a GPU is not serving it: one bundle may lack it, or a kernel index be gone.
    let mut survey = Examination::default();
    if depth == Depth::Names {
        coverage::check(&mut install, &promises, &[], &options, &Default::default(), &mut survey)?;
    }
    let survey = survey.report;
    let rows: BTreeMap<_, _> = survey.grid.iter().map(|row| (&*row.file, &row.cells)).collect();
    for file in &mut files {
        let cells = rows.get(unit::path_of(file)).copied().into_iter().flatten().zip(&survey.gpus);
        let missing = cells.filter(|(cell, _)| **cell == Coverage::Missing);
        file.unserved = missing.map(|(_, gpu)| gpu.to_string()).collect();
    }
    Ok(files)
}

fn compare(old: &[FileReport], new: &[FileReport], consumers: &[FileReport]) -> Diff {
    let (before, after) = (unit::units(old), unit::units(new));
    let pairs = unit::pair(&before, &after);
    let mut changes: Vec<Change> =
        pairs.iter().map(|&(old, new)| Change::between(old, new)).collect();
    changes.retain(|change| change.is_loss() || change.is_gain());
    let mut breaks: Vec<Finding> =
        consumers.iter().flat_map(|consumer| consumer::breaks(consumer, &pairs)).collect();
    breaks.sort();
    breaks.dedup();

    let mut problems = Vec::new();
    for (side, files) in [("old", old), ("new", new), ("consumer", consumers)] {
        for file in files {
            problems
                .extend(file.problems.iter().map(|text| format!("{side} {}: {text}", file.path)));
        }
    }
    let has_loss = changes.iter().any(Change::is_loss) || !breaks.is_empty();
    let verdict = policy::verdict(has_loss, !problems.is_empty());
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
        ..Diff::default()
    }
}

fn sizes(old: &[FileReport], new: &[FileReport]) -> Vec<TargetSize> {
    let mut totals: BTreeMap<&str, [u64; 2]> = BTreeMap::new();
    for (side, files) in [old, new].into_iter().enumerate() {
        // A split library already counts what its archives hold.
        let whole = files.iter().filter(|file| file.kind != FileKind::Kpack);
        for code in whole.flat_map(|file| &file.device_code) {
            totals.entry(&code.target).or_default()[side] += code.bytes;
        }
    }
    let size = |(target, [old_bytes, new_bytes]): (&str, [u64; 2])| TargetSize {
        target: target.to_owned(),
        old_bytes,
        new_bytes,
    };
    totals.into_iter().map(size).collect()
}

#[cfg(test)]
mod tests;
