//! Renders findings and plans as text, JSON, JUnit, SARIF, Markdown, HTML and CI pipelines.
//!
//! A report for people is laid out once, as a page, and the page is then written as text,
//! Markdown or HTML. Only those writers escape, so a name from a file is text wherever it goes.

mod cells;
mod diff;
mod findings;
mod install;
mod junit;
mod page;
pub mod pipeline;
mod sarif;
mod symbols;
mod timings;
mod waivers;
mod words;

use serde::Serialize;

pub use cells::{Cell, CellVerdict, Cells, Expected, Package, PackageStatus, Test, TestOutcome};
pub use install::Verification;
pub use timings::{Span, Timings};
pub use waivers::{Waived, Waivers};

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
    /// A report or waiver file is wrong.
    #[error("{0}")]
    Invalid(String),
    /// JSON could not be read or written.
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    /// XML could not be written.
    #[error(transparent)]
    Xml(#[from] quick_junit::SerializeError),
}

/// A result that can be reported.
pub trait Render {
    /// The whole report, ending in a newline.
    fn render(&self, format: Format, detail: Detail) -> Result<String, Error>;
}

/// Writes JSON in which no character acts on a terminal.
fn json(value: &impl Serialize) -> Result<String, Error> {
    let mut text = String::new();
    for c in serde_json::to_string_pretty(value)?.chars() {
        // serde_json has escaped the ASCII controls, and the others occur only inside strings.
        if c != '\n' && words::is_hidden(c) {
            text += &format!("\\u{:04x}", u32::from(c));
        } else {
            text.push(c);
        }
    }
    Ok(text + "\n")
}

/// Refuses a file that a later release wrote.
fn check_format(found: u64) -> Result<(), Error> {
    if found == u64::from(gfxforge_verify::FORMAT) {
        return Ok(());
    }
    let known = gfxforge_verify::FORMAT;
    let advice = if found > known.into() { "; use a newer gfxforge" } else { "" };
    Err(Error::Invalid(format!("it has format {found}, and this gfxforge reads {known}{advice}")))
}
