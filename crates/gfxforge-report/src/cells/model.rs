//! Cells, shaped as their JSON is.

use std::collections::BTreeMap;
use std::path::PathBuf;

use gfxforge_target::Target;
use gfxforge_verify::policy::{self, Surprise};
use gfxforge_verify::{
    Checked, Code, ConsumerReport, FORMAT, FileReport, Finding, HipNeed, Report, Verdict, Waived,
    check_format,
};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::findings::tally;
use crate::words::list;

/// The cells of one run, or of several that were merged.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cells {
    format: u32,
    /// In the matrix's order.
    pub cells: Vec<Cell>,
    /// Whether they are the members of a collection that somebody else built.
    #[serde(skip)]
    pub is_audit: bool,
}

/// One request, built and verified.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cell {
    /// Unique in its matrix, and fit for a folder or a job.
    pub name: String,
    /// The request.
    pub spec: String,
    /// The hash of the Spack root that it stands for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash: Option<String>,
    /// Its row in the grid. Empty outside a matrix.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub row: String,
    /// Its column in the grid. Empty outside a matrix.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub column: String,
    /// How it came out.
    pub verdict: CellVerdict,
    /// How it should come out.
    pub expected: Expected,
    /// The error that a cell which should be incomplete must have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_code: Option<Code>,
    /// The other errors that it must have.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also_expected: Vec<Code>,
    /// Why it did not build or was not checked. May span lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// What to change, such as a variant.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub advice: Vec<String>,
    /// What is wrong with what was installed.
    pub findings: Vec<Finding>,
    /// The findings that a waiver accepts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waived: Vec<Waived>,
    /// Dependencies first.
    pub packages: Vec<Package>,
    /// The recipes' tests, if they were asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<Test>,
    /// The targets that were judged.
    pub targets: Vec<Target>,
    /// The oldest HIP release on which it can run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs_hip: Option<HipNeed>,
    /// The assumed libraries that it takes from the user's machine.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<String>,
    /// How much the verifier looked at.
    pub checked: Checked,
    /// What each consumer imports from its provider.
    pub consumers: Vec<ConsumerReport>,
    /// What is inside the installed files.
    pub files: Vec<FileReport>,
}

/// How a cell came out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CellVerdict {
    /// It built, and is whole.
    Complete,
    /// It built, and the verifier found an error.
    Incomplete,
    /// It did not run, or could not be verified.
    #[default]
    Unchecked,
    /// It did not build.
    Failed,
}

/// How a cell should come out. Not building, and not being checked, are never expected.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Expected {
    /// Whole.
    #[default]
    Complete,
    /// Built, but with an error.
    Incomplete,
}

/// One package of a cell.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Package {
    /// The recipe's name.
    pub name: String,
    /// The version that was chosen.
    pub version: String,
    /// Its build key.
    pub hash: String,
    /// Where it is installed.
    pub prefix: PathBuf,
    /// Where it came from.
    pub status: PackageStatus,
    /// The toolchain's name and version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub toolchain: Option<String>,
    /// How long this run spent on it.
    pub seconds: f64,
    /// Its build log.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<PathBuf>,
    /// Whether its recipe names symbols that it must export.
    pub contract: bool,
}

/// Where a package came from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PackageStatus {
    /// This run built it.
    Built,
    /// The store had it.
    Reused,
    /// The binary cache had it.
    Fetched,
    /// An existing prefix stands for it.
    External,
    /// Its build failed.
    Failed,
    /// It was not tried, as something under it failed.
    #[default]
    Skipped,
}

/// One run of a recipe's test command.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Test {
    /// The package that was tested.
    pub package: String,
    /// How it went.
    pub outcome: TestOutcome,
    /// Why it was skipped, how it was run, or the end of its log. May span lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// How long it ran.
    pub seconds: f64,
}

/// How a test went.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TestOutcome {
    /// Its command succeeded.
    Passed,
    /// Its host code would run on the GPU. No result was computed.
    Rehearsed,
    /// Its rehearsal could not tell whether it would run.
    Unchecked,
    /// Its command failed.
    Failed,
    /// It could not run here.
    #[default]
    Skipped,
}

impl Cell {
    /// Takes the verdict, the findings and the facts from the verifier.
    pub fn record(&mut self, report: Report) {
        self.verdict = match report.verdict {
            Verdict::Complete => CellVerdict::Complete,
            Verdict::Incomplete => CellVerdict::Incomplete,
            Verdict::Unchecked => CellVerdict::Unchecked,
        };
        self.findings = report.findings;
        self.waived = report.waived;
        self.targets = report.targets;
        self.needs_hip = report.needs_hip;
        self.needs = report.needs;
        self.checked = report.checked;
        self.consumers = report.consumers;
        self.files = report.files;
    }

    /// Whether it came out as it should, with no failed test.
    pub fn as_expected(&self) -> bool {
        self.surprise().is_none()
    }

    /// How it differs from what was expected, in a line.
    pub(crate) fn surprise(&self) -> Option<String> {
        let says =
            |outcome, what| Some(format!("the test of {} {what}", self.test(outcome)?.package));
        self.wrong_verdict()
            .or_else(|| says(TestOutcome::Failed, "failed"))
            .or_else(|| says(TestOutcome::Unchecked, "is unchecked"))
    }

    /// The first test that went this way.
    pub(crate) fn test(&self, outcome: TestOutcome) -> Option<&Test> {
        self.tests.iter().find(|test| test.outcome == outcome)
    }

    /// Whether all that is wrong with it is a test that could not be rehearsed.
    pub(crate) fn has_only_an_unchecked_test(&self) -> bool {
        self.wrong_verdict().is_none()
            && self.test(TestOutcome::Failed).is_none()
            && self.test(TestOutcome::Unchecked).is_some()
    }

    /// The kinds of error that it must have.
    pub fn expected_codes(&self) -> Vec<Code> {
        self.expected_code.iter().chain(&self.also_expected).copied().collect()
    }

    pub(crate) fn wrong_verdict(&self) -> Option<String> {
        let names = |codes: &[Code]| list(codes.iter().map(|code| code.name()));
        let expected = self.expected_codes();
        Some(match (self.verdict, policy::surprise(&expected, &self.findings)) {
            (CellVerdict::Failed, _) => "it did not build".to_owned(),
            (CellVerdict::Unchecked, _) => "it is unchecked".to_owned(),
            (_, None) => return None,
            (_, Some(_)) if expected.is_empty() => format!("it has {}", tally(&self.findings)),
            (CellVerdict::Complete, Some(_)) => {
                format!("it is complete, but should fail with {}", names(&expected))
            }
            (_, Some(Surprise::Absent(codes))) => {
                format!("it fails, but not with {}", names(&codes))
            }
            (_, Some(Surprise::Unexpected(codes))) => {
                format!(
                    "it fails with {} as it should, and also with {}",
                    names(&expected),
                    names(&codes)
                )
            }
        })
    }
}

impl Cells {
    /// The report of these cells.
    pub fn new(cells: Vec<Cell>) -> Self {
        Self { format: FORMAT, cells, is_audit: false }
    }

    /// Reads what `--format json` wrote.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u64,
            error: Option<String>,
            cells: Option<serde::de::IgnoredAny>,
        }
        let Versioned { format, error, cells } = serde_json::from_str(text)?;
        check_format(format).map_err(Error::Invalid)?;
        if let (Some(error), None) = (error, cells) {
            return Err(Error::Invalid(format!("it has no cells: {error}")));
        }
        Ok(serde_json::from_str(text)?)
    }

    /// Adds the cells of `other`. Of two with one name, one that ran wins over one that did not,
    /// and a surprise over a pass: the order of merging never hides a fault.
    pub fn merge(&mut self, other: Self) {
        let rank = |cell: &Cell| match cell.verdict {
            CellVerdict::Unchecked => u8::from(!cell.packages.is_empty()) * 2,
            _ if cell.as_expected() => 1,
            _ => 3,
        };
        let mut places: BTreeMap<String, usize> =
            self.cells.iter().enumerate().map(|(place, cell)| (cell.name.clone(), place)).collect();
        for cell in other.cells {
            match places.get(&cell.name) {
                Some(&place) if rank(&cell) >= rank(&self.cells[place]) => self.cells[place] = cell,
                Some(_) => {}
                None => {
                    places.insert(cell.name.clone(), self.cells.len());
                    self.cells.push(cell);
                }
            }
        }
    }

    /// Whether there are cells, and each is as expected.
    pub fn as_expected(&self) -> bool {
        self.outcome() == Verdict::Complete
    }

    /// `Incomplete` if a cell that ran is not as expected, else `Unchecked` if one did not run or
    /// there is none.
    pub fn outcome(&self) -> Verdict {
        let is_unchecked = |cell: &Cell| {
            cell.verdict == CellVerdict::Unchecked || cell.has_only_an_unchecked_test()
        };
        policy::verdict(
            self.cells.iter().any(|cell| !cell.as_expected() && !is_unchecked(cell)),
            self.cells.is_empty() || self.cells.iter().any(is_unchecked),
        )
    }

    /// The stored fields, and the conclusions that a script would otherwise have to draw.
    pub(crate) fn json(&self) -> Result<String, Error> {
        #[derive(Serialize)]
        struct Judged<'a> {
            #[serde(flatten)]
            cell: &'a Cell,
            as_expected: bool,
        }
        #[derive(Serialize)]
        struct Whole<'a> {
            format: u32,
            #[serde(skip_serializing_if = "Option::is_none")]
            error: Option<String>,
            cells: Vec<Judged<'a>>,
        }
        let error = (self.outcome() == Verdict::Unchecked).then(|| {
            match self.cells.iter().find(|cell| cell.verdict == CellVerdict::Unchecked) {
                Some(cell) => format!("the cell {} is unchecked", cell.name),
                None => "there is no cell".to_owned(),
            }
        });
        let cells = self.cells.iter().map(|cell| Judged { cell, as_expected: cell.as_expected() });
        crate::json(&Whole { format: self.format, error, cells: cells.collect() })
    }
}
