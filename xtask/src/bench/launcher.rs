//! The `launcher` suite.

use anyhow::{Result, bail};
use xshell::Shell;

#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args, _shell: &Shell) -> Result<()> {
    bail!("the `launcher` suite is not available yet")
}
