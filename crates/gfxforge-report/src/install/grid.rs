//! The grid of libraries by GPU: rows with a mark in full, and sound rows folded.

use std::collections::{BTreeMap, BTreeSet};

use gfxforge_verify::{Coverage, GridRow, Report};

use crate::page::{self, Block, Depth, Fold, Phrase, Table, Tone};
use crate::words::{count, distinct_tails, list, number, some_of};

/// With these, a brief report that has nothing to mend fits 24 lines.
const SOUND_ROWS_SHOWN: usize = 8;
const SOUND_COLUMNS_SHOWN: usize = 8;
const SOUND_GROUPS_SHOWN: usize = 4;
const GPUS_NAMED: usize = 16;
const MARKED_ROWS_SHOWN: usize = 20;
/// A browser shows this many sound rows, and folds the rest.
const SOUND_ROWS_OPEN: usize = 20;
/// With more GPUs than this, a browser shows a sign in place of each word.
const WORDY_COLUMNS: usize = 10;

/// What one cell shows. Sorts as [`Coverage`] does, after `None` for a GPU that nobody asks for.
type Shown = Option<Coverage>;

struct Row<'a> {
    /// Its place in the report's grid.
    at: usize,
    name: &'a str,
    outside: bool,
    cells: Vec<Shown>,
}

impl Row<'_> {
    fn worst(&self) -> Shown {
        self.cells.iter().copied().max().flatten()
    }

    fn is_sound(&self) -> bool {
        self.worst() <= Some(Coverage::Full)
    }
}

pub(super) fn anchor(row: usize) -> String {
    format!("library-{row}")
}

pub(super) fn blocks(report: &Report, depth: Depth) -> Vec<Block> {
    if report.grid.is_empty() || report.gpus.is_empty() {
        return Vec::new();
    }
    let shown = |row: &GridRow, column: usize| -> Shown {
        (!row.unasked.contains(&report.gpus[column])).then(|| row.cells[column])
    };
    // One library's generic code would otherwise add twenty columns in which nothing runs.
    let (columns, unserved): (Vec<usize>, Vec<usize>) = (0..report.gpus.len())
        .partition(|&column| report.grid.iter().any(|row| shown(row, column).is_some()));
    let names =
        |columns: &[usize]| Vec::from_iter(columns.iter().map(|&c| report.gpus[c].to_string()));
    let gpus = names(&columns);

    let paths: Vec<&str> = report.grid.iter().map(|row| row.file.as_str()).collect();
    let row = |(at, (row, name)): (usize, (&GridRow, _))| {
        let cells = columns.iter().map(|&column| shown(row, column)).collect();
        Row { at, name, outside: row.outside, cells }
    };
    let mut rows: Vec<Row> =
        report.grid.iter().zip(distinct_tails(&paths)).enumerate().map(row).collect();
    let gravity = |row: &Row| std::cmp::Reverse(row.worst().max(Some(Coverage::Full)));
    let mut blocks = if depth == Depth::Browser {
        rows.sort_by_key(|row| (row.outside, gravity(row)));
        for_browser(&rows, &gpus)
    } else {
        rows.sort_by_key(|row| (gravity(row), row.outside));
        for_terminal(&rows, &gpus, depth)
    };

    let named = if depth == Depth::Brief { GPUS_NAMED * 2 } else { usize::MAX - 1 };
    blocks.push(Block::line(match &report.served[..] {
        [] => "no GPU is served by every library".to_owned(),
        served => format!("serves {}", some_of(served.iter().map(ToString::to_string), named)),
    }));
    if !unserved.is_empty() {
        let gpus = some_of(names(&unserved), named);
        blocks.push(muted(format!("some code, but no whole library, for {gpus}")));
    }
    blocks
}

fn muted(line: impl Into<String>) -> Block {
    Block::line(Tone::Muted.says(line))
}

fn for_terminal(rows: &[Row], gpus: &[String], depth: Depth) -> Vec<Block> {
    let marked = rows.iter().filter(|row| !row.is_sound()).count();
    let sound = rows.len() - marked;
    let is_small = sound <= SOUND_ROWS_SHOWN && gpus.len() <= SOUND_COLUMNS_SHOWN;
    let listed = match depth {
        Depth::Brief if marked > MARKED_ROWS_SHOWN + 1 => MARKED_ROWS_SHOWN,
        Depth::Brief if !is_small => marked,
        _ => rows.len(),
    };
    let mut blocks = table(&rows[..listed], gpus, false);
    if listed < marked {
        blocks.push(muted(format!(
            "and {} more with marks; --verbose lists all",
            number(marked - listed)
        )));
    }
    if listed < rows.len() {
        blocks.extend(page::limit(folded(&rows[marked..], gpus), SOUND_GROUPS_SHOWN, depth));
    }
    blocks
}

/// A line for each set of GPUs that sound rows serve, the commonest first.
fn folded(rows: &[Row], gpus: &[String]) -> Vec<Block> {
    let mut groups: BTreeMap<&[Shown], Vec<&str>> = BTreeMap::new();
    for row in rows {
        groups.entry(&row.cells).or_default().push(row.name);
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, names)| std::cmp::Reverse(names.len()));
    let line = |(cells, names): (&[Shown], Vec<&str>)| {
        let served = gpus.iter().zip(cells).filter(|(_, cell)| cell.is_some());
        let served = match some_of(served.map(|(gpu, _)| gpu), GPUS_NAMED) {
            none if none.is_empty() => "no GPU".to_owned(),
            some => some,
        };
        Block::line(format!("ok on {served}: {}", some_of(&names, 2)))
    };
    groups.into_iter().map(line).collect()
}

fn for_browser(rows: &[Row], gpus: &[String]) -> Vec<Block> {
    let mut sound = 0;
    let (open, folded): (Vec<&Row>, Vec<&Row>) = rows.iter().partition(|row| {
        sound += usize::from(row.is_sound());
        !row.is_sound() || sound <= SOUND_ROWS_OPEN
    });
    let signs = gpus.len() > WORDY_COLUMNS;
    let mut blocks = table(open, gpus, signs);
    if !folded.is_empty() {
        let title = format!("{} with nothing to mend", count(folded.len(), "more row"));
        let fold = Fold::new(Tone::Good.says("ok"), title, table(folded, gpus, signs));
        blocks.push(Block::Fold(Fold { open: false, ..fold }));
    }
    blocks
}

/// The rows, and what their marks mean.
fn table<'a>(
    rows: impl IntoIterator<Item = &'a Row<'a>>,
    gpus: &[String],
    signs: bool,
) -> Vec<Block> {
    let mut present = BTreeSet::new();
    let line = |row: &Row| {
        present.extend(row.cells.iter().copied());
        let name = if row.outside { Tone::Muted.says(row.name) } else { row.name.into() };
        let tiles = row.cells.iter().map(|&cell| {
            let Look { tone, word, sign, .. } = look(cell);
            tone.says(if signs { sign } else { word })
        });
        [name].into_iter().chain(tiles).map(|cell: Phrase| cell.linked(&anchor(row.at))).collect()
    };
    let lines: Vec<_> = rows.into_iter().map(line).collect();
    if lines.is_empty() || gpus.is_empty() {
        return Vec::new();
    }
    let table = Table::grid(gpus, lines);
    let looks = present.into_iter().map(look);
    let legend: Vec<String> = if signs {
        vec![list(looks.map(|each| {
            format!(
                "{} {}",
                each.sign,
                each.meaning.filter(|_| each.word == "-").unwrap_or(each.word)
            )
        }))]
    } else {
        looks.filter_map(|each| Some(format!("{}: {}", each.word, each.meaning?))).collect()
    };
    let table = Block::Table(if signs { table.dense() } else { table });
    [table].into_iter().chain(legend.into_iter().map(muted)).collect()
}

struct Look {
    tone: Tone,
    word: &'static str,
    sign: &'static str,
    meaning: Option<&'static str>,
}

fn look(cell: Shown) -> Look {
    let (tone, word, sign, meaning) = match cell {
        None => (Tone::Muted, "-", "·", Some("not built for a GPU that nobody asked for")),
        Some(Coverage::Full) => (Tone::Good, "ok", "✓", None),
        Some(Coverage::Partial) => (Tone::Warn, "partial", "!", Some("it runs, with a warning")),
        Some(Coverage::Unchecked) => {
            (Tone::Warn, "unchecked", "?", Some("some code could not be read"))
        }
        Some(Coverage::Blocked) => {
            (Tone::Bad, "blocked", "⊘", Some("it cannot be loaded, or what it loads lacks the GPU"))
        }
        Some(Coverage::Missing) => (Tone::Bad, "missing", "✗", None),
    };
    Look { tone, word, sign, meaning }
}
