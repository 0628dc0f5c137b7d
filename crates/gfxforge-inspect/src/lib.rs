//! Bytes in, facts out: ELF files, bundles, code objects, kpack archives and Tensile indexes.
//!
//! Every parser borrows its input, touches only the tables that it needs, and answers bad input
//! with a [`Problem`]. Nothing that is read is ever loaded or run.

mod bytes;
pub mod device;
pub mod elf;
pub mod host;
mod msgpack;
pub mod tensile;

use std::fs::File;
use std::io;
use std::path::Path;

pub use memmap2::Mmap;

/// Why some bytes gave no facts.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    /// They are truncated, mislabelled or inconsistent.
    #[error("{0}")]
    Damaged(String),
    /// They are in a format that is not understood, or pass a limit.
    #[error("{0}")]
    Unsupported(String),
}

impl Problem {
    /// Says where in a file the problem is.
    pub fn within(self, place: impl std::fmt::Display) -> Self {
        match self {
            Self::Damaged(what) => Self::Damaged(format!("{place}: {what}")),
            Self::Unsupported(what) => Self::Unsupported(format!("{place}: {what}")),
        }
    }
}

/// What a parser returns.
pub type Result<T> = std::result::Result<T, Problem>;

fn damaged(what: impl Into<String>) -> Problem {
    Problem::Damaged(what.into())
}

fn unsupported(what: impl Into<String>) -> Problem {
    Problem::Unsupported(what.into())
}

/// What a file's first bytes say that it is. Its name is never evidence.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// ELF for a host processor.
    Host,
    /// A code object, a cubin, or a bundle of either.
    Device,
    /// A static archive or an rlib.
    Archive,
    /// A split library's device code.
    Kpack,
}

impl Format {
    /// The format of data that starts with these bytes, of which 24 are enough.
    pub fn of(start: &[u8]) -> Option<Self> {
        if device::is_device_code(start) {
            Some(Self::Device)
        } else if start.starts_with(elf::MAGIC) {
            Some(Self::Host)
        } else if start.starts_with(b"!<arch>\n") {
            Some(Self::Archive)
        } else {
            start.starts_with(device::kpack::MAGIC).then_some(Self::Kpack)
        }
    }
}

/// Maps a file for reading.
pub fn map(path: &Path) -> io::Result<Mmap> {
    // SAFETY: the bytes are only read, and every read is bounds-checked. Changing an install
    // while it is inspected is not supported.
    unsafe { Mmap::map(&File::open(path)?) }
}
