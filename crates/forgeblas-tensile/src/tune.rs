//! `tune`: times candidates on the GPU present, and writes its logic file.
//!
//! The candidates are built as a kernel library and run through forgeblas, so that what is timed is
//! what users get. Each result goes into a journal at once, and a later run carries on from there.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::logic::{Logic, Row};
use crate::probe::{CHOSEN, Job, Outcome, Probe};
use crate::problem::{Kind, Size};
use crate::solution::{Kernel, Solution};
use crate::target::{Family, Target};
use crate::words::write_file;
use crate::{candidates, choose, library};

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
    pub(crate) sizes: Vec<Size>,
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
    let earlier = read_if_present(&options.output, &blank)?;
    let journal_path = options.work.join("journal.logic");
    let mut journal = open_journal(&journal_path, &blank)?;

    let trials = trials(options, &blank.target)?;
    let done: BTreeSet<_> = journal.rows.iter().filter_map(trial_of).collect();
    let left: Vec<_> = trials.iter().filter(|trial| !done.contains(trial)).copied().collect();
    eprintln!("{} trials, {} of them in the journal", trials.len(), trials.len() - left.len());
    if !left.is_empty() {
        measure(options, &trials, &left, &mut journal, &journal_path)?;
    }

    journal.rows.retain(|row| trial_of(row).is_some_and(|trial| trials.contains(&trial)));
    let best = choose::best_rows(&journal.rows, options.most_kernels);
    // What this run did not time stays as it was.
    let rows: BTreeMap<_, _> =
        earlier.rows.iter().chain(&best).map(|row| ((row.kind, row.size), *row)).collect();
    write_file(&options.output, Logic { rows: rows.into_values().collect(), ..blank }.to_string())?;
    eprintln!("wrote {}", options.output.display());
    Ok(journal.rows.iter().all(|row| row.microseconds.is_some()))
}

fn trial_of(row: &Row) -> Option<Trial> {
    Some((row.kind, row.size?, row.solution))
}

fn read_if_present(path: &Path, blank: &Logic) -> Result<Logic> {
    let logic = if path.exists() { Logic::read(path)? } else { blank.clone() };
    let (found, present) = (&logic.target.processor, &blank.target.processor);
    ensure!(found == present, "{} is for {found}, but the GPU is {present}", path.display());
    Ok(logic)
}

fn open_journal(path: &Path, blank: &Logic) -> Result<Logic> {
    // An interruption can leave half a line.
    let text = std::fs::read_to_string(path).unwrap_or_else(|_| blank.to_string());
    write_file(path, text.rfind('\n').map_or("", |end| &text[..=end]))?;
    let journal = read_if_present(path, blank)?;
    ensure!(
        journal.device == blank.device,
        "{} holds times from another GPU: choose another --work folder",
        path.display()
    );
    Ok(journal)
}

fn trials(options: &Options, target: &Target) -> Result<BTreeSet<Trial>> {
    let listed = options.candidates.as_deref().map(Logic::read).transpose()?;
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
        for &size in options.sizes.iter().filter(|_| !kernels.is_empty()) {
            let solutions = kernels
                .iter()
                .flat_map(|&kernel| candidates::solutions(target.family, kernel, size));
            trials.extend(solutions.map(Some).chain([None]).map(|solution| (kind, size, solution)));
        }
    }
    ensure!(!trials.is_empty(), "there is no candidate for these types and transposes");
    Ok(trials)
}

fn measure(
    options: &Options,
    trials: &BTreeSet<Trial>,
    left: &[Trial],
    journal: &mut Logic,
    path: &Path,
) -> Result<()> {
    // With no size in its logic, the library's own choice is the fallback.
    let solutions: BTreeSet<Solution> = trials.iter().filter_map(|trial| trial.2).collect();
    let candidates = Logic::listing(&journal.target, solutions);
    let indices = library::indices(&candidates);
    let mut probe = Probe::start(&options.probe, Some(&build(options, &candidates)?))?;

    let mut file = File::options()
        .append(true)
        .open(path)
        .with_context(|| format!("cannot write {}", path.display()))?;
    let problems: Vec<_> = left.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).collect();
    for (number, problem) in problems.iter().enumerate() {
        let (kind, size, _) = problem[0];
        let mut fastest = f64::INFINITY;
        for &(_, _, solution) in *problem {
            let index =
                solution.map_or(CHOSEN.to_owned(), |solution| indices[&solution].to_string());
            let mut row = Row { kind, size: Some(size), solution, microseconds: None };
            match probe.run(Job::timed(kind, size), index, options.milliseconds)? {
                Outcome::Right { microseconds } => row.microseconds = Some(microseconds),
                Outcome::Wrong { .. } => eprintln!("warning: wrong result: {row}"),
                Outcome::Crashed => eprintln!("warning: crashed: {row}"),
                Outcome::Declined => eprintln!("warning: did not run: {row}"),
            }
            fastest = fastest.min(row.microseconds.unwrap_or(fastest));
            file.write_all(format!("{row}\n").as_bytes())?;
            journal.rows.push(row);
        }
        eprintln!(
            "({}/{}) {kind} size={size}: {:.3} TFLOP/s",
            number + 1,
            problems.len(),
            size.tflops(fastest)
        );
    }
    Ok(())
}

/// Builds the candidates as a kernel library, and returns its folder.
fn build(options: &Options, candidates: &Logic) -> Result<PathBuf> {
    let work = std::path::absolute(&options.work)?;
    let target = &candidates.target;
    write_file(&library::logic_path(&work.join("logic"), target), candidates.to_string())?;
    let backend = match (target.family, target.processor.strip_prefix("sm_")) {
        (Family::Cpu, _) => vec!["-DFORGE_BACKEND=cpu".to_owned()],
        (_, Some(number)) => {
            vec!["-DFORGE_BACKEND=cuda".to_owned(), format!("-DCMAKE_CUDA_ARCHITECTURES={number}")]
        }
        (_, None) => [
            "-DFORGE_BACKEND=rocm".to_owned(),
            "-DCMAKE_CXX_COMPILER=hipcc".to_owned(),
            format!("-DGPU_TARGETS={}", target.processor),
        ]
        .into(),
    };
    let define = |name: &str, path: PathBuf| {
        OsString::from_iter([format!("-D{name}=").into(), path.into_os_string()])
    };
    let (tree, log) = (work.join("build"), work.join("build.log"));
    let mut configure = Command::new("cmake");
    configure
        .args(["-GNinja", "-DFORGEBLAS_KERNELS_PER_FILE=3"])
        .args(backend)
        .args(&options.cmake);
    configure.arg("-S").arg(&options.project).arg("-B").arg(&tree).args([
        define("FORGEBLAS_GENERATOR", std::env::current_exe()?),
        define("FORGEBLAS_LOGIC", work.join("logic")),
        define("CMAKE_INSTALL_PREFIX", work.clone()),
    ]);
    let mut compile = Command::new("cmake");
    compile.arg("--build").arg(&tree).args(["--target", "install"]);

    eprintln!("building the candidates, see {}", log.display());
    let output = File::create(&log)?;
    for mut command in [configure, compile] {
        let status = command
            .stdout(output.try_clone()?)
            .stderr(output.try_clone()?)
            .status()
            .context("cannot run cmake")?;
        ensure!(status.success(), "the candidates did not build: see {}", log.display());
    }
    Ok(work.join("lib/rocblas/library"))
}
