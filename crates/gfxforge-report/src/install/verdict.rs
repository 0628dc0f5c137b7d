//! The page of `verify`: the verdict, the errors, the grid of libraries by GPU, then the warnings.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use gfxforge_verify::{Finding, Report, Severity, Verdict};

use super::contents::{self, Holder, folder_of};
use super::{grid, needs};
use crate::findings;
use crate::page::{Block, Depth, Fold, Page, Tone};
use crate::words::{count, list, number};

pub(crate) fn page(report: &Report, paths: &[String], depth: Depth) -> Page {
    let mut blocks = Vec::from_iter(findings::checked(&report.checked));
    blocks.extend(findings::needs_hip(report.needs_hip.as_ref()));
    blocks.extend(needs::blocks(report));
    blocks.extend(needs::advice(report).map(Block::Advice));
    let mut section = |heading: &'static str, content: Vec<Block>| {
        blocks.extend((!content.is_empty()).then_some(Block::Heading(heading)));
        blocks.extend(content);
    };
    let folds = |severity: Severity| {
        let findings = report.findings.iter().filter(|finding| finding.severity == severity);
        findings::folds(findings, depth, |one| Some(findings::advice_on(one)))
    };
    section("Errors", folds(Severity::Error));
    section("Libraries by GPU", grid::blocks(report, depth));
    section("Warnings", folds(Severity::Warning));
    section("Waived", Vec::from_iter(findings::waived(&report.waived, depth)));
    if depth == Depth::Browser {
        blocks.extend(drill_down(report));
    }
    let tone = match report.verdict {
        Verdict::Complete => Tone::Good,
        Verdict::Incomplete => Tone::Bad,
        Verdict::Unchecked => Tone::Warn,
    };
    let verdict = tone.says(report.verdict.name());
    Page { command: "verify", verdict, headline: headline(report, paths), blocks }
}

fn headline(report: &Report, paths: &[String]) -> String {
    let tally = findings::tally(&report.findings);
    let tally = match report.verdict {
        Verdict::Unchecked => "something could not be checked".to_owned(),
        _ if tally.is_empty() => "nothing to mend".to_owned(),
        _ => tally,
    };
    let waived = match report.waived.len() {
        0 => String::new(),
        some => format!(" ({} waived)", number(some)),
    };
    let place = match paths {
        [] => String::new(),
        paths @ ([_] | [_, _]) => format!(" in {}", list(paths)),
        [first, rest @ ..] => format!(" in {first} and {}", count(rest.len(), "other path")),
    };
    format!("{tally}{waived}{place}")
}

/// The chart of sizes, and a fold for each library with its own findings and contents.
fn drill_down(report: &Report) -> Vec<Block> {
    let mut holders = contents::holders(&report.files, 1);
    let mut blocks = contents::size_chart(&holders);
    if !report.targets.is_empty() && report.checked.solutions > 0 {
        let note = "Tensile files are read, and counted, only for the requested targets";
        blocks.push(Block::line(Tone::Muted.says(note)));
    }
    let mut rows: BTreeMap<&str, usize> =
        report.grid.iter().enumerate().map(|(at, row)| (row.file.as_str(), at)).collect();
    let mut anchors: Vec<_> = holders.iter().map(|holder| rows.remove(&*holder.path)).collect();
    for (path, at) in rows {
        holders.push(Holder::empty(path));
        anchors.push(Some(at));
    }
    if !holders.is_empty() {
        blocks.push(Block::Heading("Files"));
    }
    let (mut by_path, mut by_folder) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
    for (at, Finding { file, library, .. }) in report.findings.iter().enumerate() {
        file.iter().chain(library).for_each(|path| by_path.entry(&**path).or_default().push(at));
        file.iter().for_each(|path| by_folder.entry(folder_of(path)).or_default().push(at));
    }
    for (holder, anchor) in holders.iter().zip(anchors) {
        let inside = by_folder.get(&*holder.path).filter(|_| holder.is_folder());
        let own: BTreeSet<usize> =
            by_path.get(&*holder.path).into_iter().chain(inside).flatten().copied().collect();
        let own: Vec<&Finding> = own.into_iter().map(|at| &report.findings[at]).collect();
        let mut fold = contents::fold(holder, Depth::Browser);
        fold.blocks.splice(0..0, findings::folds(own.iter().copied(), Depth::Browser, |_| None));
        let label = match own.iter().map(|finding| finding.severity).min() {
            Some(Severity::Error) => Tone::Bad.says(findings::tally(own)),
            Some(Severity::Warning) => Tone::Warn.says(findings::tally(own)),
            None => fold.label,
        };
        let anchor = anchor.map(grid::anchor);
        blocks.push(Block::Fold(Fold { label, anchor, open: false, ..fold }));
    }
    blocks
}
