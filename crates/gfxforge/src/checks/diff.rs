//! `gfxforge diff`.

use std::path::PathBuf;

use anyhow::Result;
use gfxforge_verify::diff::{DiffOptions, diff};

use crate::global::Global;
use crate::output::Status;
use crate::reports::Reports;

/// Shows what one variant or release loses and gains against another
///
/// Compares exports, targets, kernels and the size of each target's code.
/// Exits 0 if nothing is lost, 1 if something is, and 2 if they could not be compared.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder, file or archive to compare against
    old: PathBuf,
    /// The one that would replace it
    new: PathBuf,
    /// Says which losses break this library, program, rlib or install; may repeat
    #[arg(long, value_name = "PATH")]
    consumer: Vec<PathBuf>,
    /// Leaves out the files and folders whose name or path matches
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    #[command(flatten)]
    reports: Reports,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<Status> {
    let Args { old, new, consumer, exclude, reports } = args;
    reports.guard(|| {
        let diff = diff(&DiffOptions { old, new, consumers: consumer, exclude })?;
        reports.emit(&diff, global)?;
        Ok(diff.verdict.into())
    })
}
