//! The tuner's journal: a logic file that gains a row for each trial, as soon as it ends.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::files::{read_file, write_file};
use crate::logic::{Logic, Row};

pub(crate) struct Journal {
    path: PathBuf,
    file: File,
    pub(crate) rows: Vec<Row>,
}

impl Journal {
    /// Opens or starts the journal for the GPU of `blank`. One that is refused stays as it is.
    pub(crate) fn open(work: &Path, blank: &Logic) -> Result<Self> {
        let path = work.join("journal.logic");
        if !path.exists() {
            write_file(&path, blank.to_string())?;
        }
        let mut text = read_file(&path)?;
        // An interruption can leave half a row.
        if let Some(end) = text.iter().rposition(|&byte| byte == b'\n') {
            text.truncate(end + 1);
        }
        let Logic { target, device, rows } = Logic::parse(&path, &text)?;
        ensure!(
            (&target.processor, &device) == (&blank.target.processor, &blank.device),
            "{} holds times from another GPU: choose another --work folder",
            path.display()
        );
        write_file(&path, text)?;
        let file = File::options().append(true).open(&path);
        let file = file.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { path, file, rows })
    }

    pub(crate) fn add(&mut self, row: Row) -> Result<()> {
        self.rows.push(row);
        let written = self.file.write_all(format!("{row}\n").as_bytes());
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }
}
