//! Writes a page for a terminal.

use anstyle::{AnsiColor, Style};

use super::model::{Align, Block, Page, Phrase, Table, Tone};
use crate::words::printable;
use crate::{Detail, symbols};

const LINE_WIDTH: usize = 100;
/// A grid wider than this continues below.
const GRID_WIDTH: usize = 132;
const GAP: usize = 2;

impl Page {
    pub(crate) fn text(&self, detail: Detail) -> String {
        let mut writer = Writer { out: String::new(), detail, styled: true };
        writer.title(0, &self.verdict, &self.headline);
        writer.blocks(0, &self.blocks);
        writer.out
    }
}

/// The blocks in full and with no styles, for the body of a test case.
pub(crate) fn plain(blocks: &[Block]) -> String {
    let mut writer = Writer { out: String::new(), detail: Detail::Full, styled: false };
    writer.blocks(0, blocks);
    writer.out.trim_start().to_owned()
}

struct Writer {
    out: String,
    detail: Detail,
    styled: bool,
}

impl Writer {
    fn blocks(&mut self, indent: usize, blocks: &[Block]) {
        let mut after_part = false;
        for block in blocks.iter().filter(|b| !matches!(b, Block::Heading(_) | Block::Chart(_))) {
            let is_part = matches!(block, Block::Table(_) | Block::Fold(_));
            if indent == 0 && (is_part || after_part) {
                self.out.push('\n');
            }
            after_part = is_part;
            self.block(indent, block);
        }
    }

    fn block(&mut self, indent: usize, block: &Block) {
        match block {
            Block::Line(phrase) => self.line(indent, &self.paint(phrase, Style::new())),
            Block::Table(table) => self.table(indent, table),
            Block::Symbols(sentence, names) => {
                self.line(indent, &printable(sentence));
                if self.detail == Detail::Full {
                    for name in names {
                        self.line(indent + 2, &printable(&symbols::demangle(name)));
                    }
                } else {
                    let names: Vec<&str> = names.iter().map(String::as_str).collect();
                    let items = symbols::summarize(&names);
                    for line in wrap(items.iter().map(String::as_str), ", ", indent + 2) {
                        self.line(indent + 2, &line);
                    }
                }
            }
            Block::Advice(advice) => {
                let label = self.paint(&"fix:".into(), AnsiColor::Cyan.on_default());
                for (index, line) in wrap(advice.split(' '), " ", indent + 5).iter().enumerate() {
                    let label = if index == 0 { &label } else { "    " };
                    self.line(indent, &format!("{label} {line}"));
                }
            }
            Block::Verbatim(text) => {
                text.lines().for_each(|line| self.line(indent, &super::model::log_line(line)));
            }
            Block::Fold(fold) => {
                self.title(indent, &fold.label, &fold.title);
                self.blocks(indent + 2, &fold.blocks);
            }
            Block::Heading(_) | Block::Chart(_) => {}
        }
    }

    fn title(&mut self, indent: usize, label: &Phrase, title: &str) {
        let bold = Style::new().bold();
        let separator = if label.text.is_empty() || title.is_empty() { "" } else { ": " };
        let (label, title) = (self.paint(label, bold), self.paint(&title.into(), bold));
        self.line(indent, &format!("{label}{separator}{title}"));
    }

    fn table(&mut self, indent: usize, table: &Table) {
        let titles: Vec<Phrase> =
            table.columns.iter().map(|(title, _)| Tone::Muted.says(title)).collect();
        let rows = || [&titles].into_iter().chain(&table.rows);
        let widths: Vec<usize> = (0..titles.len())
            .map(|column| rows().map(|row| width(&row[column])).max().unwrap_or(0))
            .collect();
        for (index, band) in bands(table, &widths).iter().enumerate() {
            if index > 0 {
                self.out.push('\n');
            }
            for row in rows() {
                let cell = |&column: &usize| {
                    let text = self.paint(&row[column], Style::new());
                    let padding = " ".repeat(widths[column] - width(&row[column]));
                    match table.columns[column].1 {
                        Align::Right => padding + &text,
                        Align::Left | Align::Tile => text + &padding,
                    }
                };
                let line = band.iter().map(cell).collect::<Vec<_>>().join(&" ".repeat(GAP));
                self.line(indent, &line);
            }
        }
    }

    fn paint(&self, phrase: &Phrase, base: Style) -> String {
        let style = match phrase.tone {
            _ if !self.styled || phrase.text.is_empty() => Style::new(),
            Tone::Plain => base,
            Tone::Good => base.fg_color(Some(AnsiColor::Green.into())),
            Tone::Warn => base.fg_color(Some(AnsiColor::Yellow.into())),
            Tone::Bad => base.fg_color(Some(AnsiColor::Red.into())).bold(),
            Tone::Muted => base.dimmed(),
        };
        format!("{style}{}{style:#}", printable(&phrase.text))
    }

    fn line(&mut self, indent: usize, text: &str) {
        self.out += format!("{:indent$}{text}", "").trim_end();
        self.out.push('\n');
    }
}

fn width(phrase: &Phrase) -> usize {
    printable(&phrase.text).chars().count()
}

/// The columns of each part of a table. Every part repeats the labels.
fn bands(table: &Table, widths: &[usize]) -> Vec<Vec<usize>> {
    let mut bands: Vec<Vec<usize>> = Vec::new();
    for (column, (_, align)) in table.columns.iter().enumerate() {
        let fits = |band: &[usize]| {
            band.iter().map(|&c| widths[c] + GAP).sum::<usize>() + widths[column] <= GRID_WIDTH
        };
        match bands.last_mut() {
            Some(band) if *align != Align::Tile || band.len() == 1 || fits(band) => {
                band.push(column);
            }
            Some(_) => bands.push(vec![0, column]),
            None => bands.push(vec![column]),
        }
    }
    bands
}

/// Joins the items into lines, breaking only between them.
fn wrap<'a>(items: impl Iterator<Item = &'a str>, separator: &str, indent: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for item in items.map(printable) {
        if let Some(line) = lines.last_mut() {
            *line += separator;
            if indent + line.chars().count() + item.chars().count() <= LINE_WIDTH {
                *line += &item;
                continue;
            }
        }
        lines.push(item.into_owned());
    }
    lines
}
