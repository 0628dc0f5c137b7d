//! `cargo xtask pack`: a folder of GPU tests and benchmarks for a machine with no Rust.

use anyhow::{Result, bail};

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_args: Args) -> Result<()> {
    bail!("`pack` is not available yet")
}
