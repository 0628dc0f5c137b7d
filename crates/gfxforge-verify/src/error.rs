//! The reasons why a check cannot start.

use std::io;
use std::path::PathBuf;

/// Why nothing could be checked.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A path that the user gave cannot be read.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The path as given.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// An option or a symbol list is wrong.
    #[error("{0}")]
    Usage(String),
}
