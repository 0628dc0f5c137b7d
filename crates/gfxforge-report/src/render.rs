//! The forms of a report, and how one is asked for.

use gfxforge_verify::names::is_hidden;
use serde::Serialize;

/// The form of a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// For a terminal, with ANSI styles.
    Text,
    /// For scripts.
    Json,
    /// For a CI engine's test view.
    Junit,
    /// SARIF 2.1.0, for code scanning.
    Sarif,
    /// For a CI job's summary.
    Markdown,
    /// One self-contained page.
    Html,
}

/// How much a text or Markdown report lists. The other formats always list everything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Long lists are grouped into a few lines.
    Brief,
    /// Every symbol, file and cell.
    Full,
}

/// Why a report was not read or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The report has no such form.
    #[error("this report comes as text, json, markdown or html")]
    NoSuchFormat,
    /// A report file is wrong.
    #[error("{0}")]
    Invalid(String),
    /// JSON could not be read or written.
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    /// XML could not be written.
    #[error(transparent)]
    Xml(#[from] std::io::Error),
}

/// A result that can be reported.
pub trait Render {
    /// The whole report, ending in a newline.
    fn render(&self, format: Format, detail: Detail) -> Result<String, Error>;
}

/// Writes JSON in which no character acts on a terminal.
pub fn json(value: &impl Serialize) -> Result<String, Error> {
    let mut text = String::new();
    for c in serde_json::to_string_pretty(value)?.chars() {
        // serde_json has escaped the ASCII controls, and the others occur only inside strings.
        if c != '\n' && is_hidden(c) {
            text += &format!("\\u{:04x}", u32::from(c));
        } else {
            text.push(c);
        }
    }
    Ok(text + "\n")
}
