//! What this project's own stack costs to build: up to date, and the whole matrix from cold.

use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::measure::{children_cpu_seconds, median};
use crate::checkout;

const REPEATS: usize = 21;

/// Times an up-to-date build of this project's stack, and on request its matrix from cold
#[derive(clap::Args)]
pub(super) struct Args {
    /// Also builds the whole matrix in an empty store, with the launcher and without
    #[arg(long)]
    matrix: bool,
}

pub(super) fn run(args: Args, shell: &Shell) -> Result<()> {
    let gfxforge = checkout::release_binary(shell)?;
    let scratch = shell.create_temp_dir()?;
    let store = scratch.path().join("store");
    up_to_date(shell, &gfxforge, None)?;
    if args.matrix {
        for words in [["matrix"].as_slice(), &["matrix", "--no-launcher"]] {
            shell.remove_path(&store)?;
            let Cost { wall, cpu } = measure(shell, &gfxforge, &store, words)?;
            println!("cold `{}`: {cpu:.0} CPU s, {wall:.0} s", words.join(" "));
        }
    }
    Ok(())
}

/// Each program builds the stack that it carries, into a store of its own.
pub(super) fn up_to_date(shell: &Shell, gfxforge: &Path, earlier: Option<&Path>) -> Result<()> {
    let scratch = shell.create_temp_dir()?;
    let _inside = shell.push_dir(scratch.path());
    for variant in ["~tensile", "+tensile"] {
        let words = ["build", variant, "--target", "gfx90a"];
        let (mut now, mut then) = (Vec::new(), Vec::new());
        for _ in 0..=REPEATS {
            now.push(measure(shell, gfxforge, Path::new("now"), &words)?.wall);
            if let Some(earlier) = earlier {
                then.push(measure(shell, earlier, Path::new("then"), &words)?.wall);
            }
        }
        // The first run of each is the one that builds.
        let now = median(now.split_off(1))?;
        print!("up-to-date `{}`: {now:.3} s, median of {REPEATS}", words.join(" "));
        if earlier.is_some() {
            let then = median(then.split_off(1))?;
            print!("; the earlier release {then:.3} s, ratio {:.2}", now / then);
        }
        println!();
    }
    Ok(())
}

struct Cost {
    wall: f64,
    cpu: f64,
}

fn measure(shell: &Shell, gfxforge: &Path, store: &Path, words: &[&str]) -> Result<Cost> {
    let mut command: std::process::Command =
        cmd!(shell, "{gfxforge} {words...} --store {store}").env_remove("GFXFORGE_CACHE").into();
    let (start, cpu) = (Instant::now(), children_cpu_seconds()?);
    let output = command.stdin(Stdio::null()).output()?;
    let cost = Cost { wall: start.elapsed().as_secs_f64(), cpu: children_cpu_seconds()? - cpu };
    ensure!(
        output.status.success(),
        "`{}` failed:\n{}",
        words.join(" "),
        String::from_utf8_lossy(&output.stdout)
    );
    Ok(cost)
}
