//! `gfxforge inspect`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use gfxforge_verify::InspectOptions;

use super::unpacking::UnpackArgs;
use crate::global::Global;
use crate::output::Status;
use crate::reports::Reports;

/// Lists what is inside: needed libraries, targets and kernels
///
/// Exits 0, or 1 if a file is damaged or not understood, or 2 if there is nothing to list.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Folders, files, container images and archives (.deb, .rpm, .whl, .conda, .tar.*)
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Names the kernels of each target
    #[arg(long)]
    kernels: bool,
    /// Names each file's exports and imports
    #[arg(long)]
    symbols: bool,
    /// Leaves out the files and folders whose name or path matches
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    #[command(flatten)]
    unpack: UnpackArgs,
    #[command(flatten)]
    reports: Reports,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<Status> {
    let Args { paths, kernels, symbols, exclude, unpack, reports } = args;
    let options =
        |unpacking| InspectOptions { unpacking, paths, exclude, kernel_names: kernels, symbols };
    reports.guard(|| {
        let inspection =
            unpack.watch("reading", |unpacking| gfxforge_verify::inspect(&options(unpacking)))?;
        ensure!(
            !inspection.files.is_empty(),
            "the given paths hold no library, program or device code"
        );
        reports.emit(&inspection, global)?;
        let all_read = inspection.files.iter().all(|file| file.problems.is_empty());
        Ok(if all_read { Status::Whole } else { Status::NotWhole })
    })
}
