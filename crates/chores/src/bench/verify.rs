//! The `verify` suite: an install of ROCm, beside a baseline made of stock tools.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::checkout;

const COPIES: usize = 10;

/// Times `verify` and `inspect` on a real install, with a warm page cache
#[derive(clap::Args)]
pub(super) struct Args {
    /// An install that has rocBLAS and rocSOLVER
    folder: PathBuf,
    /// A program to compare with, which is run as `BASELINE LIBRARY ROOT`
    baseline: PathBuf,
    /// What the install depends on, unpacked
    #[arg(long, default_value = "/")]
    root: PathBuf,
    /// How often to time each command; the median counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// Times this gfxforge instead of building one
    #[arg(long)]
    binary: Option<PathBuf>,
}

/// A program and its arguments.
type Line = Vec<OsString>;

fn line<const N: usize>(words: [&dyn AsRef<std::ffi::OsStr>; N]) -> Line {
    words.map(|word| word.as_ref().to_owned()).into()
}

fn command(line: &Line) -> Command {
    let mut command = Command::new(&line[0]);
    command.args(&line[1..]).stdout(Stdio::null());
    command
}

pub(super) fn run(args: Args, shell: &Shell) -> Result<()> {
    let folder = fs::canonicalize(&args.folder)
        .with_context(|| format!("cannot read {}", args.folder.display()))?;
    let gfxforge = args.binary.map_or_else(|| checkout::release_binary(shell), Ok)?;
    let verify = |paths: &[PathBuf]| {
        let mut words = line([&gfxforge, &"verify", &"--format=json", &"--root", &args.root]);
        words.extend(paths.iter().map(OsString::from));
        words
    };
    let survey = command(&verify(std::slice::from_ref(&folder))).stdout(Stdio::piped()).output()?;
    let survey: Value =
        serde_json::from_slice(&survey.stdout).context("verify printed no report")?;
    let targets: Vec<_> =
        survey["served"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    ensure!(!targets.is_empty(), "{} serves no GPU; is --root right?", folder.display());
    let for_all_targets =
        |paths: &[PathBuf]| [verify(paths), line([&"--target", &targets.join(",")])].concat();
    let (blas, solver) = (
        library(&survey, &folder, "librocblas.so")?,
        library(&survey, &folder, "librocsolver.so")?,
    );

    let time = |line: &Line| warm_seconds(line, args.runs);
    let baseline = |library: &Path| time(&line([&args.baseline, &library, &args.root]));
    let (baseline_blas, baseline_solver) = (baseline(&blas)?, baseline(&solver)?);
    let one = for_all_targets(std::slice::from_ref(&folder));
    let inspect = line([&gfxforge, &"inspect", &"--format=json", &solver]);
    let (one_time, inspect_time) = (time(&one)?, time(&inspect)?);

    // Hard links take no room, and verify reads them anew in each folder.
    let scratch = tempfile::tempdir_in(checkout::target_dir())?;
    let copies: Vec<_> = (0..COPIES).map(|n| scratch.path().join(format!("copy{n}"))).collect();
    for copy in &copies {
        cmd!(shell, "cp -al {folder} {copy}")
            .quiet()
            .run()
            .context("the install must be on the checkout's file system")?;
    }
    let many = for_all_targets(&copies);
    let many_time = time(&many)?;

    println!(
        "{} cores, median of {}, {} targets",
        thread::available_parallelism()?,
        args.runs,
        targets.len()
    );
    println!("baseline on rocBLAS    {baseline_blas:7.3} s");
    println!("baseline on rocSOLVER  {baseline_solver:7.3} s");
    let row = |name: &str, line: &Line, seconds: f64, ratio: f64, comparison: &str| {
        let heap = super::measure::peak_heap_megabytes(command(line).spawn()?)?;
        println!("{name:22} {seconds:7.3} s  {heap:4} MB of heap  {ratio:6.1} {comparison}");
        anyhow::Ok(())
    };
    let both = baseline_blas + baseline_solver;
    row(
        "verify, whole install",
        &one,
        one_time,
        both / one_time,
        "times faster than both baselines",
    )?;
    row(
        "inspect rocSOLVER",
        &inspect,
        inspect_time,
        baseline_solver / inspect_time,
        "times faster than its baseline",
    )?;
    row(
        &format!("verify, {COPIES} copies"),
        &many,
        many_time,
        many_time / one_time,
        "times as long as one",
    )
}

fn library(report: &Value, folder: &Path, soname: &str) -> Result<PathBuf> {
    let mut files = report["files"].as_array().into_iter().flatten();
    let file =
        files.find(|file| file["soname"].as_str().is_some_and(|name| name.starts_with(soname)));
    let path = file.and_then(|file| file["path"].as_str());
    Ok(folder.join(path.with_context(|| format!("{} has no {soname}", folder.display()))?))
}

/// An untimed run comes first, to warm the page cache.
fn warm_seconds(line: &Line, runs: u8) -> Result<f64> {
    let run = || {
        let status = command(line)
            .status()
            .with_context(|| format!("cannot start {}", line[0].display()))?;
        ensure!(status.success(), "{line:?} failed: {status}");
        Ok(())
    };
    run()?;
    super::measure::median_seconds(runs.into(), run)
}
