//! Why an archive was not unpacked.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// Why an archive was not unpacked. The messages leave naming the archive to the caller.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The archive is truncated or inconsistent, or is no archive.
    #[error("the archive is damaged: {0}")]
    Damaged(String),
    /// The named entry would be written outside the folder.
    #[error("the entry {0:?} leaves the archive's folder")]
    Escapes(PathBuf),
    /// The archive passes one of this crate's limits.
    #[error("the archive is past a limit: {0}")]
    OverLimit(String),
    /// The archive uses a feature that is not understood.
    #[error("the archive cannot be read: {0}")]
    Unsupported(String),
    /// A part of an image is missing, altered or of a later version, so its files are not known.
    #[error("the image cannot be read: {0}")]
    Image(String),
    /// The archive cannot be opened, or the folder cannot be written.
    #[error("cannot use {}: {cause}", path.display())]
    Io {
        /// The file at fault.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}

impl Error {
    /// Whether the archive itself is at fault, and not a limit or this machine.
    pub fn is_damage(&self) -> bool {
        matches!(self, Self::Damaged(_) | Self::Escapes(_))
    }

    /// For a failed read of the archive's content.
    pub(crate) fn reading(cause: io::Error) -> Self {
        match cause.kind() {
            ErrorKind::UnexpectedEof => Self::truncated(),
            _ => Self::Damaged(cause.to_string()),
        }
    }

    pub(crate) fn truncated() -> Self {
        Self::Damaged("it ends too early".into())
    }

    pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}
