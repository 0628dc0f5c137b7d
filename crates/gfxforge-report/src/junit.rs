//! JUnit XML. A fault is a `failure`; what could not be built or checked is an `error`.

use std::collections::BTreeMap;
use std::time::Duration;

use gfxforge_verify::{Coverage, FileKind, Finding, Report, Severity, TargetName, Verdict, policy};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use crate::page::{self, Block, Depth};
use crate::words::printable;
use crate::{Cell, CellVerdict, Error, Test, TestOutcome, findings};

/// A case for each binary, and one for each GPU that it is judged on.
pub(crate) fn install(report: &Report) -> Result<String, Error> {
    let mut cases: BTreeMap<(&str, Option<TargetName>), Vec<Finding>> = BTreeMap::new();
    let is_binary = |kind| matches!(kind, FileKind::Library | FileKind::Program);
    for file in report.files.iter().filter(|file| is_binary(file.kind)) {
        cases.entry((&file.path, None)).or_default();
    }
    for row in &report.grid {
        let served = row.cells.iter().zip(&report.gpus).filter(|(c, _)| **c <= Coverage::Partial);
        cases.extend(served.map(|(_, gpu)| ((row.file.as_str(), Some((*gpu).into())), Vec::new())));
    }
    for finding in &report.findings {
        let place = (finding.file.as_deref().unwrap_or("install"), finding.target.clone());
        cases.entry(place).or_default().push(finding.clone());
    }

    let mut suite = TestSuite::new("gfxforge verify");
    for ((file, target), findings) in cases {
        let status = match policy::verdict_of(&findings) {
            Verdict::Complete => TestCaseStatus::success(),
            Verdict::Incomplete => fault(NonSuccessKind::Failure, &findings),
            Verdict::Unchecked => fault(NonSuccessKind::Error, &findings),
        };
        let name = target.map_or(file.to_owned(), |gpu| format!("{file} on {gpu}"));
        let folds = findings::folds(&findings, Depth::Full, |one| Some(findings::advice_on(one)));
        suite.add_test_case(case(file, &name, status, &folds));
    }
    write(vec![suite])
}

fn fault(kind: NonSuccessKind, findings: &[Finding]) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(kind);
    let first = findings.iter().find(|f| f.severity == Severity::Error).or(findings.first());
    if let Some(first) = first {
        status.set_type(first.code.name()).set_message(&*printable(&findings::readable(first)));
    }
    status
}

/// A suite for each cell: a case for its verdict, and one for each test.
pub(crate) fn cells(cells: &[Cell]) -> Result<String, Error> {
    let suite = |cell: &Cell| {
        let mut suite = TestSuite::new(&*printable(&cell.name));
        suite.add_property(("spec", &*printable(&cell.spec)));
        suite.add_test_case(verdict_case(cell));
        suite.add_test_cases(cell.tests.iter().map(|test| test_case(cell, test)));
        suite
    };
    write(cells.iter().map(suite).collect())
}

fn verdict_case(cell: &Cell) -> TestCase {
    let kind = match cell.verdict {
        CellVerdict::Complete | CellVerdict::Incomplete => NonSuccessKind::Failure,
        CellVerdict::Unchecked | CellVerdict::Failed => NonSuccessKind::Error,
    };
    let status = cell.wrong_verdict().map_or(TestCaseStatus::success(), |surprise| {
        let mut status = TestCaseStatus::non_success(kind);
        status.set_message(surprise);
        status
    });
    let mut blocks = Vec::from_iter(cell.error.clone().map(Block::Verbatim));
    blocks.extend(findings::folds(&cell.findings, Depth::Full, |_| None));
    blocks.extend(cell.advice.iter().cloned().map(Block::Advice));
    let seconds = cell.packages.iter().map(|package| package.seconds).sum();
    timed(case(&cell.name, &format!("verify {}", cell.name), status, &blocks), seconds)
}

fn test_case(cell: &Cell, test: &Test) -> TestCase {
    let status = match test.outcome {
        TestOutcome::Passed => TestCaseStatus::success(),
        TestOutcome::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        TestOutcome::Skipped => TestCaseStatus::skipped(),
    };
    let detail = Vec::from_iter(test.detail.clone().map(Block::Verbatim));
    timed(case(&cell.name, &format!("test {}", test.package), status, &detail), test.seconds)
}

fn case(class: &str, name: &str, mut status: TestCaseStatus, body: &[Block]) -> TestCase {
    let (passed, body) = (matches!(status, TestCaseStatus::Success { .. }), page::plain(body));
    status.set_description(body.as_str());
    let mut case = TestCase::new(&*printable(name), status);
    case.set_classname(&*printable(class));
    if passed && !body.is_empty() {
        case.set_system_out(body);
    }
    case
}

fn timed(mut case: TestCase, seconds: f64) -> TestCase {
    case.time = Duration::try_from_secs_f64(seconds).ok();
    case
}

fn write(suites: Vec<TestSuite>) -> Result<String, Error> {
    let mut report = quick_junit::Report::new("gfxforge");
    report.add_test_suites(suites);
    Ok(report.to_string()?)
}
