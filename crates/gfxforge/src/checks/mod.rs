//! The commands that only read an install, and so build without the `orchestrator` feature.

#[cfg(feature = "verify")]
mod audit;
#[cfg(feature = "verify")]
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
    #[cfg(feature = "verify")]
    Audit(audit::Args),
    Inspect(inspect::Args),
    #[cfg(feature = "verify")]
    Diff(Box<diff::Args>),
}

impl Command {
    pub(crate) fn run(self, global: &Global) -> Result<Status> {
        match self {
            Self::Verify(args) => verify::run(*args, global),
            #[cfg(feature = "verify")]
            Self::Audit(args) => audit::run(&args, global),
            Self::Inspect(args) => inspect::run(args, global),
            #[cfg(feature = "verify")]
            Self::Diff(args) => diff::run(*args, global),
        }
    }
}
