//! Follows a kernel library's indexes to each file, for all GPUs at once: an index that several
//! share is read once, and none is kept.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gfxforge_inspect::Problem;
use gfxforge_inspect::tensile::{Index, Solution};
use rayon::prelude::*;

use super::extras;
use super::kernels::{Job, Outcome, Wanted};
use super::library::KernelLibrary;
use crate::checks::device::Assessment;
use crate::checks::device::Needs;
use crate::checks::device::gpu::{self, Device};
use crate::install::Install;
use crate::install::kernel_files::HELPER_STEM;
use crate::names::file_name;
use crate::{Code, Coverage, Finding};

/// An index to read for some jobs. A root has no stem.
type Visits = BTreeMap<(PathBuf, Option<String>), Vec<usize>>;

/// Checks `library` for each of `devices`, none of which is a generic family.
pub(super) fn follow(
    install: &Install,
    library: &KernelLibrary,
    devices: &[Device],
) -> Vec<Outcome> {
    let mut outcomes: Vec<_> = devices.iter().map(Outcome::new).collect();
    let mut jobs = BTreeMap::new();
    let mut visits = Visits::new();
    for (at, device) in devices.iter().enumerate() {
        match start(install, library, device) {
            Ok((job, root)) => {
                jobs.insert(at, job);
                visits.entry((root, None)).or_default().push(at);
            }
            Err(assessment) => outcomes[at].assessment = assessment,
        }
    }
    let mut seen = BTreeSet::new();
    while !visits.is_empty() {
        let round: Vec<_> = std::mem::take(&mut visits).into_iter().collect();
        let steps = round.par_iter().with_max_len(1).flat_map_iter(|((path, stem), users)| {
            let users: Vec<_> = users.iter().map(|&at| (at, &jobs[&at])).collect();
            visit(path, stem.as_deref(), &users)
        });
        for (at, outcome) in steps.collect::<Vec<_>>() {
            let job = &jobs[&at];
            for stem in outcome.stems.iter().filter(|&stem| seen.insert((at, stem.clone()))) {
                let name = format!("{stem}.dat");
                match job.index(&name) {
                    Some(path) => visits.entry((path, Some(stem.clone()))).or_default().push(at),
                    None => outcomes[at].merge(job.absent(&name)),
                }
            }
            outcomes[at].merge(outcome);
        }
    }
    let last_steps: Vec<_> =
        jobs.par_iter().map(|(&at, job)| (at, extras::check(job, &outcomes[at]))).collect();
    for (at, outcome) in last_steps {
        outcomes[at].merge(outcome);
        jobs[&at].conclude(&mut outcomes[at]);
    }
    outcomes
}

/// Finds the root index as the runtime does, with no fallback to a generic family.
fn start<'a>(
    install: &'a Install,
    library: &'a KernelLibrary,
    device: &'a Device,
) -> Result<(Job<'a>, PathBuf), Assessment> {
    let (layout, owner, processor) = (&install.layout, &library.owner, device.processor());
    let refusal = |coverage, code, message: String| {
        let mut assessment = Assessment::new(Needs::default());
        assessment.add(coverage, Finding::new(code, message).file(owner).target(device.target));
        Err(assessment)
    };
    let stems = [
        format!("TensileLibrary_lazy_{processor}"),
        format!("TensileLibrary_{processor}"),
        "TensileLibrary".to_owned(),
    ];
    let entered = library.entered(layout, device);
    for folder in &entered {
        let find = |end: &str| {
            let found = |stem| folder.index(layout, &library.signs, &format!("{stem}{end}"));
            stems.iter().enumerate().find_map(|(at, stem)| Some((at == 0, found(stem)?)))
        };
        if let Some((is_lazy, root)) = find(".dat") {
            let folder = folder.clone();
            return Ok((Job { install, library, device, processor, folder, is_lazy }, root));
        } else if let Some((_, other)) = find(".yaml") {
            let message = format!(
                "{} was not checked: only MessagePack indexes are read",
                layout.name(&other)
            );
            return refusal(Coverage::Unchecked, Code::NotChecked, message);
        }
    }
    let compressed = format!("{}.dat.zlib", stems[0]);
    let why = match entered.first() {
        Some(folder) if folder.file(layout, &compressed).is_some() => {
            format!("it has no zlib decoder to read {compressed}")
        }
        Some(folder) => format!("{} has no {}.dat", layout.name(&folder.path), stems[0]),
        None => "no folder of Tensile files is where it looks".to_owned(),
    };
    let message = format!("{owner} has no kernel index for {processor}: {why}");
    refusal(Coverage::Missing, Code::MissingKernelLibrary, message)
}

fn visit(path: &Path, stem: Option<&str>, users: &[(usize, &Job<'_>)]) -> Vec<(usize, Outcome)> {
    let each = |data: &[u8]| {
        let index = Index::parse(data)?;
        let outcome = |job| {
            step(job, path, stem, &index).unwrap_or_else(|problem| job.unreadable(path, &problem))
        };
        Ok(users.par_iter().map(|&(at, job)| (at, outcome(job))).collect())
    };
    // All jobs are of one library, so any of them can tell whether that reads the file.
    users[0].1.with_index(path, each).unwrap_or_else(|problem| {
        users.iter().map(|&(at, job)| (at, job.unreadable(path, &problem))).collect()
    })
}

fn step(
    job: &Job<'_>,
    path: &Path,
    stem: Option<&str>,
    index: &Index<'_>,
) -> Result<Outcome, Problem> {
    let mut reach = index.reach(&job.processor)?;
    if stem.is_some() && index.is_lazy_root() {
        return Err(Problem::Damaged("it is a root index, in the place of a shard".to_owned()));
    }
    let is_shard = |name: &String| name.starts_with("TensileLibrary_Type_");
    let leads_nowhere = reach.stems.is_empty() && index.processors().is_empty();
    if stem.is_none() && job.is_lazy && leads_nowhere && job.folder.names.iter().any(is_shard) {
        return Err(Problem::Damaged("it leads to none of the shards beside it".to_owned()));
    }
    let mut outcome = Outcome::new(job.device);
    let root = stem.is_none().then_some(index);
    let damage = root.and_then(|index| mislabelled(job, path, index));
    let is_empty = root.is_some() && reach.solutions.is_empty() && reach.stems.is_empty();
    if is_empty || damage.is_some() {
        let message = format!("{} has no row for {}", job.install.entry(path).name, job.processor);
        let finding = Finding::new(Code::MissingKernelLibrary, message).file(&job.library.owner);
        outcome.assessment.add(Coverage::Missing, finding.target(job.device.target));
    }
    outcome.assessment.findings.extend(damage);
    outcome.solutions = reach.solutions.len();
    (outcome.stems, outcome.helpers) = (reach.stems, reach.helpers);
    reach.solutions.sort_unstable_by_key(|solution| (solution.from_source, solution.kernel));
    reach.solutions.dedup();
    for group in reach.solutions.chunk_by(|a, b| a.from_source == b.from_source) {
        outcome.has_source_kernels |= group[0].from_source;
        outcome.merge(job.meet(&wanted(job, stem, group)));
    }
    Ok(outcome)
}

/// A root index that is named for a GPU may have the fallback row alone, but not another GPU's rows.
fn mislabelled(job: &Job<'_>, path: &Path, index: &Index<'_>) -> Option<Finding> {
    let rows = Vec::from_iter(index.processors());
    let is_foreign =
        |row: &String| row.parse().is_ok_and(|row| !gpu::overlap(row, job.device.target));
    let is_named = file_name(path).contains(&job.processor);
    (is_named && !rows.is_empty() && rows.iter().all(is_foreign)).then(|| {
        let name = job.install.entry(path).name;
        let message = format!("{name} is mislabelled: it has rows for {}", rows.join(", "));
        Finding::new(Code::DamagedFile, message).file(name).target(job.device.target)
    })
}

/// Where the runtime looks for the kernels of `solutions`, which are all of one kind.
fn wanted<'a>(job: &Job<'_>, stem: Option<&str>, solutions: &[Solution<'a>]) -> Wanted<'a> {
    let kernels = solutions.iter().map(|solution| solution.kernel).collect();
    let (from_source, processor) = (solutions[0].from_source, &job.processor);
    let extension = if from_source { ".hsaco" } else { ".co" };
    match stem {
        // Newer fallback shards have the processor in their own name.
        Some(stem) if from_source && stem.contains("fallback") && !stem.contains(processor) => {
            Wanted::named(&format!("{stem}_{processor}"), extension, kernels)
        }
        Some(stem) => Wanted::named(stem, extension, kernels),
        // The eager layout loads every file that is named for the processor.
        None => {
            let stem = if from_source {
                format!("{HELPER_STEM}-{processor}")
            } else {
                format!("TensileLibrary_{processor}")
            };
            let is_loaded = |name: &&String| {
                name.contains(processor)
                    && name.ends_with(extension)
                    && !name.contains("Experimental")
            };
            Wanted {
                files: job.folder.names.iter().filter(is_loaded).cloned().collect(),
                ..Wanted::named(&stem, extension, kernels)
            }
        }
    }
}
