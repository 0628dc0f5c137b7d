//! `tune`: times candidates on the GPU present, and writes its logic file.
//!
//! The candidates are built as a kernel library and run through forgeblas, so that what is timed is
//! what users get. The cost model is then fitted to the times. Each result goes into a journal at
//! once, and a later run carries on from there.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::choose::{self, Trials};
use crate::cmake::build;
use crate::cost::{Cost, Load};
use crate::files::write_file;
use crate::fit::Fit;
use crate::journal::Journal;
use crate::logic::{Logic, Row};
use crate::probe::{CHOSEN, Job, Outcome, Probe};
use crate::problem::{Kind, Size};
use crate::regression::{self, Sample};
use crate::solution::{Kernel, Solution};
use crate::target::{Family, Target};
use crate::{candidates, model, shapes, shard};

/// Squares, a factorization's updates, thin and deep products, and batches; aligned and not.
pub(crate) const SIZES: [Size; 43] = [
    Size::cube(64),
    Size::cube(256),
    Size::cube(512),
    Size::cube(768),
    Size::cube(1000),
    Size::cube(1024),
    Size::cube(1536),
    Size::cube(2048),
    Size::cube(4096),
    Size::new(1536, 1536, 128),
    Size::new(2048, 2048, 32),
    Size::new(2048, 2048, 256),
    Size::new(6144, 6144, 64),
    Size::new(8192, 8192, 256),
    Size::new(4096, 32, 32),
    Size::new(4096, 128, 128),
    Size::new(128, 4096, 128),
    Size::new(65536, 64, 256),
    Size::new(64, 65536, 256),
    Size::new(4096, 16, 4096),
    Size::new(16, 4096, 4096),
    Size::new(2048, 256, 4096),
    Size::new(256, 2048, 4096),
    Size::new(32, 32, 16384),
    Size::new(128, 128, 8192),
    Size::new(256, 256, 65536),
    Size::cube(16).times(16384),
    Size::cube(64).times(4096),
    Size::cube(256).times(256),
    Size::cube(63),
    Size::cube(255),
    Size::new(4095, 4095, 63),
    Size::new(16383, 31, 255),
    Size::cube(1025),
    Size::cube(4097),
    Size::new(3, 4095, 4095),
    Size::new(4095, 3, 4095),
    Size::new(63, 4095, 1023),
    Size::new(31, 31, 16383),
    Size::new(127, 127, 8191),
    Size::new(255, 255, 65535),
    Size::cube(31).times(4096),
    Size::cube(127).times(256),
];

pub(crate) struct Options {
    pub(crate) probe: PathBuf,
    /// This crate's `native` folder.
    pub(crate) project: PathBuf,
    pub(crate) work: PathBuf,
    pub(crate) output: PathBuf,
    pub(crate) kinds: Vec<Kind>,
    /// These get a row of their own.
    pub(crate) sizes: Vec<Size>,
    /// How many more sizes are drawn for each kind, to fit its costs to.
    pub(crate) draws: usize,
    /// A logic file whose kernels are tried in place of the usual candidates.
    pub(crate) candidates: Option<PathBuf>,
    pub(crate) milliseconds: f64,
    pub(crate) most_kernels: usize,
    pub(crate) cmake: Vec<OsString>,
}

/// What to time on one size. None is the fallback.
type Trial = (Kind, Size, Option<Solution>);

/// Says whether every candidate was right.
pub(crate) fn tune(options: &Options) -> Result<bool> {
    let (target, device) = {
        let probe = Probe::start(&options.probe, None)?;
        (probe.target.clone(), probe.device.clone())
    };
    let blank = Logic { target, device: Some(device), rows: Vec::new() };
    let mut earlier = earlier_rows(&options.output, &blank.target)?;
    let mut journal = Journal::open(&options.work, &blank)?;

    let trials = trials(options, &blank.target)?;
    let done: BTreeSet<_> = journal.rows.iter().filter_map(trial_of).collect();
    let left: Vec<_> = trials.iter().filter(|trial| !done.contains(trial)).copied().collect();
    eprintln!("{} trials, {} of them in the journal", trials.len(), trials.len() - left.len());
    if !left.is_empty() {
        measure(options, &blank.target, &trials, &left, &mut journal)?;
    }

    journal.rows.retain(|row| trial_of(row).is_some_and(|trial| trials.contains(&trial)));
    let mut best = Vec::new();
    for &kind in &options.kinds {
        best.extend(conclude(options, kind, &journal.rows, blank.target.family)?);
    }
    // What this run did not time stays as it was. Costs are only comparable within one run.
    let refitted: BTreeSet<Kind> =
        best.iter().filter(|row| row.cost.is_some()).map(|row| row.kind).collect();
    earlier.retain(|row| row.cost.is_none() || !refitted.contains(&row.kind));
    let place = |row: &Row| (row.kind, row.size, row.solution.filter(|_| row.size.is_none()));
    let rows: BTreeMap<_, _> = earlier.iter().chain(&best).map(|row| (place(row), *row)).collect();
    write_file(&options.output, Logic { rows: rows.into_values().collect(), ..blank }.to_string())?;
    eprintln!("wrote {}", options.output.display());
    Ok(journal.rows.iter().all(|row| row.microseconds.is_some()))
}

/// The rows that one kind's trials lead to: the best solution of each size, and each kernel's cost.
fn conclude(options: &Options, kind: Kind, journal: &[Row], family: Family) -> Result<Vec<Row>> {
    let mut trials = Trials::new();
    for row in journal.iter().filter(|row| row.kind == kind && row.microseconds.is_some()) {
        row.size.into_iter().for_each(|size| trials.entry(size).or_default().push(*row));
    }
    let kept = choose::keep(&trials, options.most_kernels);
    let best = options.sizes.iter().filter_map(|size| choose::fastest(trials.get(size)?, &kept));
    let mut rows: Vec<Row> = best.collect();
    // A few sizes say less about a kernel than its guess or an earlier fit does.
    for &kernel in kept.iter().filter(|_| options.draws > 0) {
        let cost = Some(fitted_cost(kernel, &trials, family)?);
        rows.push(Row { cost, ..Row::from(Solution { kernel, split: 1 }) });
    }
    Ok(rows)
}

fn fitted_cost(kernel: Kernel, trials: &Trials, family: Family) -> Result<Cost> {
    let fit = Fit::of(&kernel, family)?;
    let mut samples = Vec::new();
    for (&size, rows) in trials {
        let least = rows.iter().map(choose::time).fold(f64::INFINITY, f64::min);
        for row in rows {
            if let Some(solution) = row.solution.filter(|solution| solution.kernel == kernel) {
                // A cost must be right where its kernel has a chance to win.
                let microseconds = choose::time(row);
                let load = Load::of(solution, &fit, size, family.compute_units());
                samples.push(Sample { load, microseconds, weight: (least / microseconds).powi(2) });
            }
        }
    }
    Ok(regression::fit(Cost::guess(&kernel, family), &samples))
}

/// The solutions that are worth timing on a size, by their guessed cost.
fn promising(family: Family, kernels: &[Kernel], size: Size) -> Vec<Solution> {
    const MOST_SPLITS: usize = 4;
    const SLOWEST: f64 = 1.8;
    let mut rows = model::estimates(family, kernels, size);
    rows.sort_by(|a, b| choose::time(a).total_cmp(&choose::time(b)));
    let timed = rows.iter().filter_map(|row| Some((row.solution?, choose::time(row))));
    let least = timed.clone().next().map_or(0.0, |(_, time)| time);
    // Not every call can have its matrices copied, so those that need no copy compete apart.
    let direct = timed.clone().find(|(solution, _)| solution.kernel.serves(size));
    let mut counts = BTreeMap::new();
    let is_promising = |(Solution { kernel, .. }, time): &(Solution, f64)| {
        let rival = direct.filter(|_| kernel.serves(size)).map_or(least, |(_, time)| time);
        let count = counts.entry(*kernel).or_insert(0);
        *count += 1;
        *count <= MOST_SPLITS && *time <= SLOWEST * rival
    };
    timed.filter(is_promising).map(|(solution, _)| solution).collect()
}

fn trial_of(row: &Row) -> Option<Trial> {
    Some((row.kind, row.size?, row.solution))
}

fn earlier_rows(path: &Path, gpu: &Target) -> Result<Vec<Row>> {
    if !path.exists() {
        return Ok(Vec::new());
    }
    let logic = Logic::read_for(path, gpu)?;
    let (found, present) = (&logic.target.processor, &gpu.processor);
    ensure!(found == present, "{} is for {found}, but the GPU is {present}", path.display());
    Ok(logic.rows)
}

fn trials(options: &Options, target: &Target) -> Result<BTreeSet<Trial>> {
    let listed =
        options.candidates.as_deref().map(|path| Logic::read_for(path, target)).transpose()?;
    let mut trials = BTreeSet::new();
    for &kind in &options.kinds {
        let kernels: Vec<Kernel> = match &listed {
            Some(logic) => logic
                .solutions()
                .iter()
                .map(|solution| solution.kernel)
                .filter(|kernel| kernel.kind == kind)
                .collect(),
            None => candidates::kernels(target.family, kind),
        };
        let drawn = shapes::for_tuning(kind, options.draws);
        for &size in options.sizes.iter().chain(&drawn).filter(|_| !kernels.is_empty()) {
            let solutions = promising(target.family, &kernels, size).into_iter();
            trials.extend(solutions.map(Some).chain([None]).map(|solution| (kind, size, solution)));
        }
    }
    ensure!(!trials.is_empty(), "there is no candidate for these types and transposes");
    Ok(trials)
}

fn measure(
    options: &Options,
    target: &Target,
    trials: &BTreeSet<Trial>,
    left: &[Trial],
    journal: &mut Journal,
) -> Result<()> {
    // With no size in its logic, the library's own choice is the fallback.
    let solutions: BTreeSet<Solution> = trials.iter().filter_map(|trial| trial.2).collect();
    let candidates = Logic::listing(target, solutions);
    let indices = shard::indices(&candidates);
    let library = build(&candidates, &options.project, &options.work, &options.cmake)?;
    let mut probe = Probe::start(&options.probe, Some(&library))?;

    let problems: Vec<_> = left.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).collect();
    for (number, problem) in problems.iter().enumerate() {
        let (kind, size, _) = problem[0];
        let mut fastest = f64::INFINITY;
        for &(_, _, solution) in *problem {
            let index =
                solution.map_or(CHOSEN.to_owned(), |solution| indices[&solution].to_string());
            let mut row = Row { kind, size: Some(size), solution, microseconds: None, cost: None };
            match probe.run(Job::timed(kind, size), index, options.milliseconds)? {
                Outcome::Right { microseconds } => row.microseconds = Some(microseconds),
                Outcome::Wrong { .. } => eprintln!("warning: wrong result: {row}"),
                Outcome::Crashed => eprintln!("warning: crashed: {row}"),
                Outcome::Declined => eprintln!("warning: did not run: {row}"),
            }
            fastest = fastest.min(row.microseconds.unwrap_or(fastest));
            journal.add(row)?;
        }
        eprintln!(
            "({}/{}) {kind} size={size}: {:.3} TFLOP/s",
            number + 1,
            problems.len(),
            size.tflops(kind.input, fastest)
        );
    }
    Ok(())
}
