//! The library-by-GPU grid, in which a library is only as whole as those that it loads.

use std::collections::{BTreeMap, BTreeSet};

use gfxforge_target::Target;

use super::Verdict;
use super::runtime::Needs;
use crate::install::{FileId, Install};
use crate::symbols::Process;
use crate::{Coverage, Finding, GridRow, Report};

/// How a file or folder, taken alone, serves each device.
pub(super) struct Row {
    pub(super) file: Option<FileId>,
    name: String,
    pub(super) cells: Vec<Coverage>,
    pub(super) needs: Needs,
}

impl Row {
    pub(super) fn new(file: Option<FileId>, name: &str, devices: usize) -> Self {
        Self {
            file,
            name: name.to_owned(),
            cells: vec![Coverage::Full; devices],
            needs: Needs::default(),
        }
    }

    /// Enters a verdict in a cell, and hands back its findings.
    pub(super) fn take(&mut self, column: usize, verdict: Verdict) -> Vec<Finding> {
        self.cells[column] = self.cells[column].max(verdict.coverage);
        self.needs.add(verdict.needs);
        verdict.findings
    }
}

/// Adds a row, or merges it into that of the same file.
pub(super) fn add(rows: &mut Vec<Row>, new: Row) {
    let Some(row) = rows.iter_mut().find(|row| row.name == new.name) else { return rows.push(new) };
    row.needs.add(new.needs);
    row.cells.iter_mut().zip(new.cells).for_each(|(cell, other)| *cell = other.max(*cell));
}

pub(super) fn fill(
    report: &mut Report,
    install: &Install,
    processes: &[Process],
    mut rows: Vec<Row>,
    targets: &[Target],
) {
    let mut needers = BTreeMap::<FileId, BTreeSet<FileId>>::new();
    for process in processes {
        for member in &process.members {
            for &need in member.needs.values().flatten() {
                needers.entry(process.members[need].file).or_default().insert(member.file);
            }
        }
    }
    let mut inherited = Vec::new();
    for row in &rows {
        let (mut pending, mut seen) = (Vec::from_iter(row.file), BTreeSet::from_iter(row.file));
        while let Some(file) = pending.pop() {
            for &needer in
                needers.get(&file).into_iter().flatten().filter(|&&needer| seen.insert(needer))
            {
                let cells = row.cells.iter().map(|&cell| cell.min(Coverage::Blocked)).collect();
                inherited
                    .push(Row { cells, ..Row::new(Some(needer), install.files[needer].name(), 0) });
                pending.push(needer);
            }
        }
    }
    inherited.into_iter().for_each(|row| add(&mut rows, row));
    rows.sort_by(|a, b| a.name.cmp(&b.name));

    let columns: Vec<_> = (0..targets.len()).filter(|&at| targets[at] != Target::Cpu).collect();
    let is_served =
        |&at: &usize| !rows.is_empty() && rows.iter().all(|row| row.cells[at] <= Coverage::Partial);
    report.gpus = columns.iter().map(|&at| targets[at].to_string()).collect();
    report.served =
        columns.iter().copied().filter(is_served).map(|at| targets[at].to_string()).collect();
    if !columns.is_empty() {
        let grid_row = |row: Row| GridRow {
            cells: columns.iter().map(|&at| row.cells[at]).collect(),
            file: row.name,
        };
        report.grid = rows.into_iter().map(grid_row).collect();
    }
}
