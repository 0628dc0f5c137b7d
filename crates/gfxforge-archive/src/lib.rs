//! Unpacks package and source archives without leaving their folder.
//!
//! Links are kept as links, whatever they point at, but nothing is written through one that
//! leaves the folder. An archive inside an archive is an ordinary file.

mod compression;
mod folder;
mod rpm;
mod scratch;
mod tarball;
mod zipped;

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::path::{Path, PathBuf};

use folder::Folder;
pub use scratch::{NoScratch, Scratch, ending_signals};

/// The most bytes that one archive may expand to.
pub const MAX_EXPANDED_BYTES: u64 = 64 << 30;
/// The most entries that one archive may hold.
pub const MAX_ENTRIES: u64 = 1_000_000;
/// The most folders that an entry may be nested in.
pub const MAX_DEPTH: usize = 128;

const SUFFIXES: [&str; 17] = [
    ".deb", ".udeb", ".ddeb", ".rpm", ".whl", ".zip", ".conda", ".tar", ".tar.gz", ".tar.xz",
    ".tar.zst", ".tar.bz2", ".tgz", ".txz", ".tzst", ".tbz2", ".tbz",
];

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
    fn reading(cause: io::Error) -> Self {
        match cause.kind() {
            ErrorKind::UnexpectedEof => Self::truncated(),
            _ => Self::Damaged(cause.to_string()),
        }
    }

    fn truncated() -> Self {
        Self::Damaged("it ends too early".into())
    }

    fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}

/// Whether the name ends as an archive's does, in either letter case. Reads nothing.
pub fn is_archive(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

/// Unpacks `archive` into the folder `into`, which is made if need be and may hold files already.
///
/// The content decides the format, so the name does not matter. Of a `.deb`, `.rpm` or `.conda`,
/// only what it installs is unpacked. After an error, the whole entries before it remain.
pub fn unpack(archive: &Path, into: &Path) -> Result<(), Error> {
    let file = File::open(archive).map_err(Error::at(archive))?;
    let length = file.metadata().map_err(Error::at(archive))?.len();
    let mut input = BufReader::with_capacity(1 << 16, file);
    let mut folder = Folder::new(into, length)?;
    match input.fill_buf().map_err(Error::at(archive))? {
        [] => Err(Error::Damaged("it is empty".into())),
        [b'!', b'<', b'a', b'r', b'c', b'h', b'>', ..] => tarball::unpack_deb(input, &mut folder),
        [0xed, 0xab, 0xee, 0xdb, ..] => rpm::unpack(input, &mut folder),
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => zipped::unpack(input, &mut folder),
        _ => tarball::unpack(input, &mut folder),
    }
}
