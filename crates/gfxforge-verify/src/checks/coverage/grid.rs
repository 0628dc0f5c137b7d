//! The library-by-GPU grid, in which a library is only as whole as those that it loads.

use std::collections::{BTreeMap, BTreeSet};

use gfxforge_target::Target;

use super::demand::Links;
use crate::checks::device::{Assessment, Needs};
use crate::install::{FileId, Install};
use crate::{Code, Coverage, Examination, Finding, GridRow, Severity};

/// How one thing serves one device.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    /// The worst that a finding tells of.
    fault: Coverage,
    /// The worst that needs no finding: it was not built for the device, and nobody asks.
    unasked: Coverage,
}

impl Cell {
    const WHOLE: Self = Self { fault: Coverage::Full, unasked: Coverage::Full };

    fn coverage(self) -> Coverage {
        self.fault.max(self.unasked)
    }

    fn may_run(self) -> bool {
        self.coverage() < Coverage::Blocked
    }

    fn merge(&mut self, other: Self, at_worst: Coverage) {
        self.fault = self.fault.max(other.fault.min(at_worst));
        self.unasked = self.unasked.max(other.unasked.min(at_worst));
    }
}

/// How a file or folder serves each device.
#[derive(Clone)]
pub(super) struct Row {
    pub(super) file: Option<FileId>,
    /// Whether nobody asks any device of it.
    pub(super) is_surveyed: bool,
    cells: Vec<Cell>,
    needs: Vec<Needs>,
}

impl Row {
    /// Enters an assessment in a cell, and hands back its findings.
    pub(super) fn take(&mut self, column: usize, assessment: Assessment) -> Vec<Finding> {
        self.cells[column].fault = self.cells[column].fault.max(assessment.coverage);
        self.needs[column].add(assessment.needs);
        assessment.findings
    }

    /// The columns in which it has AMD code to load.
    pub(super) fn needs(&self) -> impl Iterator<Item = (usize, Needs)> {
        self.needs.iter().copied().enumerate().filter(|(_, needs)| needs.is_any())
    }

    pub(super) fn block(&mut self, column: usize) {
        self.cells[column].fault = self.cells[column].fault.max(Coverage::Blocked);
    }

    pub(super) fn not_built_for(&mut self, column: usize) {
        self.cells[column].unasked = Coverage::Missing;
    }
}

pub(super) struct Grid {
    pub(super) targets: Vec<Target>,
    /// Each taken alone, by name.
    pub(super) rows: BTreeMap<String, Row>,
}

impl Grid {
    pub(super) fn row(&mut self, file: Option<FileId>, name: &str, is_surveyed: bool) -> &mut Row {
        let columns = self.targets.len();
        let (cells, needs) = (vec![Cell::WHOLE; columns], vec![Needs::default(); columns]);
        self.rows.entry(name.to_owned()).or_insert(Row { file, is_surveyed, cells, needs })
    }

    fn gpu_columns(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.targets.len()).filter(|&at| self.targets[at] != Target::Cpu)
    }

    fn runs_on(&self, row: &Row) -> BTreeSet<Target> {
        self.gpu_columns()
            .filter(|&at| row.cells[at].may_run())
            .map(|at| self.targets[at])
            .collect()
    }

    /// Carries each row's lacks up to those that load it, and puts the result in the report.
    pub(super) fn finish(mut self, install: &Install, links: &Links, found: &mut Examination) {
        let alone: BTreeMap<FileId, Row> =
            self.rows.values().filter_map(|row| Some((row.file?, row.clone()))).collect();
        for (&id, row) in &alone {
            for needer in links.above(id) {
                let above = self.row(Some(needer), install.files[needer].name(), true);
                let pairs = above.cells.iter_mut().zip(&row.cells);
                pairs.for_each(|(cell, &below)| cell.merge(below, Coverage::Blocked));
            }
        }
        let columns: Vec<_> = self.gpu_columns().collect();
        if !columns.is_empty() {
            found.add(self.strangers(install, links, &alone));
        }
        self.block_unloadable(install, links, found);

        let serves =
            |at: usize| self.rows.values().all(|row| row.cells[at].coverage() <= Coverage::Partial);
        let served = columns.iter().filter(|&&at| !self.rows.is_empty() && serves(at));
        let report = &mut found.report;
        report.served = served.map(|&at| self.targets[at]).collect();
        report.gpus = columns.iter().map(|&at| self.targets[at]).collect();
        let grid_row = |(file, row): (String, Row)| {
            let unasked = columns.iter().filter(|&&at| row.cells[at].unasked > row.cells[at].fault);
            GridRow {
                file,
                cells: columns.iter().map(|&at| row.cells[at].coverage()).collect(),
                unasked: unasked.map(|&at| self.targets[at]).collect(),
                outside: row.file.is_some_and(|id| !install.files[id].is_subject),
            }
        };
        if !columns.is_empty() {
            report.grid = self.rows.into_iter().map(grid_row).collect();
        }
    }

    /// Finds the libraries that share no GPU with what they load. Where a GPU was asked for, the
    /// one that lacks it has a finding already.
    fn strangers(
        &mut self,
        install: &Install,
        links: &Links,
        alone: &BTreeMap<FileId, Row>,
    ) -> Vec<Finding> {
        let is_nowhere = |row: &&Row| row.is_surveyed && self.runs_on(row).is_empty();
        let nowhere: BTreeSet<FileId> =
            self.rows.values().filter(is_nowhere).filter_map(|row| row.file).collect();
        let (mut findings, mut causes) = (Vec::new(), Vec::new());
        for &id in &nowhere {
            let own = alone.get(&id).map(|row| self.runs_on(row));
            let below = links.below(id);
            let loaded = below.iter().filter_map(|id| Some((*id, alone.get(id)?)));
            let is_fault = |row: &Row| row.cells.iter().any(|cell| cell.fault == Coverage::Missing);
            if own.as_ref().is_some_and(BTreeSet::is_empty)
                || (own.is_none() && !below.is_disjoint(&nowhere))
                || (own.is_none() && loaded.clone().any(|(_, row)| is_fault(row)))
            {
                continue;
            }
            let mut loaded: Vec<_> = loaded.map(|(id, row)| (id, self.runs_on(row))).collect();
            let is_apart =
                |gpus: &BTreeSet<Target>| own.as_ref().is_some_and(|own| own.is_disjoint(gpus));
            if loaded.iter().any(|(_, gpus)| is_apart(gpus)) {
                loaded.retain(|(_, gpus)| is_apart(gpus));
            }
            findings.push(stranger(install, id, own.as_ref(), &loaded));
            causes.push(id);
        }
        for id in causes.into_iter().flat_map(|id| links.above(id).into_iter().chain([id])) {
            self.block(install.files[id].name());
        }
        findings
    }

    /// A library that the loader refuses serves nothing, and nor does what needs it.
    fn block_unloadable(&mut self, install: &Install, links: &Links, found: &Examination) {
        let stops_a_load =
            |finding: &&Finding| finding.severity == Severity::Error && finding.code.stops_a_load();
        let faults = found.report.findings.iter().filter(stops_a_load);
        let names: BTreeSet<&str> = faults.filter_map(|finding| finding.file.as_deref()).collect();
        let files = install.files.iter().enumerate();
        let unloadable = files.filter(|(_, file)| names.contains(file.name())).map(|(id, _)| id);
        let blocked: BTreeSet<_> =
            unloadable.flat_map(|id| links.above(id).into_iter().chain([id])).collect();
        blocked.into_iter().for_each(|id| self.block(install.files[id].name()));
    }

    fn block(&mut self, name: &str) {
        if let Some(row) = self.rows.get_mut(name) {
            (0..row.cells.len()).for_each(|column| row.block(column));
        }
    }
}

/// A library with no code of its own may be meant to choose among those that it loads.
fn stranger(
    install: &Install,
    id: FileId,
    own: Option<&BTreeSet<Target>>,
    loaded: &[(FileId, BTreeSet<Target>)],
) -> Finding {
    let list = |gpus: &BTreeSet<Target>| match gpus.len() {
        0 => "no GPU".to_owned(),
        _ => gpus.iter().map(Target::to_string).collect::<Vec<_>>().join(", "),
    };
    let each =
        |(id, gpus): &(FileId, _)| format!("{} serves {}", install.files[*id].name(), list(gpus));
    let (name, others) =
        (install.files[id].name(), loaded.iter().map(each).collect::<Vec<_>>().join("; "));
    let (severity, message) = match own {
        Some(own) => (
            Severity::Error,
            format!(
                "{name} shares no GPU with what it loads: it has code for {}; {others}",
                list(own)
            ),
        ),
        None => {
            (Severity::Warning, format!("the libraries that {name} loads share no GPU: {others}"))
        }
    };
    let finding = Finding::new(Code::MissingTarget, message).severity(severity).file(name);
    match loaded {
        [(only, _)] => finding.library(install.files[*only].name()),
        _ => finding,
    }
}
