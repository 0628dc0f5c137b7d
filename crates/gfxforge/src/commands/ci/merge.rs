//! `gfxforge ci merge`: one grid from the reports of many jobs.

use std::path::PathBuf;

use anyhow::{Context, Result};
use gfxforge_ci::merge;
use gfxforge_report::Cells;

use crate::cells::matrix::LoadedMatrix;
use crate::global::Global;
use crate::output::{self, Status};
use crate::reports::Reports;

/// Merges the JSON reports of jobs or shards into one grid
///
/// A cell of the matrix that no report has is unchecked, and the exit status is then not 0.
#[derive(clap::Args)]
pub(super) struct Args {
    /// JSON reports of `matrix`, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The matrix file [default: matrix.toml beside the recipes]
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    #[command(flatten)]
    reports: Reports,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<Status> {
    // The merged report may replace one of its inputs, so those are read first.
    let inputs = read_inputs(&args.paths);
    args.reports.guard(|| {
        let inputs = inputs?;
        let matrix =
            LoadedMatrix::load(global, &global.repository()?, args.file.as_deref(), false)?;
        let mut cells =
            merge::unreported(&matrix.cells(), |_| "no job reported this cell".to_owned());
        for (file, report) in inputs {
            if let Err(error) = report.and_then(|report| merge::add(&mut cells, report, &file)) {
                output::note(&format!("warning: {error:#}"));
            }
        }
        args.reports.emit(&cells, global)?;
        Ok(cells.outcome().into())
    })
}

fn read_inputs(paths: &[PathBuf]) -> Result<Vec<(PathBuf, Result<Cells>)>> {
    let mut inputs = Vec::new();
    for path in paths {
        let files =
            merge::json_files(path).with_context(|| format!("cannot read {}", path.display()))?;
        inputs.extend(files.into_iter().map(|file| (file.clone(), merge::read(&file))));
    }
    Ok(inputs)
}
