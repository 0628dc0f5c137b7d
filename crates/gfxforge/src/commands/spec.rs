//! `gfxforge spec`.

use anyhow::{Result, bail};

use crate::cli::Global;
use crate::output::Status;

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_args: Args, _global: &Global) -> Result<Status> {
    bail!("`spec` is not available yet")
}
