//! Holds each row of the grid to the HIP runtime that would load it.

use std::collections::BTreeSet;

use super::grid::{Grid, Row};
use crate::checks::loader::Process;
use crate::checks::runtime::{Minimum, Runtimes};
use crate::install::{Install, is_platform_library};
use crate::{Code, Examination, HipNeed, Severity};
use gfxforge_target::Target;

pub(super) fn check(
    install: &Install,
    grid: &mut Grid,
    processes: &[Process],
    found: &mut Examination,
) {
    let runtimes = Runtimes::of(install, processes);
    for (name, row) in &mut grid.rows {
        let judge = |(column, needs)| {
            Some((column, needs, runtimes.objections(row.file, name, grid.targets[column], needs)?))
        };
        let Some(columns) = row.needs().map(judge).collect::<Option<Vec<_>>>() else {
            found.cannot_look_for(Code::RuntimeTooOld, name, "no HIP runtime is loaded with it");
            continue;
        };
        let mut all = columns.iter().map(|(.., findings)| findings);
        let runs_somewhere = all.any(|each| each.iter().all(|f| f.severity != Severity::Error));
        for (column, needs, mut findings) in columns {
            // A family has members that are younger than the runtime, and nobody asked for this one.
            if row.is_surveyed
                && runs_somewhere
                && !needs.is_specific
                && !findings.is_empty()
                && findings.iter().all(|f| f.target.is_some())
            {
                row.not_built_for(column);
                continue;
            }
            if findings.iter().any(|finding| finding.severity == Severity::Error) {
                row.block(column);
            }
            // Nobody asked for this GPU, and the library is of use on another.
            if row.is_surveyed && runs_somewhere {
                findings.iter_mut().for_each(|finding| finding.severity = Severity::Warning);
            }
            found.add(findings);
        }
    }
    found.report.needs_hip = oldest_release(install, grid, processes, &found.report.targets);
}

/// The release that serves all the GPUs that were asked for, or with none any one.
fn oldest_release(
    install: &Install,
    grid: &Grid,
    processes: &[Process],
    asked: &[Target],
) -> Option<HipNeed> {
    let mut linked = Minimum::default();
    let loaded: BTreeSet<_> = processes.iter().flat_map(Process::files).collect();
    let files = loaded.into_iter().map(|id| &install.files[id]);
    files
        .filter(|file| !is_platform_library(&file.soname()))
        .for_each(|file| linked.add_links(file));

    let mut columns = vec![None; grid.targets.len()];
    let cells = |(name, row)| Row::needs(row).map(move |(column, needs)| (name, column, needs));
    for (name, column, needs) in grid.rows.iter().flat_map(cells) {
        let (minimum, rows): &mut (Minimum, usize) =
            columns[column].get_or_insert_with(|| (linked.clone(), 0));
        minimum.add_code(name, grid.targets[column], needs);
        *rows += 1;
    }
    let columns = grid.targets.iter().zip(columns);
    let chosen = if asked.is_empty() {
        let with_code = columns.filter_map(|(_, column)| column);
        with_code.min_by_key(|(minimum, rows)| (usize::MAX - rows, minimum.release()))
    } else {
        let wanted =
            columns.filter_map(|(target, column)| column.filter(|_| asked.contains(target)));
        wanted.max_by_key(|(minimum, _)| minimum.release())
    };
    chosen.map_or(linked, |(minimum, _)| minimum).need()
}
