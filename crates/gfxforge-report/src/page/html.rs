//! Writes a page as one HTML file that needs nothing else.

use super::markup::escape;
use super::model::{Align, Block, Fold, Page, Phrase, Table, Tone};
use crate::symbols;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";
/// A longer list of symbols starts folded.
const SYMBOLS_SHOWN: usize = 12;

impl Page {
    pub(crate) fn html(&self) -> String {
        let (command, version) = (self.command, env!("CARGO_PKG_VERSION"));
        let (verdict, headline) = (escape(&self.verdict.text), escape(&self.headline));
        let (badge, body) = (badge(&self.verdict), blocks(&self.blocks));
        format!(
            r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>{verdict} · gfxforge {command}</title>
<style>
{STYLE}</style>
</head>
<body>
<header>
<p class="muted">gfxforge {command} · {version}</p>
<input id="filter" type="search" placeholder="Filter by name" aria-label="Filter by name" hidden>
<h1>{badge}{headline}</h1>
</header>
<main>
{body}</main>
<script>
{SCRIPT}</script>
</body>
</html>
"#
        )
    }
}

fn blocks(all: &[Block]) -> String {
    all.iter().map(|one| block(one) + "\n").collect()
}

fn block(block: &Block) -> String {
    match block {
        Block::Line(line) => format!("<p{}>{}</p>", class("", line.tone), content(line)),
        Block::Heading(heading) => format!("<h2>{}</h2>", escape(heading)),
        Block::Table(rows) => table(rows),
        Block::Symbols(sentence, names) => symbol_list(sentence, names),
        Block::Advice(advice) => format!("<p class=\"advice\"><b>Fix</b> {}</p>", escape(advice)),
        Block::Verbatim(text) => {
            let lines: Vec<_> =
                text.lines().map(|line| escape(&super::model::log_line(line))).collect();
            format!("<pre>{}</pre>", lines.join("\n"))
        }
        Block::Fold(part) => fold(part),
        Block::Chart(chart) => chart.html(),
    }
}

fn fold(fold: &Fold) -> String {
    let id = fold.anchor.as_ref().map(|id| format!(" id=\"{}\"", escape(id))).unwrap_or_default();
    let open = if fold.open { " open" } else { "" };
    let (badge, title, body) = (badge(&fold.label), escape(&fold.title), blocks(&fold.blocks));
    format!("<details class=\"fold\"{id}{open}><summary>{badge}{title}</summary>\n{body}</details>")
}

fn symbol_list(sentence: &str, names: &[String]) -> String {
    let item = |name: &String| match symbols::demangle(name) {
        plain if plain == *name => format!("<li>{}</li>\n", escape(name)),
        plain => format!("<li title=\"{}\">{}</li>\n", escape(name), escape(&plain)),
    };
    let (open, families) = if names.len() <= SYMBOLS_SHOWN {
        (" open", String::new())
    } else {
        let families = symbols::summarize(&names.iter().map(String::as_str).collect::<Vec<_>>());
        ("", format!("<small>{}</small>", escape(&families.join(", "))))
    };
    let (sentence, items) = (escape(sentence), names.iter().map(item).collect::<String>());
    format!(
        "<details class=\"symbols\"{open}><summary>{sentence}{families}</summary>\n\
         <ul>\n{items}</ul></details>"
    )
}

fn table(table: &Table) -> String {
    let layout = |column: usize| match table.columns[column].1 {
        Align::Left => "",
        Align::Right => "number",
        Align::Tile => "tile",
    };
    let dense = if table.is_dense { " dense" } else { "" };
    let mut out = format!("<div class=\"scroll{dense}\"><table>\n<thead><tr>");
    for (column, (title, _)) in table.columns.iter().enumerate() {
        out += &format!("<th{}>{}</th>", class(layout(column), Tone::Plain), escape(title));
    }
    out += "</tr></thead>\n<tbody>\n";
    for row in &table.rows {
        out += "<tr>";
        for (column, cell) in row.iter().enumerate() {
            out += &format!("<td{}>{}</td>", class(layout(column), cell.tone), content(cell));
        }
        out += "</tr>\n";
    }
    out + "</tbody></table></div>"
}

fn content(phrase: &Phrase) -> String {
    match &phrase.link {
        Some(anchor) => format!("<a href=\"#{}\">{}</a>", escape(anchor), escape(&phrase.text)),
        None => escape(&phrase.text),
    }
}

fn badge(label: &Phrase) -> String {
    if label.text.is_empty() {
        return String::new();
    }
    format!("<span{}>{}</span> ", class("badge", label.tone), escape(&label.text))
}

fn class(base: &str, tone: Tone) -> String {
    let tone = match tone {
        Tone::Plain => "",
        Tone::Good => "good",
        Tone::Warn => "warn",
        Tone::Bad => "bad",
        Tone::Muted => "muted",
    };
    match format!("{base} {tone}").trim() {
        "" => String::new(),
        names => format!(" class=\"{names}\""),
    }
}
