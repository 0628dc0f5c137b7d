//! Writes a page as the Markdown that GitHub and GitLab show.

use super::model::{Align, Block, Page, Phrase, Table, Tone};
use crate::words::printable;
use crate::{Detail, symbols};

/// GitHub drops a job summary of more than 1 MiB.
const MAX_BYTES: usize = 1_000_000;

impl Page {
    pub(crate) fn markdown(&self, detail: Detail) -> String {
        let mut out = format!("## {}\n\n", title(&self.verdict, &self.headline));
        blocks(&mut out, &self.blocks, 3, detail);
        if out.len() > MAX_BYTES {
            let end = out[..out.floor_char_boundary(MAX_BYTES)].rfind('\n').unwrap_or(0);
            out.truncate(end);
            out += "\n\nThe rest is left out for its size; the HTML and JSON reports have it all.";
        }
        out.trim_end().to_owned() + "\n"
    }
}

fn blocks(out: &mut String, all: &[Block], level: usize, detail: Detail) {
    for block in all {
        let text = match block {
            Block::Line(line) => escape(&line.text),
            Block::Table(rows) => table(rows),
            Block::Symbols(sentence, names) => {
                let names: Vec<&str> = names.iter().map(String::as_str).collect();
                let items = match detail {
                    Detail::Brief => symbols::summarize(&names),
                    Detail::Full => names.iter().map(|name| symbols::demangle(name)).collect(),
                };
                let items = items.iter().map(|item| format!("\n- {}", escape(item)));
                format!("{}\n{}", escape(sentence), items.collect::<String>())
            }
            Block::Advice(advice) => format!("> **Fix:** {}", escape(advice)),
            Block::Verbatim(text) => {
                let lines: Vec<String> = text.lines().map(super::model::log_line).collect();
                let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
                let fence = "`".repeat(longest_run.max(2) + 1);
                format!("{fence}text\n{}\n{fence}", lines.join("\n"))
            }
            Block::Fold(fold) => {
                *out += &format!("{} {}\n\n", "#".repeat(level), title(&fold.label, &fold.title));
                blocks(out, &fold.blocks, level + 1, detail);
                continue;
            }
            Block::Heading(_) | Block::Chart(_) => continue,
        };
        *out += &text;
        *out += "\n\n";
    }
}

fn title(label: &Phrase, title: &str) -> String {
    let separator = if label.text.is_empty() || title.is_empty() { "" } else { ": " };
    format!("{}{separator}{}", marked(label), escape(title))
}

fn marked(phrase: &Phrase) -> String {
    let mark = match phrase.tone {
        Tone::Good => "✅ ",
        Tone::Warn => "⚠️ ",
        Tone::Bad => "❌ ",
        Tone::Plain | Tone::Muted => "",
    };
    format!("{mark}{}", escape(&phrase.text))
}

fn table(table: &Table) -> String {
    let row = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let rule = |align: Align| if align == Align::Right { "--:" } else { ":--" };
    let head = [
        row(table.columns.iter().map(|(title, _)| escape(title)).collect()),
        row(table.columns.iter().map(|&(_, align)| rule(align).to_owned()).collect()),
    ];
    let body = table.rows.iter().map(|cells| row(cells.iter().map(marked).collect()));
    head.into_iter().chain(body).collect::<Vec<_>>().join("\n")
}

/// Escapes what could start markup, a link or a mention, and leaves names such as `a_b` legible.
fn escape(text: &str) -> String {
    let text = printable(text.trim());
    let mut out = String::new();
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_markup = match c {
            '\\' | '`' | '*' | '[' | ']' | '|' | '~' | '#' | '$' | '@' => true,
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            ':' => after.starts_with("//"),
            '-' | '+' | '=' => at == 0,
            '.' | ')' => before.ends_with("www") || before.bytes().all(|b| b.is_ascii_digit()),
            _ => false,
        };
        match c {
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '&' => out += "&amp;",
            _ if is_markup => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
    out
}
