//! The page of `verify`: the verdict, the grid of libraries by GPU, then what to mend.

use std::collections::{BTreeMap, BTreeSet};

use gfxforge_verify::{Checked, Coverage, Finding, Report, Severity, Verdict};

use super::Verification;
use super::contents::{self, Holder};
use crate::page::{self, Block, Depth, Fold, Page, Phrase, Table, Tone};
use crate::words::{count, counts, distinct_tail, list, number};
use crate::{Waived, findings};

pub(super) fn page(verification: &Verification, depth: Depth) -> Page {
    let report = &verification.report;
    let mut blocks = Vec::from_iter(checked(&report.checked));
    if !report.grid.is_empty() && !report.gpus.is_empty() {
        blocks.push(Block::Heading("Libraries by GPU"));
        blocks.extend(grid(report));
    }
    if !report.findings.is_empty() || !verification.waived.is_empty() {
        blocks.push(Block::Heading("Findings"));
    }
    blocks.extend(findings::folds(&report.findings, depth, |code| Some(findings::advice(code))));
    blocks.extend(waived(&verification.waived, depth));
    if depth == Depth::Browser {
        blocks.extend(drill_down(report));
    }
    let tone = match report.verdict {
        Verdict::Complete => Tone::Good,
        Verdict::Incomplete => Tone::Bad,
        Verdict::Unchecked => Tone::Warn,
    };
    let verdict = tone.says(report.verdict.name());
    Page { command: "verify", verdict, headline: headline(verification), blocks }
}

fn headline(verification: &Verification) -> String {
    let tally = findings::tally(&verification.report.findings);
    let tally = match verification.report.verdict {
        Verdict::Unchecked => "something could not be checked".to_owned(),
        _ if tally.is_empty() => "nothing to mend".to_owned(),
        _ => tally,
    };
    let waived = match verification.waived.len() {
        0 => String::new(),
        some => format!(" ({} waived)", number(some)),
    };
    let place = match &verification.paths[..] {
        [] => String::new(),
        paths @ ([_] | [_, _]) => format!(" in {}", list(paths)),
        [first, rest @ ..] => format!(" in {first} and {}", count(rest.len(), "other path")),
    };
    format!("{tally}{waived}{place}")
}

/// How much was looked at, so that a pass on next to nothing shows.
pub(crate) fn checked(checked: &Checked) -> Option<Block> {
    let parts = counts(&[
        (checked.binaries, "binary"),
        (checked.imports, "import"),
        (checked.required, "required symbol"),
        (checked.code_objects, "code object"),
        (checked.registered_kernels, "registered kernel"),
        (checked.solutions, "Tensile solution"),
    ]);
    (!parts.is_empty()).then(|| Block::line(Tone::Muted.says(format!("checked {}", list(parts)))))
}

fn anchor(file: &str, report: &Report) -> Option<String> {
    let row = report.grid.iter().position(|row| row.file == file)?;
    Some(format!("library-{row}"))
}

/// With no `--target` a GPU that a library lacks is a fact, and not yet a fault.
fn tile(coverage: Coverage, requested: bool) -> Phrase {
    match coverage {
        Coverage::Full => Tone::Good.says("ok"),
        Coverage::Partial => Tone::Warn.says("partial"),
        Coverage::Unchecked => Tone::Warn.says("unread"),
        Coverage::Blocked if requested => Tone::Bad.says("blocked"),
        Coverage::Blocked => Tone::Muted.says("blocked"),
        Coverage::Missing if requested => Tone::Bad.says("missing"),
        Coverage::Missing => Tone::Muted.says("missing"),
    }
}

fn grid(report: &Report) -> Vec<Block> {
    let faulty: BTreeSet<&str> =
        report.findings.iter().filter_map(|f| f.target.as_deref()).collect();
    let matters = |gpu: &str| !report.targets.is_empty() || faulty.contains(gpu);
    let cells = |column: usize| report.grid.iter().filter_map(move |row| row.cells.get(column));
    // One library's generic code would otherwise add twenty columns in which nothing runs.
    let (shown, unserved): (Vec<usize>, Vec<usize>) = (0..report.gpus.len()).partition(|&column| {
        matters(&report.gpus[column]) || cells(column).any(|&cell| cell < Coverage::Blocked)
    });
    let (shown, unserved) = if shown.is_empty() { (unserved, shown) } else { (shown, unserved) };
    let names = |columns: &[usize]| Vec::from_iter(columns.iter().map(|&c| &report.gpus[c]));

    let paths: Vec<&str> = report.grid.iter().map(|row| row.file.as_str()).collect();
    let rows = report.grid.iter().map(|row| {
        let tiles = shown.iter().map(|&c| tile(row.cells[c], matters(&report.gpus[c])));
        let link = anchor(&row.file, report);
        let cells = [distinct_tail(&row.file, &paths).into()].into_iter().chain(tiles);
        cells.map(|cell| Phrase { link: link.clone(), ..cell }).collect()
    });
    let mut blocks = vec![Block::Table(Table::grid(&names(&shown), rows.collect()))];

    let present: BTreeSet<&Coverage> = shown.iter().flat_map(|&column| cells(column)).collect();
    blocks.push(Block::line(match &report.served[..] {
        [] => "no GPU is served by every library".to_owned(),
        served => format!("serves {}", list(served)),
    }));
    let legend = present.into_iter().filter_map(|coverage| match coverage {
        Coverage::Partial => Some("partial: it runs, with a warning"),
        Coverage::Unchecked => Some("unread: some code could not be read"),
        Coverage::Blocked => Some("blocked: a library that it loads is missing the GPU"),
        Coverage::Full | Coverage::Missing => None,
    });
    let unserved = (!unserved.is_empty())
        .then(|| format!("some code, but no whole library, for {}", list(names(&unserved))));
    let notes = legend.map(str::to_owned).chain(unserved);
    blocks.extend(notes.map(|line| Block::line(Tone::Muted.says(line))));
    blocks
}

fn waived(waived: &[Waived], depth: Depth) -> Option<Block> {
    let mut reasons: BTreeMap<_, Vec<&Finding>> = BTreeMap::new();
    for Waived { finding, reason } in waived {
        reasons.entry((finding.code, reason)).or_default().push(finding);
    }
    let mut blocks = Vec::new();
    for ((code, reason), accepted) in reasons {
        let reason = reason.split_whitespace().collect::<Vec<_>>().join(" ");
        blocks.push(Block::line(format!("{code} ({}): {reason}", number(accepted.len()))));
        if depth > Depth::Brief {
            blocks.extend(findings::sentences(&accepted));
        }
    }
    let title = count(waived.len(), "finding");
    let fold = Fold::new(Tone::Muted.says("waived"), title, page::limit(blocks, 8, depth));
    (!waived.is_empty()).then_some(Block::Fold(Fold { open: false, ..fold }))
}

/// The chart of sizes, and a fold for each library with its own findings and contents.
fn drill_down(report: &Report) -> Vec<Block> {
    let mut holders = contents::holders(&report.files, 1);
    let mut blocks = contents::size_chart(&holders);
    if !report.targets.is_empty() && report.checked.solutions > 0 {
        let note = "Tensile files are read, and counted, only for the requested targets";
        blocks.push(Block::line(Tone::Muted.says(note)));
    }
    for row in &report.grid {
        if !holders.iter().any(|holder| holder.path == row.file) {
            holders.push(Holder::empty(&row.file));
        }
    }
    if !holders.is_empty() {
        blocks.push(Block::Heading("Files"));
    }
    for holder in &holders {
        let own: Vec<&Finding> = report.findings.iter().filter(|f| holder.is_about(f)).collect();
        let mut fold = contents::fold(holder, Depth::Browser);
        fold.blocks.splice(0..0, findings::folds(own.iter().copied(), Depth::Browser, |_| None));
        let label = match own.iter().map(|finding| finding.severity).min() {
            Some(Severity::Error) => Tone::Bad.says(findings::tally(own)),
            Some(Severity::Warning) => Tone::Warn.says(findings::tally(own)),
            None => fold.label,
        };
        let anchor = anchor(&holder.path, report);
        blocks.push(Block::Fold(Fold { label, anchor, open: false, ..fold }));
    }
    blocks
}
