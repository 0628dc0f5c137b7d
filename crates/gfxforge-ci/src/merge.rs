//! One report from those of many jobs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail};
use gfxforge_report::{Cell, Cells};

/// Every cell as unchecked, which it stays until a report says otherwise.
pub fn unreported(cells: &[Cell], why: impl Fn(&str) -> String) -> Cells {
    let cell = |cell: &Cell| Cell { error: Some(why(&cell.name)), ..cell.clone() };
    Cells::new(cells.iter().map(cell).collect())
}

/// Reads a job's report.
pub fn read(file: &Path) -> Result<Cells> {
    let read = || -> Result<Cells> { Ok(Cells::from_json(&fs::read_to_string(file)?)?) };
    read().with_context(|| format!("{} is left out", file.display()))
}

/// Merges the report that came from `file`, unless it was made from another matrix.
pub fn add(cells: &mut Cells, report: Cells, file: &Path) -> Result<()> {
    let identity = |cell: &Cell| (cell.name.clone(), cell.spec.clone(), cell.expected_codes());
    let known: BTreeSet<_> = cells.cells.iter().map(identity).collect();
    if let Some(stranger) = report.cells.iter().find(|cell| !known.contains(&identity(cell))) {
        let (file, name) = (file.display(), &stranger.name);
        bail!("{file} is left out: its cell {name:?} is not one of this matrix");
    }
    cells.merge(report);
    Ok(())
}

/// The file itself, or the JSON files at any depth of a folder.
pub fn json_files(path: &Path) -> io::Result<Vec<PathBuf>> {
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
