//! The parts of a page.

/// What a piece of text means to the reader. Colour only ever repeats what the words say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Tone {
    #[default]
    Plain,
    Good,
    Warn,
    Bad,
    Muted,
}

/// A few words in one tone.
#[derive(Clone, Debug, Default)]
pub(crate) struct Phrase {
    pub text: String,
    pub tone: Tone,
    /// The anchor of the fold that tells more.
    pub link: Option<String>,
}

impl Tone {
    pub(crate) fn says(self, text: impl Into<String>) -> Phrase {
        Phrase { text: text.into(), tone: self, link: None }
    }
}

impl Phrase {
    pub(crate) fn linked(self, anchor: &str) -> Self {
        Self { link: Some(anchor.to_owned()), ..self }
    }
}

impl<T: Into<String>> From<T> for Phrase {
    fn from(text: T) -> Self {
        Tone::Plain.says(text)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Align {
    Left,
    Right,
    /// A column of a grid of outcomes.
    Tile,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Table {
    pub columns: Vec<(String, Align)>,
    pub rows: Vec<Vec<Phrase>>,
    /// Whether its tiles are single signs, under titles that a browser turns on their side.
    pub is_dense: bool,
}

impl Table {
    pub(crate) fn new(columns: &[(&str, Align)], rows: Vec<Vec<Phrase>>) -> Self {
        let columns = columns.iter().map(|&(title, align)| (title.to_owned(), align)).collect();
        Self { columns, rows, is_dense: false }
    }

    /// A column of labels, then one of tiles for each title.
    pub(crate) fn grid(titles: &[impl AsRef<str>], rows: Vec<Vec<Phrase>>) -> Self {
        let tiles = titles.iter().map(|title| (title.as_ref(), Align::Tile));
        Self::new(&[("", Align::Left)].into_iter().chain(tiles).collect::<Vec<_>>(), rows)
    }

    pub(crate) fn dense(self) -> Self {
        Self { is_dense: true, ..self }
    }

    pub(crate) fn without_empty_columns(mut self) -> Self {
        for column in (0..self.columns.len()).rev() {
            if self.rows.iter().all(|row| row[column].text.is_empty()) {
                self.columns.remove(column);
                self.rows.iter_mut().for_each(|row| drop(row.remove(column)));
            }
        }
        self
    }
}

/// A titled part, which a browser can fold away.
#[derive(Clone, Debug)]
pub(crate) struct Fold {
    pub label: Phrase,
    pub title: String,
    pub anchor: Option<String>,
    pub open: bool,
    pub blocks: Vec<Block>,
}

impl Fold {
    pub(crate) fn new(label: Phrase, title: impl Into<String>, blocks: Vec<Block>) -> Self {
        Self { label, title: title.into(), anchor: None, open: true, blocks }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Block {
    Line(Phrase),
    /// Only a browser shows it: the other formats are short enough without.
    Heading(&'static str),
    Table(Table),
    /// A sentence about the symbols or kernels that are listed under it.
    Symbols(String, Vec<String>),
    /// What to do.
    Advice(String),
    /// Lines whose spacing matters, such as the end of a log.
    Verbatim(String),
    Fold(Fold),
    /// Only a browser shows it.
    Chart(Chart),
}

impl Block {
    pub(crate) fn line(phrase: impl Into<Phrase>) -> Self {
        Self::Line(phrase.into())
    }
}

pub(crate) struct Page {
    /// The command whose report it is.
    pub command: &'static str,
    pub verdict: Phrase,
    pub headline: String,
    pub blocks: Vec<Block>,
}

/// How much a layout puts on its page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Depth {
    Brief,
    Full,
    /// Everything, and folds to drill down into.
    Browser,
}

/// Keeps the first `limit` blocks of a brief page, and says how many were left out.
pub(crate) fn limit(mut blocks: Vec<Block>, limit: usize, depth: Depth) -> Vec<Block> {
    if depth == Depth::Brief && blocks.len() > limit + 1 {
        let more = crate::words::number(blocks.len() - limit);
        blocks.truncate(limit);
        blocks.push(Block::line(Tone::Muted.says(format!("and {more} more; --verbose lists all"))));
    }
    blocks
}

/// A line of a log. Makefile output is indented with tabs, which are harmless.
pub(super) fn log_line(line: &str) -> String {
    crate::words::printable(&line.replace('\t', "    ")).into_owned()
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Chart {
    /// The names of the colours.
    pub series: Vec<String>,
    pub bars: Vec<Bar>,
    /// Labelled places along the axis.
    pub ticks: Vec<(f64, String)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Bar {
    pub label: String,
    pub total: String,
    pub segments: Vec<Segment>,
}

#[derive(Clone, Debug)]
pub(crate) struct Segment {
    pub series: usize,
    pub start: f64,
    pub length: f64,
    /// Shown under the pointer, after the series' name.
    pub amount: String,
}
