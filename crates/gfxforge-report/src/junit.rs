//! JUnit XML. A fault is a `failure`; what could not be built or checked is an `error`.

use std::collections::BTreeMap;

use gfxforge_verify::{Coverage, FileKind, Finding, Report, Severity, TargetName, Verdict, policy};

use crate::junit_xml::{Case, Status, Suite, write};
use crate::page::{self, Block, Depth};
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

    let to_case = |((file, target), findings): ((&str, Option<TargetName>), Vec<Finding>)| {
        let status = match policy::verdict_of(&findings) {
            Verdict::Complete => Status::Passed,
            Verdict::Incomplete => Status::Failure,
            Verdict::Unchecked => Status::Error,
        };
        let first = findings.iter().find(|f| f.severity == Severity::Error).or(findings.first());
        let cause = first.filter(|_| status != Status::Passed);
        let name = target.map_or(file.to_owned(), |gpu| format!("{file} on {gpu}"));
        let folds = findings::folds(&findings, Depth::Full, |one| Some(findings::advice_on(one)));
        Case {
            message: cause.map(|cause| findings::readable(cause).to_string()),
            kind: cause.map(|cause| cause.code.name()),
            ..case(file, name, status, &folds)
        }
    };
    let cases = cases.into_iter().map(to_case).collect();
    Ok(write(&[Suite { name: "gfxforge verify".to_owned(), spec: None, cases }])?)
}

/// A suite for each cell: a case for its verdict, and one for each test.
pub(crate) fn cells(cells: &[Cell]) -> Result<String, Error> {
    let suite = |cell: &Cell| {
        let mut cases = vec![verdict_case(cell)];
        cases.extend(cell.tests.iter().map(|test| test_case(cell, test)));
        Suite { name: cell.name.clone(), spec: Some(cell.spec.clone()), cases }
    };
    Ok(write(&Vec::from_iter(cells.iter().map(suite)))?)
}

fn verdict_case(cell: &Cell) -> Case {
    let message = cell.wrong_verdict();
    let status = match cell.verdict {
        _ if message.is_none() => Status::Passed,
        CellVerdict::Complete | CellVerdict::Incomplete => Status::Failure,
        CellVerdict::Unchecked | CellVerdict::Failed => Status::Error,
    };
    let mut blocks = Vec::from_iter(cell.error.clone().map(Block::Verbatim));
    blocks.extend(findings::folds(&cell.findings, Depth::Full, |_| None));
    blocks.extend(cell.advice.iter().cloned().map(Block::Advice));
    let seconds = Some(cell.packages.iter().map(|package| package.seconds).sum());
    Case { seconds, message, ..case(&cell.name, format!("verify {}", cell.name), status, &blocks) }
}

fn test_case(cell: &Cell, test: &Test) -> Case {
    let status = match test.outcome {
        TestOutcome::Passed => Status::Passed,
        TestOutcome::Failed => Status::Failure,
        TestOutcome::Unchecked => Status::Error,
        // JUnit has no other word for a test that neither passed nor failed.
        TestOutcome::Skipped | TestOutcome::Rehearsed => Status::Skipped,
    };
    let detail = Vec::from_iter(test.detail.clone().map(Block::Verbatim));
    let name = format!("test {}", test.package);
    Case { seconds: Some(test.seconds), ..case(&cell.name, name, status, &detail) }
}

fn case(class: &str, name: String, status: Status, body: &[Block]) -> Case {
    let (class, body) = (class.to_owned(), page::plain(body));
    Case { class, name, seconds: None, status, message: None, kind: None, body }
}
