//! How a command ends: its results on stdout, and its exit status.

use std::io::{ErrorKind, Write};

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use serde::Serialize;

/// The form of a command's results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    Junit,
    Sarif,
    Markdown,
    Html,
}

impl Format {
    /// For commands that have only the two forms that every command has.
    pub(crate) fn is_json(self) -> Result<bool> {
        match self {
            Self::Text => Ok(false),
            Self::Json => Ok(true),
            _ => bail!("this command takes `--format text` or `--format json`"),
        }
    }
}

/// The exit status. A command that returns an error exits as `Unchecked`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Whole = 0,
    NotWhole = 1,
    Unchecked = 2,
}

/// Writes results to stdout, keeping ANSI styles only where they are wanted.
pub(crate) fn print(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        // The reader has seen enough, and the exit status still counts.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to stdout"),
    }
}

pub(crate) fn print_json(value: &impl Serialize) -> Result<()> {
    print(&(serde_json::to_string_pretty(value)? + "\n"))
}

/// Writes a line of progress or advice to stderr.
pub(crate) fn note(line: &str) {
    // With stderr closed there is nobody to tell.
    let _ = writeln!(anstream::stderr(), "{line}");
}

/// Lines with their columns aligned. The last column may be any length.
pub(crate) fn columns(rows: &[Vec<String>]) -> String {
    let width = |at: usize| {
        rows.iter().filter_map(|row| row.get(at)).map(|text| text.chars().count()).max()
    };
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let padded = row.iter().zip(&widths).map(|(text, width)| format!("{text:width$}  "));
        padded.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
