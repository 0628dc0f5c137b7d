//! `gfxforge ci merge`: one grid from the reports of many jobs.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gfxforge_report::{Cell, Cells};

use crate::cells::Order;
use crate::cells::matrix::LoadedMatrix;
use crate::cli::Global;
use crate::commands::Reports;
use crate::output::{self, Status};

/// Merges the JSON reports of jobs or shards into one grid
///
/// A cell of the matrix that no report has is not checked, and the exit status is then not 0.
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
    let matrix = LoadedMatrix::load(global, &global.repository()?, args.file.as_deref(), false)?;
    let mut cells = unreported(&matrix.orders, |_| "no job reported this cell".to_owned());
    for path in &args.paths {
        for file in json_files(path).with_context(|| format!("cannot read {}", path.display()))? {
            if let Err(error) = add(&mut cells, &file) {
                output::note(&format!("warning: {error:#}"));
            }
        }
    }
    args.reports.emit(&cells, global)?;
    Ok(cells.outcome().into())
}

/// Every cell as not checked, which it stays until a report says otherwise.
pub(super) fn unreported(orders: &[Order], why: impl Fn(&str) -> String) -> Cells {
    let cell = |order: &Order| Cell { error: Some(why(&order.cell.name)), ..order.cell.clone() };
    Cells::new(orders.iter().map(cell).collect())
}

/// Merges the report in `file`, unless it was made from another matrix.
pub(super) fn add(cells: &mut Cells, file: &Path) -> Result<()> {
    let read = || -> Result<Cells> { Ok(Cells::from_json(&fs::read_to_string(file)?)?) };
    let report = read().with_context(|| format!("{} is left out", file.display()))?;
    let identity = |cell: &Cell| (cell.name.clone(), cell.spec.clone(), cell.expected_code);
    let known: BTreeSet<_> = cells.cells.iter().map(identity).collect();
    if let Some(stranger) = report.cells.iter().find(|cell| !known.contains(&identity(cell))) {
        anyhow::bail!(
            "{} is left out: its cell {:?} is not one of this matrix",
            file.display(),
            stranger.name
        );
    }
    cells.merge(report);
    Ok(())
}

fn json_files(path: &Path) -> std::io::Result<Vec<PathBuf>> {
    if !path.metadata()?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() || entry.path().extension().is_some_and(|end| end == "json")
        {
            files.extend(json_files(&entry.path())?);
        }
    }
    files.sort();
    Ok(files)
}
