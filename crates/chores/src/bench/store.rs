//! What the store costs at scale: many files, many prefixes, many cells.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use gfxforge_store::{Key, Record, Store, digest_bytes};
use xshell::{Cmd, Shell, cmd};

use super::measure::median;
use crate::checkout;
use crate::tools::{self, Tool};

const TOOLS: &[Tool] = &["cmake", "g++", "/usr/bin/time"];
const FILES: usize = 20_000;
const PREFIXES: usize = 1_000;
const SOURCES_OF_A_PREFIX: usize = 2_000;
const CELLS: usize = 100;
const RUNS: usize = 5;

/// Measures a package of many files, the memory of `find` and `matrix`, and an up-to-date build
#[derive(clap::Args)]
pub(super) struct Args {
    /// An earlier release's gfxforge, whose up-to-date build is timed in turn with today's
    #[arg(long, value_name = "PROGRAM")]
    earlier: Option<PathBuf>,
    /// Installs the system packages that are missing
    #[arg(long)]
    install_deps: bool,
}

pub(super) fn run(args: Args, shell: &Shell) -> Result<()> {
    tools::provide(tools::lacking(TOOLS), args.install_deps)?;
    let gfxforge = checkout::release_binary(shell)?;
    let earlier = args.earlier.map(fs::canonicalize).transpose()?;
    let scratch = shell.create_temp_dir()?;
    let _inside = shell.push_dir(scratch.path());
    let _no_cache = shell.push_env("GFXFORGE_CACHE", "");
    write_project(shell)?;
    many_files(shell, &gfxforge)?;
    many_prefixes(shell, &gfxforge)?;
    many_cells(shell, &gfxforge)?;
    super::rebuild::up_to_date(shell, &gfxforge, earlier.as_deref())
}

/// It installs all its files, or only one if it is given a `cell`.
fn write_project(shell: &Shell) -> Result<()> {
    for number in 0..FILES {
        let text = format!("// {number}\n").repeat(200);
        shell.write_file(format!("many/include/{}/{number}.h", number % 200), text)?;
    }
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(many NONE)\n\
                 if(CELL)\n  install(FILES CMakeLists.txt DESTINATION share)\n\
                 else()\n  install(DIRECTORY include DESTINATION .)\nendif()\n";
    shell.write_file("many/CMakeLists.txt", lists)?;
    let recipe = format!(
        "name = 'many'\ncontains = 'files'\n[[version]]\nnumber = '1'\npath = '../many'\n\
         [variants.cell]\ndefault = '0'\nvalues = {:?}\n\
         [build]\nsystem = 'cmake'\ndefines = {{ CELL = '{{variant.cell}}' }}\n",
        Vec::from_iter(0..=CELLS)
    );
    shell.write_file("recipes/many.toml", recipe)?;
    let cells: Vec<String> = (1..=CELLS).map(|cell| format!("cell={cell}")).collect();
    Ok(shell.write_file("recipes/matrix.toml", format!("[[matrix]]\nrows = [{cells:?}]\n"))?)
}

fn many_files(shell: &Shell, gfxforge: &Path) -> Result<()> {
    // Without its line for each file, as gfxforge runs it.
    cmd!(shell, "cmake -S many -B plain -DCMAKE_INSTALL_MESSAGE=NEVER").quiet().read()?;
    let seconds = |command: Cmd<'_>| -> Result<f64> {
        cmd!(shell, "sync").quiet().run()?;
        let start = Instant::now();
        command.quiet().output()?;
        Ok(start.elapsed().as_secs_f64())
    };
    let (mut plain, mut ours) = (Vec::new(), Vec::new());
    for run in (0..RUNS).map(|run| run.to_string()) {
        plain.push(seconds(cmd!(shell, "cmake --install plain --prefix prefix-{run}"))?);
        // The compilers are asked about themselves once for each store, not for each package.
        cmd!(shell, "{gfxforge} explain cell=1 --store store-{run}").quiet().read()?;
        ours.push(seconds(cmd!(shell, "{gfxforge} build --store store-{run}"))?);
    }
    let (plain, ours) = (median(plain)?, median(ours)?);
    println!(
        "{FILES} files: `build` {ours:.2} s, `cmake --install` {plain:.2} s, ratio {:.2}, medians of {RUNS}",
        ours / plain
    );
    Ok(())
}

fn many_prefixes(shell: &Shell, gfxforge: &Path) -> Result<()> {
    let store = Store::open(&shell.current_dir().join("prefixes"))?;
    let mut key = Key::default();
    for number in 0..SOURCES_OF_A_PREFIX {
        key.set(format!("source include/{number}.h"), digest_bytes(number.to_string()));
    }
    for version in 0..PREFIXES {
        key.set("version", version.to_string());
        let record = Record::new("many", format!("many@={version}"), key.clone(), Vec::new());
        let claim = store.claim(&record.id, || ())?;
        shell.write_file(claim.work().join("stage/share/notes"), "notes")?;
        claim.install(&claim.work().join("stage"), record)?;
    }
    let (listed, cost) = peak_memory(shell, gfxforge, &["find", "--store=prefixes"])?;
    ensure!(listed.lines().count() == PREFIXES, "`find` did not list every prefix");
    println!("`find` over {PREFIXES} prefixes of {SOURCES_OF_A_PREFIX} sources each: {cost}");
    Ok(())
}

fn many_cells(shell: &Shell, gfxforge: &Path) -> Result<()> {
    for state in ["cold", "up to date"] {
        let (_, cost) = peak_memory(shell, gfxforge, &["matrix", "--store=cells"])?;
        println!("`matrix` of {CELLS} cells over {FILES} source files, {state}: {cost}");
    }
    Ok(())
}

/// What a command prints, and its largest resident size and its time as text.
fn peak_memory(shell: &Shell, gfxforge: &Path, words: &[&str]) -> Result<(String, String)> {
    let timed = cmd!(shell, "/usr/bin/time --format='%M %e' --output=cost {gfxforge} {words...}");
    let printed = timed.quiet().ignore_stderr().read()?;
    let cost = shell.read_file("cost")?;
    let (kibibytes, seconds) = cost.trim().split_once(' ').unwrap_or_default();
    Ok((printed, format!("{:.0} MB, {seconds} s", kibibytes.parse::<f64>()? * 1024.0 / 1e6)))
}
