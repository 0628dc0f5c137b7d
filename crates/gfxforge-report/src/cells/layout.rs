//! The pages of `build` (one cell's packages) and `matrix` (the surprises and the grid).

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use gfxforge_verify::{FileReport, Finding, Severity, Verdict};

use super::model::{Cell, CellVerdict, Cells, Expected, Package, PackageStatus, TestOutcome};
use crate::page::{self, Align, Block, Depth, Fold, Page, Phrase, Table, Tone};
use crate::words::{count, duration, list, number};
use crate::{findings, install};

const SURPRISES_SHOWN: usize = 20;
const WARNED_SHOWN: usize = 8;
const ROWS_SHOWN: usize = 20;

pub(crate) fn page(report: &Cells, depth: Depth) -> Page {
    match &report.cells[..] {
        [cell] if cell.row.is_empty() && cell.column.is_empty() => Page {
            command: "build",
            verdict: label(cell),
            headline: cell.spec.clone(),
            blocks: details(cell, depth),
        },
        _ => matrix(report, depth),
    }
}

fn matrix(report: &Cells, depth: Depth) -> Page {
    let cells = &report.cells;
    let shown = cells.iter().enumerate().filter(|(_, c)| depth > Depth::Brief || !c.as_expected());
    let mut shown: Vec<_> = shown.collect();
    if report.is_audit && depth == Depth::Brief {
        // One newer database is the cause for every member, and the grid shows which.
        let mut causes = BTreeSet::new();
        shown.retain(|(_, cell)| cell.error.as_ref().is_none_or(|cause| causes.insert(cause)));
    }
    shown.sort_by_key(|(_, cell)| (cell.as_expected(), cell.verdict == CellVerdict::Unchecked));
    let folds = shown.into_iter().map(|(index, cell)| {
        let mut blocks = vec![Block::line(Tone::Muted.says(&cell.spec))];
        blocks.extend(details(cell, depth));
        let fold = Fold::new(label(cell), &cell.name, blocks);
        Block::Fold(Fold { anchor: Some(anchor(index)), open: !cell.as_expected(), ..fold })
    });
    let mut folds = page::limit(folds.collect(), SURPRISES_SHOWN, depth);
    if depth == Depth::Brief {
        let passed = cells.iter().filter(|cell| cell.as_expected());
        folds.extend(page::limit(passed.filter_map(warnings_of).collect(), WARNED_SHOWN, depth));
    }
    // A terminal shows the end of its output, and a browser the start.
    let blocks = match depth {
        Depth::Browser => [grid(cells, depth), vec![Block::Heading("Cells")], folds].concat(),
        Depth::Brief | Depth::Full => [folds, grid(cells, depth)].concat(),
    };
    let verdict = match report.outcome() {
        Verdict::Complete => Tone::Good.says("passed"),
        Verdict::Incomplete => Tone::Bad.says("failed"),
        Verdict::Unchecked => Tone::Warn.says("unchecked"),
    };
    let good = number(cells.iter().filter(|cell| cell.as_expected()).count());
    let (command, noun, state) = if report.is_audit {
        ("audit", "member", "complete")
    } else {
        ("matrix", "cell", "as expected")
    };
    let mut headline = format!("{good} of {} {state}", count(cells.len(), noun));
    let warned = cells.iter().filter(|cell| warnings(cell).next().is_some()).count();
    if warned > 0 {
        headline += &format!(", {} with warnings", number(warned));
    }
    Page { command, verdict, headline, blocks }
}

fn warnings(cell: &Cell) -> impl Iterator<Item = &Finding> {
    cell.findings.iter().filter(|finding| finding.severity == Severity::Warning)
}

fn warnings_of(cell: &Cell) -> Option<Block> {
    let blocks =
        findings::folds(warnings(cell), Depth::Brief, |one| Some(findings::advice_on(one)));
    (!blocks.is_empty()).then(|| Block::Fold(Fold::new(label(cell), &cell.name, blocks)))
}

fn anchor(index: usize) -> String {
    format!("cell-{index}")
}

fn label(cell: &Cell) -> Phrase {
    match (cell.verdict, cell.expected) {
        (CellVerdict::Unchecked, _) => Tone::Warn.says("unchecked"),
        (CellVerdict::Failed, _) => Tone::Bad.says("build failed"),
        (CellVerdict::Incomplete, _) if cell.as_expected() => Tone::Good.says("fails as expected"),
        (CellVerdict::Complete, _) if cell.as_expected() => match cell.test(TestOutcome::Rehearsed)
        {
            Some(_) => Tone::Good.says("complete, rehearsed"),
            None => Tone::Good.says("complete"),
        },
        _ if cell.has_only_an_unchecked_test() => Tone::Warn.says("test unchecked"),
        _ if cell.wrong_verdict().is_none() => Tone::Bad.says("test failed"),
        (CellVerdict::Complete, _) => Tone::Bad.says("should fail"),
        (CellVerdict::Incomplete, Expected::Complete) => Tone::Bad.says("incomplete"),
        (CellVerdict::Incomplete, Expected::Incomplete) => Tone::Bad.says("wrong failure"),
    }
}

fn grid(cells: &[Cell], depth: Depth) -> Vec<Block> {
    let mut columns: Vec<&str> = Vec::new();
    let mut rows: Vec<(&str, BTreeMap<usize, Phrase>)> = Vec::new();
    for (index, cell) in cells.iter().enumerate() {
        let title = if cell.column.is_empty() { "verdict" } else { &cell.column };
        let column = columns.iter().position(|known| *known == title).unwrap_or_else(|| {
            columns.push(title);
            columns.len() - 1
        });
        let name = row_name(cell);
        let tile = match findings::tally(warnings(cell)) {
            some if !some.is_empty()
                && cell.verdict == CellVerdict::Complete
                && cell.as_expected() =>
            {
                Tone::Warn.says(format!("{}, {some}", label(cell).text))
            }
            _ => label(cell),
        };
        let tile = tile.linked(&anchor(index));
        // Two cells with the same labels each get a place.
        match rows.iter_mut().find(|(row, tiles)| *row == name && !tiles.contains_key(&column)) {
            Some((_, tiles)) => drop(tiles.insert(column, tile)),
            None => rows.push((name, BTreeMap::from([(column, tile)]))),
        }
    }
    let all = rows.len();
    if depth == Depth::Brief && all > ROWS_SHOWN {
        let surprises: BTreeSet<&str> =
            cells.iter().filter(|cell| !cell.as_expected()).map(row_name).collect();
        rows.retain(|(name, _)| surprises.contains(name));
        rows.truncate(ROWS_SHOWN);
    }
    let hidden = all - rows.len();
    let hidden = (hidden > 0).then(|| {
        Block::line(
            Tone::Muted.says(format!("{} not shown; --verbose lists all", count(hidden, "row"))),
        )
    });
    let has_rows = !rows.is_empty();
    let rows = rows.into_iter().map(|(name, mut tiles)| {
        let tiles = (0..columns.len()).map(|column| tiles.remove(&column).unwrap_or_default());
        [name.into()].into_iter().chain(tiles).collect()
    });
    let table = Table::grid(&columns, rows.collect());
    has_rows.then_some(Block::Table(table)).into_iter().chain(hidden).collect()
}

fn row_name(cell: &Cell) -> &str {
    if cell.row.is_empty() { &cell.name } else { &cell.row }
}

fn details(cell: &Cell, depth: Depth) -> Vec<Block> {
    let mut blocks = Vec::from_iter(findings::checked(&cell.checked));
    blocks.extend(findings::needs_hip(cell.needs_hip.as_ref()));
    if !cell.needs.is_empty() {
        blocks.push(Block::line(format!("the user's machine must have {}", list(&cell.needs))));
    }
    if cell.expected == Expected::Incomplete {
        blocks.extend(cell.wrong_verdict().map(Block::line));
    }
    let is_external = |package: &Package| package.status == PackageStatus::External;
    let has_only_names = cell.packages.iter().all(is_external)
        && cell.checked.code_objects == 0
        && depth == Depth::Brief;
    if !cell.packages.is_empty() && !has_only_names {
        blocks.push(Block::Table(packages(cell, depth)));
    }
    blocks.extend(cell.error.clone().map(Block::Verbatim));
    // The recipes' advice is exact, so the general advice would only distract from it.
    let advice = |one: &Finding| {
        (cell.advice.is_empty() || !one.code.is_lost_symbol()).then(|| findings::advice_on(one))
    };
    let is_said = |finding: &Finding| cell.error.as_ref() == Some(&finding.message);
    if !matches!(&cell.findings[..], [only] if is_said(only)) {
        blocks.extend(findings::folds(&cell.findings, depth, advice));
    }
    blocks.extend(findings::waived(&cell.waived, depth));
    for test in &cell.tests {
        let label = match test.outcome {
            TestOutcome::Passed if test.detail.is_none() => continue,
            TestOutcome::Passed => Tone::Good.says("test passed"),
            TestOutcome::Rehearsed => "test rehearsed".into(),
            TestOutcome::Unchecked => Tone::Warn.says("test unchecked"),
            TestOutcome::Failed => Tone::Bad.says("test failed"),
            TestOutcome::Skipped => Tone::Warn.says("test skipped"),
        };
        let detail = Vec::from_iter(test.detail.clone().map(Block::Verbatim));
        blocks.push(Block::Fold(Fold::new(label, &test.package, detail)));
    }
    blocks.extend(cell.advice.iter().cloned().map(Block::Advice));
    blocks
}

fn packages(cell: &Cell, depth: Depth) -> Table {
    let columns = [
        ("package", Align::Left),
        ("status", Align::Left),
        ("time", Align::Right),
        ("toolchain", Align::Left),
        ("exports", Align::Left),
        ("imports", Align::Left),
        ("device code", Align::Left),
        ("test", Align::Left),
        ("prefix", Align::Left),
    ];
    let has_builds = cell.packages.iter().any(|package| package.status != PackageStatus::External);
    let row = |package: &Package| {
        let name = format!("{}@{}", package.name, package.version);
        let time = (package.seconds >= 0.05).then(|| duration(package.seconds));
        let prefix = (depth > Depth::Brief).then(|| package.prefix.display().to_string());
        vec![
            name.trim_end_matches('@').into(),
            if has_builds { status(package.status) } else { Phrase::default() },
            time.unwrap_or_default().into(),
            package.toolchain.clone().unwrap_or_default().into(),
            exports(cell, package),
            imports(cell, package),
            list(install::targets_of(files_of(cell, package))).into(),
            test(cell, package),
            Tone::Muted.says(prefix.unwrap_or_default()),
        ]
    };
    Table::new(&columns, cell.packages.iter().map(row).collect()).without_empty_columns()
}

fn status(status: PackageStatus) -> Phrase {
    match status {
        PackageStatus::Built => "built".into(),
        PackageStatus::Reused => "reused".into(),
        PackageStatus::Fetched => "fetched".into(),
        PackageStatus::External => "external".into(),
        PackageStatus::Failed => Tone::Bad.says("failed"),
        PackageStatus::Skipped => Tone::Muted.says("skipped"),
    }
}

fn share(found: usize, wanted: usize) -> Phrase {
    let tone = if found == wanted && found > 0 { Tone::Good } else { Tone::Bad };
    tone.says(format!("{} of {}", number(found), number(wanted)))
}

/// The verifier counts all contracts together, so only a cell's sole contract has its own figure.
fn exports(cell: &Cell, package: &Package) -> Phrase {
    let (found, required) = (cell.checked.required_found, cell.checked.required);
    match cell.packages.iter().filter(|other| other.contract).count() {
        _ if !package.contract || required == 0 => Phrase::default(),
        1 => share(found, required),
        _ if found == required => Tone::Good.says("all"),
        _ => Tone::Warn.says("see below"),
    }
}

fn imports(cell: &Cell, package: &Package) -> Phrase {
    let mut consumers = cell.consumers.iter().filter(|c| c.name == package.name).peekable();
    if consumers.peek().is_none() {
        return Phrase::default();
    }
    let imports: Vec<_> = consumers.flat_map(|consumer| &consumer.imports).collect();
    share(imports.iter().filter(|import| import.library.is_some()).count(), imports.len())
}

fn test(cell: &Cell, package: &Package) -> Phrase {
    match cell.tests.iter().find(|test| test.package == package.name).map(|test| test.outcome) {
        Some(TestOutcome::Passed) => Tone::Good.says("passed"),
        Some(TestOutcome::Rehearsed) => "rehearsed".into(),
        Some(TestOutcome::Unchecked) => Tone::Warn.says("unchecked"),
        Some(TestOutcome::Failed) => Tone::Bad.says("failed"),
        Some(TestOutcome::Skipped) => Tone::Warn.says("skipped"),
        None => Phrase::default(),
    }
}

/// With several prefixes, a file's path starts with its prefix's name. With one it does not, and
/// that one is the root's, which comes last. A file of a shared prefix goes by its whole path.
fn files_of<'a>(cell: &'a Cell, package: &Package) -> Vec<&'a FileReport> {
    let holder = |file: &FileReport| {
        let top = file.path.split('/').next().unwrap_or_default();
        cell.packages.iter().find(|p| match top {
            "" => Path::new(&file.path).starts_with(&p.prefix),
            _ => p.prefix.ends_with(top),
        })
    };
    // The paths of a sole prefix do not start with its name.
    let sole = cell.packages.last().filter(|_| cell.files.iter().all(|f| holder(f).is_none()));
    let is_own = |file: &&FileReport| holder(file).or(sole).is_some_and(|p| p.name == package.name);
    cell.files.iter().filter(is_own).collect()
}
