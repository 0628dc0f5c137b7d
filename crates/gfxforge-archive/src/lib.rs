//! Unpacks package and source archives without leaving their folder.
//!
//! Links are kept as links, whatever they point at, but nothing is written through one that
//! leaves the folder. An archive inside an archive is an ordinary file.

mod compression;
mod error;
mod folder;
mod metadata;
mod rpm;
mod scratch;
mod tarball;
mod zipped;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

pub use error::Error;
use folder::Folder;
pub use folder::{MAX_DEPTH, MAX_ENTRIES, MAX_EXPANDED_BYTES};
pub use metadata::{Metadata, metadata};
pub use scratch::{NoScratch, Scratch, ending_signals};

const SUFFIXES: [&str; 17] = [
    ".deb", ".udeb", ".ddeb", ".rpm", ".whl", ".zip", ".conda", ".tar", ".tar.gz", ".tar.xz",
    ".tar.zst", ".tar.bz2", ".tgz", ".txz", ".tzst", ".tbz2", ".tbz",
];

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
