//! Follows a kernel library's indexes to each file, for all GPUs at once: an index that several
//! share is read once, and none is kept.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gfxforge_inspect::Problem;
use gfxforge_inspect::tensile::{self, Index, Solution};
use rayon::prelude::*;

use super::kernels::{Demand, Job, Outcome};
use super::library::KernelLibrary;
use crate::checks::device::Assessment;
use crate::checks::device::Needs;
use crate::checks::device::gpu::{self, Device};
use crate::install::kernel_files::{EXTENSION_INDEX, HELPER_STEM, MAPPING, TRANSFORM};
use crate::install::{Install, map};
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
                match job.folder.file(&install.layout, &name) {
                    Some(path) => visits.entry((path, Some(stem.clone()))).or_default().push(at),
                    None => outcomes[at].merge(job.absent(&name)),
                }
            }
            outcomes[at].merge(outcome);
        }
    }
    let last_steps: Vec<_> = jobs
        .par_iter()
        .map(|(&at, job)| (at, unindexed_files(job, library, outcomes[at].has_source_kernels)))
        .collect();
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
    for folder in library.folders.iter().map(|folder| folder.for_processor(layout, &processor)) {
        let find =
            |end: &str| stems.iter().find_map(|stem| folder.file(layout, &format!("{stem}{end}")));
        if let Some(root) = find(".dat") {
            return Ok((Job { install, owner, device, processor, folder }, root));
        } else if let Some(other) = find(".yaml").or_else(|| find(".dat.zlib")) {
            let message = format!(
                "{} was not checked: only MessagePack indexes are read",
                layout.name(&other)
            );
            return refusal(Coverage::Unchecked, Code::NotChecked, message);
        }
    }
    let why = match library.folders.first() {
        Some(folder) => {
            let entered = folder.for_processor(layout, &processor);
            format!("{} has no {}.dat", layout.name(&entered.path), stems[0])
        }
        None => "no folder of Tensile files is where it looks".to_owned(),
    };
    let message = format!("{owner} has no kernel index for {processor}: {why}");
    refusal(Coverage::Missing, Code::MissingKernelLibrary, message)
}

fn visit(path: &Path, stem: Option<&str>, users: &[(usize, &Job<'_>)]) -> Vec<(usize, Outcome)> {
    let data = map(path);
    let index = data.as_ref().map_err(Problem::clone).and_then(|data| Index::parse(data));
    let step = |job: &Job<'_>| {
        let mut reach = index.as_ref().map_err(Problem::clone)?.reach(&job.processor)?;
        let mut outcome = Outcome::new(job.device);
        let root = index.as_ref().ok().filter(|_| stem.is_none());
        let damage = root.and_then(|index| mislabelled(job, path, index));
        let is_empty = root.is_some() && reach.solutions.is_empty() && reach.stems.is_empty();
        if is_empty || damage.is_some() {
            let message =
                format!("{} has no row for {}", job.install.entry(path).name, job.processor);
            let finding = Finding::new(Code::MissingKernelLibrary, message).file(job.owner);
            outcome.assessment.add(Coverage::Missing, finding.target(job.device.target));
        }
        outcome.assessment.findings.extend(damage);
        outcome.solutions = reach.solutions.len();
        outcome.stems = reach.stems;
        reach.solutions.sort_unstable_by_key(|solution| (solution.from_source, solution.kernel));
        reach.solutions.dedup();
        for group in reach.solutions.chunk_by(|a, b| a.from_source == b.from_source) {
            outcome.has_source_kernels |= group[0].from_source;
            outcome.merge(job.meet(&demand(job, stem, group)));
        }
        Ok(outcome)
    };
    let outcome = |job| step(job).unwrap_or_else(|problem| Job::unreadable(job, path, &problem));
    users.par_iter().map(|&(at, job)| (at, outcome(job))).collect()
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
fn demand<'a>(job: &Job<'_>, stem: Option<&str>, solutions: &[Solution<'a>]) -> Demand<'a> {
    let kernels = solutions.iter().map(|solution| solution.kernel).collect();
    let (from_source, processor) = (solutions[0].from_source, &job.processor);
    let extension = if from_source { ".hsaco" } else { ".co" };
    match stem {
        Some(stem) if from_source && stem.contains("fallback") => {
            Demand::named(&format!("{stem}_{processor}"), extension, kernels)
        }
        Some(stem) => Demand::named(stem, extension, kernels),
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
            Demand {
                files: job.folder.names.iter().filter(is_loaded).cloned().collect(),
                ..Demand::named(&stem, extension, kernels)
            }
        }
    }
}

/// The files that the runtime loads although no Tensile index names them.
fn unindexed_files(job: &Job<'_>, library: &KernelLibrary, has_source_kernels: bool) -> Outcome {
    let (layout, named) = (&job.install.layout, &library.loader.named_files);
    let mut outcome = Outcome::new(job.device);
    // Tensile always builds helper kernels. A library that only borrows its layout has none.
    if has_source_kernels
        || named.contains(&HELPER_STEM)
        || job.folder.names.iter().any(|name| name.starts_with(HELPER_STEM))
    {
        outcome.merge(job.meet(&Demand::named(
            &format!("{HELPER_STEM}-{}", job.processor),
            ".hsaco",
            Vec::new(),
        )));
    }
    for name in [MAPPING, EXTENSION_INDEX, TRANSFORM] {
        let mut folders = [&job.folder].into_iter().chain(&library.folders);
        match folders.find_map(|folder| folder.file(layout, name)) {
            Some(path) if name != TRANSFORM => {
                let data = map(&path);
                let step = data.and_then(|data| {
                    if name == MAPPING { mapping(job, &data) } else { extensions(job, &data) }
                });
                outcome.merge(step.unwrap_or_else(|problem| job.unreadable(&path, &problem)));
            }
            None if named.contains(&name) => outcome.merge(job.absent(name)),
            _ => {}
        }
    }
    outcome
}

fn mapping(job: &Job<'_>, data: &[u8]) -> Result<Outcome, Problem> {
    let mut outcome = Outcome::new(job.device);
    for name in tensile::mapped_stems(data)?.iter().map(|stem| format!("{stem}.dat")) {
        let is_ours =
            gpu::named_in(&name).is_some_and(|named| gpu::overlap(named.1, job.device.target));
        if is_ours && !job.folder.names.contains(&name) {
            outcome.merge(job.absent(&name));
        }
    }
    Ok(outcome)
}

fn extensions(job: &Job<'_>, data: &[u8]) -> Result<Outcome, Problem> {
    let mut by_file = BTreeMap::<_, BTreeSet<_>>::new();
    for (file, kernel) in tensile::extension_kernels(data, &job.processor)? {
        by_file.entry(file_name(file.as_ref())).or_default().insert(kernel);
    }
    let mut outcome = Outcome::new(job.device);
    if by_file.is_empty() {
        let message = format!("{EXTENSION_INDEX} has no operations for {}", job.processor);
        let finding = Finding::new(Code::MissingKernelLibrary, message).file(job.owner);
        outcome.assessment.add(Coverage::Missing, finding.target(job.device.target));
    }
    for (file, kernels) in by_file {
        outcome.merge(job.meet(&Demand {
            files: vec![file.clone()],
            expected: file,
            kernels: Vec::from_iter(kernels),
        }));
    }
    Ok(outcome)
}
