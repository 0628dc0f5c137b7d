//! The `unpack` suite: checking a Debian package, beside merely unpacking it.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use xshell::Shell;

use super::measure::{children_cpu_seconds, median_seconds};
use crate::checkout;

/// Times `verify` on a .deb file against `dpkg-deb -x`, both in TMPDIR
#[derive(clap::Args)]
pub(super) struct Args {
    /// A package with device code, such as Debian's librocblas4
    package: PathBuf,
    /// What the package depends on, unpacked
    #[arg(long, default_value = "/")]
    root: PathBuf,
    /// The GPU of the run that asks for one
    #[arg(long, default_value = "gfx90a")]
    target: String,
    /// How often to time each command; the median counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// Times this gfxforge instead of building one
    #[arg(long)]
    binary: Option<PathBuf>,
}

pub(super) fn run(args: Args, shell: &Shell) -> Result<()> {
    let gfxforge = args.binary.map_or_else(|| checkout::release_binary(shell), Ok)?;
    let scratch = tempfile::tempdir()?;
    let unpacked = scratch.path().join("unpacked");
    let mut commands = [Command::new("dpkg-deb"), Command::new(&gfxforge), Command::new(&gfxforge)];
    commands[0].arg("-x").args([&args.package, &unpacked]);
    for verify in &mut commands[1..] {
        verify.arg("verify").arg(&args.package).arg("--root").arg(&args.root);
    }
    commands[2].args(["--target", &args.target]);

    fs::read(&args.package).with_context(|| format!("cannot read {}", args.package.display()))?;
    // The commands take turns, so that other work on the machine slows them alike.
    let mut samples = [const { Vec::new() }; 3];
    for _ in 0..args.runs {
        for (command, samples) in commands.iter_mut().zip(&mut samples) {
            samples.push(time(command)?);
            if unpacked.exists() {
                fs::remove_dir_all(&unpacked)?;
            }
        }
    }
    let medians = samples.map(|mut samples| {
        samples.sort_by(|a, b| a.0.total_cmp(&b.0));
        samples[samples.len() / 2]
    });
    println!("{} cores, median of {}", thread::available_parallelism()?, args.runs);
    let names = ["dpkg-deb -x", "verify", &format!("verify --target {}", args.target)];
    for (name, (seconds, cpu)) in names.iter().zip(medians) {
        let ratio = seconds / medians[0].0;
        println!("{name:24} {seconds:7.2} s  {cpu:7.2} s of CPU  {ratio:5.2} of dpkg-deb's time");
    }
    Ok(())
}

/// Its wall time and its CPU time.
fn time(command: &mut Command) -> Result<(f64, f64)> {
    let before = children_cpu_seconds()?;
    let seconds = median_seconds(1, || {
        let done = command.stdout(Stdio::null()).output();
        let done = done.with_context(|| format!("cannot start {command:?}"))?;
        ensure!(done.status.success(), "{command:?} failed: {}; is --root right?", done.status);
        Ok(())
    })?;
    Ok((seconds, children_cpu_seconds()? - before))
}
