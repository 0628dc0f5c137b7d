//! The `launcher` suite: a ten-cell matrix of a template-heavy HIP project, built from cold caches
//! with no launcher, with ccache, and with `gfxforge cc`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use super::measure::{children_cpu_seconds, median};
use crate::tools::{self, Tool};
use crate::{checkout, current};

const TOOLS: &[Tool] = &["ccache", "cmake", "ninja", "g++"];
const TARGETS: [&str; 4] = ["gfx90a", "gfx942", "gfx1030", "gfx1100"];
/// Those that hipcc 5.2 knows.
const OLDER_TARGETS: [&str; 4] = ["gfx90a", "gfx906", "gfx908", "gfx1030"];

/// Compares the CPU time of a matrix with no launcher, ccache and `gfxforge cc` (5 minutes)
#[derive(clap::Args)]
pub(super) struct Args {
    /// The HIP compiler
    #[arg(long, default_value = "clang++-22")]
    compiler: String,
    /// Runs where hipcc is hipcc 7, and clang++-23 is installed
    #[arg(long)]
    current: bool,
    /// Builds only the lightest source, which tries the suite out and measures little
    #[arg(long)]
    quick: bool,
    /// Installs the system packages that are missing, and says which
    #[arg(long)]
    install_deps: bool,
}

/// One way of building the matrix.
struct Mode {
    name: &'static str,
    /// As a CMake list.
    launcher: String,
    /// CPU seconds for each cell.
    seconds: Vec<f64>,
}

struct Cell {
    targets: String,
    check_numerics: &'static str,
}

pub(super) fn run(args: Args, shell: &Shell) -> Result<()> {
    if args.current {
        let runner = current::runner(shell, args.install_deps)?;
        // Linked in there, it would not start on this machine.
        checkout::release_binary(shell)?;
        let (program, options, xtask) = (&runner[0], &runner[1..], std::env::current_exe()?);
        let (compiler, quick) = (args.compiler, args.quick.then_some("--quick"));
        let suite = cmd!(
            shell,
            "{program} {options...} {xtask} bench launcher --compiler {compiler} {quick...}"
        );
        return Ok(suite.run()?);
    }
    tools::provide(tools::lacking(TOOLS), args.install_deps)?;
    which::which(&args.compiler).with_context(|| format!("no compiler `{}`", args.compiler))?;
    let gfxforge = checkout::release_binary(shell)?;
    let folder = tempfile::tempdir()?;
    let work = folder.path();
    shell.set_var("GFXFORGE_STORE", work.join("store"));
    shell.set_var("CCACHE_DIR", work.join("ccache"));
    let checker = build_checker(shell, work)?;

    let launchers = [String::new(), "ccache".into(), format!("{};cc", gfxforge.display())];
    let mut modes: Vec<_> = (["plain", "ccache", "gfxforge cc"].into_iter().zip(launchers))
        .map(|(name, launcher)| Mode { name, launcher, seconds: Vec::new() })
        .collect();
    println!("{:<42}{:>9}{:>9}{:>13}", "CPU seconds", "plain", "ccache", "gfxforge cc");
    let mut registrations = 0;
    for (number, cell) in cells(&args).iter().enumerate() {
        // The modes take turns, so that a machine whose speed drifts treats them alike.
        let mut libraries = Vec::new();
        for mode in &mut modes {
            let build = work.join(format!("{} {number}", mode.name));
            mode.seconds.push(time_build(shell, &args, cell, mode, &build)?);
            libraries.push(build.join("libkernels.so"));
        }
        let name = format!("{} checks={}", cell.targets, cell.check_numerics);
        print_row(&name, &modes, |seconds| seconds[number]);
        registrations += check(shell, &checker, &libraries[0], &libraries[2])
            .with_context(|| format!("the cell {name} is wrong"))?;
    }
    print_row("all ten cells", &modes, |seconds| seconds.iter().sum());
    let cold = [&modes[0], &modes[2]];
    print_goals(&modes, cold_ratio(shell, &args, cold, work)?);
    println!(
        "Every library equals the plain build's, and all {registrations} kernels were found\n"
    );
    Ok(cmd!(shell, "{gfxforge} cc --stats").quiet().run()?)
}

/// Each target alone and then all four, in each of two variants.
fn cells(args: &Args) -> Vec<Cell> {
    let targets = if args.compiler.contains("hipcc") { OLDER_TARGETS } else { TARGETS };
    let lists = targets.map(str::to_owned).into_iter().chain([targets.join(";")]);
    (["OFF", "ON"].into_iter())
        .flat_map(|check_numerics| {
            lists.clone().map(move |targets| Cell { targets, check_numerics })
        })
        .collect()
}

/// The first cell with an empty cache, in the second mode against the first. One pair of builds
/// varies by more than the goal allows, so this is the median of several.
fn cold_ratio(shell: &Shell, args: &Args, modes: [&Mode; 2], work: &Path) -> Result<f64> {
    const PAIRS: usize = 5;
    let (cell, mut ratios) = (&cells(args)[0], Vec::new());
    for pair in 0..PAIRS {
        let _store = shell.push_env("GFXFORGE_STORE", work.join(format!("cold store {pair}")));
        let [plain, ours] = modes.map(|mode| {
            time_build(shell, args, cell, mode, &work.join(format!("cold {} {pair}", mode.name)))
        });
        ratios.push(ours? / plain?);
    }
    println!("{:<42}{ratios:.2?}", "cold single cell, each pair");
    median(ratios)
}

/// CPU seconds, less configuring.
fn time_build(shell: &Shell, args: &Args, cell: &Cell, mode: &Mode, build: &Path) -> Result<f64> {
    configure(shell, args, cell, mode, build)?;
    let before = children_cpu_seconds()?;
    cmd!(shell, "ninja -j1 --quiet -C {build}").quiet().ignore_stdout().run()?;
    Ok(children_cpu_seconds()? - before)
}

fn configure(shell: &Shell, args: &Args, cell: &Cell, mode: &Mode, build: &Path) -> Result<()> {
    let source = checkout::top().join("crates/chores/src/bench/launcher/project");
    let mut defines = vec![
        "-DCMAKE_BUILD_TYPE=Release".to_owned(),
        // Configuring is not timed, and without its trial compiles it is quick.
        "-DCMAKE_CXX_COMPILER_FORCED=ON".to_owned(),
        format!("-DCMAKE_CXX_COMPILER={}", args.compiler),
        format!("-DCMAKE_CXX_COMPILER_LAUNCHER={}", mode.launcher),
        format!("-DGPU_TARGETS={}", cell.targets),
        format!("-DCHECK_NUMERICS={}", cell.check_numerics),
    ];
    defines.extend(args.quick.then(|| "-DSOURCES=axpy.cpp".to_owned()));
    let command = cmd!(shell, "cmake -G Ninja -S {source} -B {build} {defines...}");
    Ok(command.env("HCC_AMDGPU_TARGET", TARGETS[0]).quiet().ignore_stdout().run()?)
}

fn build_checker(shell: &Shell, work: &Path) -> Result<PathBuf> {
    let source = checkout::top().join("crates/gfxforge/tests/launcher/registrations.cpp");
    let checker = work.join("registrations");
    cmd!(shell, "g++ -rdynamic {source} -o {checker}").quiet().run()?;
    Ok(checker)
}

/// Returns how many pairs of a registered kernel and a target were found.
fn check(shell: &Shell, checker: &Path, plain: &Path, ours: &Path) -> Result<usize> {
    ensure!(
        shell.read_binary_file(plain)? == shell.read_binary_file(ours)?,
        "its library differs from the plain build's"
    );
    let found = cmd!(shell, "{checker} {ours}").read()?.lines().count();
    ensure!(found > 0, "its library registers no kernel");
    Ok(found)
}

fn print_row(name: &str, modes: &[Mode], figure: impl Fn(&[f64]) -> f64) {
    let [plain, ccache, ours] = [0, 1, 2].map(|index| figure(&modes[index].seconds));
    println!("{name:<42}{plain:>9.1}{ccache:>9.1}{ours:>13.1}");
}

fn print_goals(modes: &[Mode], cold: f64) {
    let [plain, ccache, ours] = [0, 1, 2].map(|index| modes[index].seconds.iter().sum::<f64>());
    println!();
    for (name, ratio, goal) in [
        ("matrix, against plain", ours / plain, 1.0 / 3.0),
        ("matrix, against ccache", ours / ccache, 0.6),
        ("cold single cell, against plain", cold, 1.1),
    ] {
        let verdict = if ratio <= goal { "met" } else { "MISSED" };
        println!("{name:<42}{ratio:>9.3}   goal {goal:.3}: {verdict}");
    }
}
