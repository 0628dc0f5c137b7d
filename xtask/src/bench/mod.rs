//! `cargo xtask bench`: one module for each suite.

mod concretize;
mod gemm;
mod launcher;
mod measure;
mod rebuild;
mod verify;

use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};

/// Measures speed, and prints the figures
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    suite: Suite,
}

#[derive(clap::Subcommand)]
enum Suite {
    Verify(verify::Args),
    Concretize(concretize::Args),
    Rebuild(rebuild::Args),
    Launcher(launcher::Args),
    Gemm(gemm::Args),
}

pub(crate) fn run(args: Args) -> Result<()> {
    let shell = crate::shell()?;
    match args.suite {
        Suite::Verify(args) => verify::run(args, &shell),
        Suite::Concretize(args) => concretize::run(args, &shell),
        Suite::Rebuild(args) => rebuild::run(args, &shell),
        Suite::Launcher(args) => launcher::run(args, &shell),
        Suite::Gemm(args) => gemm::run(args, &shell),
    }
}

/// Builds the optimised `gfxforge` that users install, and returns its path.
fn release_binary(shell: &Shell) -> Result<PathBuf> {
    cmd!(shell, "cargo build --release --package gfxforge").run()?;
    Ok(crate::checkout().join("target/release/gfxforge"))
}
