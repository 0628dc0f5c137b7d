//! Matrix files: the cells to build, and what each should turn out to be.

mod cell;
mod ci;
mod expand;
mod naming;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub use cell::Cell;
pub use ci::{Ci, Slurm};
use expand::{Entry, Expander};

use gfxforge_util::suggest;

use crate::reader::{Item, Table, read_document};
use crate::{Located, Place, Repository, Result, SourceFile};

/// A matrix file, expanded.
#[derive(Debug)]
pub struct Matrix {
    /// The cells, in the order written, each once.
    pub cells: Vec<Cell>,
    /// How CI jobs are to run.
    pub ci: Ci,
    /// The waiver file that applies to every cell.
    pub waivers: Option<Located<PathBuf>>,
    /// The findings that fail a cell though they are warnings, as `--deny` takes them.
    pub deny: Vec<Located<String>>,
}

/// The cells read so far. One that is asked for again stays where it first stood.
#[derive(Default)]
struct Cells {
    list: Vec<Cell>,
    by_request: HashMap<String, usize>,
}

impl Cells {
    fn add(&mut self, entry: Entry, place: Place) -> Result<&mut Cell> {
        let index = *self.by_request.entry(entry.request.to_string()).or_insert(self.list.len());
        if index == self.list.len() {
            expand::check_size(index + 1, &place)?;
            let (row, column) = naming::labels(&entry.request);
            let (name, request) = (String::new(), entry.request);
            self.list.push(Cell {
                name,
                row,
                column,
                request,
                expected_findings: Vec::new(),
                place,
            });
        }
        Ok(&mut self.list[index])
    }
}

/// Reads `expect`: `"complete"`, the code of a finding, or a list of codes.
fn read_expectation(item: Item<'_>) -> Result<Vec<Located<String>>> {
    let unnamed = |item: Item<'_>| {
        let error = item.error("an expected failure names its finding");
        error.hint("for example `expect = \"unresolved-symbol\"`")
    };
    let code = |item: Item<'_>| match item.text()? {
        "complete" | "incomplete" | "failed" => Err(unnamed(item)),
        _ => item.located_string(),
    };
    match item.elements().as_slice() {
        [] => Err(unnamed(item)),
        [only] if only.text()? == "complete" => Ok(Vec::new()),
        codes => codes.iter().copied().map(code).collect(),
    }
}

impl Matrix {
    /// Reads a matrix file, and checks each of its specs against `repository`.
    pub fn load(path: &Path, repository: &Repository) -> Result<Self> {
        read_document(&SourceFile::read(path)?, |table| Self::read(table, repository))
    }

    fn read(table: Table<'_>, repository: &Repository) -> Result<Self> {
        let table = table
            .only(&["format", "waivers", "deny", "lists", "matrix", "cell", "expect", "ci"])?;
        let expander = Expander::new(repository, table.map("lists", Ok)?);
        let mut cells = Cells::default();
        let mut blocks = [table.list("matrix", Ok)?, table.list("cell", Ok)?].concat();
        blocks.sort_by_key(|block| block.place().span.start);
        for block in blocks {
            let is_single = block.key() == "cell";
            let keys =
                if is_single { ["spec", "name", "expect"] } else { ["rows", "exclude", "expect"] };
            let block = block.table(&keys)?;
            let entries = if is_single {
                vec![expander.single(block.require("spec")?)?]
            } else {
                expander.product(&block, 0)?
            };
            let expected = block.optional("expect", read_expectation)?;
            for entry in entries {
                let cell = cells.add(entry, block.place())?;
                if let Some(expected) = &expected {
                    cell.expected_findings.clone_from(expected);
                }
                if let Some(name) = block.optional("name", naming::read_name)? {
                    (cell.name, cell.place) = (name.value, name.place);
                }
            }
        }
        let mut cells = cells.list;
        if cells.is_empty() {
            let error = table.place().error("this matrix has no cells");
            return Err(error.hint("add a `[[matrix]]` with `rows`, or a `[[cell]]` with a `spec`"));
        }
        table.list("expect", |rule| apply_expectation(rule, &expander, &mut cells))?;
        naming::name_cells(&mut cells)?;
        Ok(Self {
            cells,
            ci: table.optional("ci", Ci::read)?.unwrap_or_default(),
            waivers: table.optional("waivers", |item| Ok(item.place().hold(item.disk_path()?)))?,
            deny: table.list("deny", Item::located_string)?,
        })
    }

    /// Checks that each expected finding is one of `codes`.
    pub fn check_finding_codes(&self, codes: &[&str]) -> Result<()> {
        let mut expected = self.cells.iter().flat_map(|cell| &cell.expected_findings);
        let Some(code) = expected.find(|code| !codes.contains(&code.as_str())) else {
            return Ok(());
        };
        let error = code.place.error(format!("unknown finding `{code}`"));
        Err(error.help(suggest(code, codes.iter().copied())))
    }
}

/// Applies an `[[expect]]` table to each cell that satisfies its `when`.
fn apply_expectation(rule: Item<'_>, expander: &Expander<'_>, cells: &mut [Cell]) -> Result<()> {
    let rule = rule.table(&["when", "finding"])?;
    let when = expander.single(rule.require("when")?)?;
    let expected = read_expectation(rule.require("finding")?)?;
    let mut chosen = cells.iter_mut().filter(|cell| when.selects(&cell.request)).peekable();
    if chosen.peek().is_none() {
        return Err(when.place.error("no cell satisfies this").hint("defaults do not count here"));
    }
    chosen.for_each(|cell| cell.expected_findings.clone_from(&expected));
    Ok(())
}
