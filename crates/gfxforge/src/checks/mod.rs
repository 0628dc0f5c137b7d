//! The commands that only read an install, and so build without the `orchestrator` feature.

mod audit;
mod diff;
mod inspect;
mod unpacking;
mod verify;

use anyhow::Result;

use crate::global::Global;
use crate::output::Status;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Verify(Box<verify::Args>),
    Audit(audit::Args),
    Inspect(inspect::Args),
    Diff(Box<diff::Args>),
}

impl Command {
    pub(crate) fn run(self, global: &Global) -> Result<Status> {
        match self {
            Self::Verify(args) => verify::run(*args, global),
            Self::Audit(args) => audit::run(&args, global),
            Self::Inspect(args) => inspect::run(args, global),
            Self::Diff(args) => diff::run(*args, global),
        }
    }
}
