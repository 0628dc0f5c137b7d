//! The variables and files of other tools.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// CI engines turn a secret that is left out into an empty variable.
pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub(super) fn in_home(name: &str) -> PathBuf {
    std::env::home_dir().unwrap_or_else(|| "/".into()).join(name)
}

/// A file that is not there reads as empty.
pub(super) fn read_text(file: &Path) -> Result<String, String> {
    match std::fs::read_to_string(file) {
        Ok(text) => Ok(text.trim_start_matches('\u{feff}').to_owned()),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        Err(error) => Err(format!("cannot read {}: {error}", file.display())),
    }
}
