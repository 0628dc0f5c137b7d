//! The `first-compile` suite: what a newcomer waits for before the first build starts.

use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::measure::children_cpu_seconds;
use crate::checkout;

/// Compiles `cargo xtask` from nothing, beside an earlier commit's
#[derive(clap::Args)]
pub(super) struct Args {
    /// The commit to compare with; the default is release 0.1
    #[arg(long, default_value = "f44bd5d")]
    earlier: String,
}

pub(super) fn run(args: &Args, shell: &Shell) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (commit, source) = (&args.earlier, scratch.path().join("source"));
    let archive = scratch.path().join("source.tar");
    cmd!(shell, "git archive --prefix=source/ --output={archive} --end-of-options {commit}")
        .run()?;
    cmd!(shell, "tar -xf {archive} -C").arg(scratch.path()).run()?;
    for top in [&source, checkout::top()] {
        cmd!(shell, "cargo fetch --quiet --manifest-path {top}/Cargo.toml").run()?;
    }
    // They run at once, so that other work on the machine slows them alike.
    let earlier = start(&source, &scratch.path().join("earlier"))?;
    let current = start(checkout::top(), &scratch.path().join("current"))?;
    let (earlier, current) = (cpu_seconds(earlier), cpu_seconds(current));
    let (earlier, current) = (earlier?, current?);
    println!("{commit:14} {earlier:6.1} s of CPU");
    println!("{:14} {current:6.1} s of CPU, {:.2} of that", "this checkout", current / earlier);
    Ok(())
}

fn start(top: &Path, target_dir: &Path) -> Result<Child> {
    let mut cargo = Command::new("cargo");
    cargo.args(["xtask", "build", "--help"]).current_dir(top).stdout(Stdio::null());
    cargo.env("CARGO_TARGET_DIR", target_dir).env("CARGO_BUILD_JOBS", "1");
    Ok(cargo.spawn()?)
}

fn cpu_seconds(mut cargo: Child) -> Result<f64> {
    let before = children_cpu_seconds()?;
    ensure!(cargo.wait()?.success(), "a compile failed");
    Ok(children_cpu_seconds()? - before)
}
