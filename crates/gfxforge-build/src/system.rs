//! Tools that are missing, and how to install them.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{io, thread};

use gfxforge_store::At;

use crate::debian::{SECONDS_BETWEEN_UPDATES, is_update};
use crate::error::refuse;
use crate::shell::command_line;
use crate::{Error, Need, Needs, Result};

/// Finds a program on PATH, or names the package that has it.
pub(crate) fn program(name: &'static str) -> Result<PathBuf> {
    which::which(name).map_err(|_| missing(&[Need::of(name)]))
}

pub(crate) fn missing(needs: &[Need]) -> Error {
    Error::Missing(Needs(needs.iter().copied().collect()))
}

impl Needs {
    /// Adds what `result` lacks, so that one error can name it all. Other errors pass.
    pub fn note<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(Error::Missing(more)) => {
                self.0.extend(more.0);
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    /// Runs the install commands, with their output on stderr.
    pub fn install(&self) -> Result<()> {
        if let Some(manager) = self.lacking_manager() {
            refuse!("this system has no {manager}; install its own packages for {}", self.names());
        }
        for mut command in self.commands() {
            command.stdout(io::stderr());
            let is_update = is_update(&command);
            let mut run = || command.status().at("start", Path::new(command.get_program()));
            let mut status = run()?;
            for seconds in SECONDS_BETWEEN_UPDATES {
                if is_update && !status.success() {
                    thread::sleep(Duration::from_secs(seconds));
                    status = run()?;
                }
            }
            // One unreachable repository fails an update, and need not fail the install.
            if !status.success() && !is_update {
                refuse!("`{}` ended with {status}", command_line(&command));
            }
        }
        Ok(())
    }
}
