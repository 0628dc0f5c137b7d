//! Tar archives, alone or inside a Debian package.

use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;

use tar::EntryType;

use crate::Error;
use crate::compression;
use crate::content::Header;
use crate::folder::{Folder, path_of};

/// The `tar` crate holds an entry's long names and extended headers in memory.
const MAX_HEADER_BYTES: u64 = 1 << 22;

/// A stream that yields only as much as it is allowed at the time.
struct Rationed<'a, R> {
    stream: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        let left = self.allowance.get().checked_sub(count as u64);
        self.allowance.set(left.ok_or_else(|| io::Error::other("a header has no end"))?);
        Ok(count)
    }
}

impl<R: Seek> Seek for Rationed<'_, R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.stream.seek(to)
    }
}

/// An entry of a tar file that is not compressed.
pub(crate) enum Member {
    File {
        offset: u64,
        size: u64,
    },
    /// Its target, from the archive's top.
    Link(PathBuf),
}

/// The files and links of a plain tar file, from its headers alone. `None` if it is anything else,
/// or has more than `most` entries.
pub(crate) fn list(stream: impl Read + Seek, most: usize) -> Option<Vec<(PathBuf, Member)>> {
    let allowance = Cell::new(MAX_HEADER_BYTES);
    let mut archive = tar::Archive::new(Rationed { stream, allowance: &allowance });
    let mut members = Vec::new();
    for (index, entry) in archive.entries_with_seek().ok()?.enumerate() {
        let entry = entry.ok().filter(|_| index < most)?;
        allowance.set(MAX_HEADER_BYTES);
        let name = path_of(&entry.path_bytes());
        let target = path_of(&entry.link_name_bytes().unwrap_or_default());
        let member = match entry.header().entry_type() {
            EntryType::Regular => {
                Member::File { offset: entry.raw_file_position(), size: entry.size() }
            }
            EntryType::Symlink => Member::Link(name.with_file_name("").join(target)),
            EntryType::Link => Member::Link(target),
            EntryType::GNUSparse => return None,
            _ => continue,
        };
        members.push((name, member));
    }
    Some(members)
}

pub(crate) fn unpack(stored: impl Read + Send, folder: &mut Folder<'_>) -> Result<(), Error> {
    compression::expand(stored, |stream, ratio| unpack_expanded(stream, ratio, folder))
}

pub(crate) fn unpack_expanded(
    stream: &mut dyn Read,
    ratio: u64,
    folder: &mut Folder<'_>,
) -> Result<(), Error> {
    let allowance = Cell::new(MAX_HEADER_BYTES);
    let mut archive = tar::Archive::new(Rationed { stream, allowance: &allowance });
    for (index, entry) in archive.entries().map_err(Error::reading)?.enumerate() {
        let entry = entry.map_err(|cause| match cause.kind() {
            io::ErrorKind::Other if index == 0 => {
                Error::Damaged("it does not start as a tar, zip, deb or rpm file does".into())
            }
            _ => Error::reading(cause),
        })?;
        allowance.set(u64::MAX);
        unpack_entry(entry, ratio, folder)?;
        allowance.set(MAX_HEADER_BYTES);
    }
    compression::finish(archive.into_inner().stream)
}

fn unpack_entry(
    mut entry: tar::Entry<'_, impl Read>,
    ratio: u64,
    folder: &mut Folder<'_>,
) -> Result<(), Error> {
    let name = folder.name(&entry.path_bytes());
    if folder.white_out(&name)? {
        return Ok(());
    }
    let target = entry.link_name_bytes().unwrap_or_default();
    let kind = entry.header().entry_type();
    match kind {
        EntryType::Directory => folder.directory(&name),
        // Before POSIX, a folder was a file whose name ends in a slash.
        EntryType::Regular if entry.path_bytes().ends_with(b"/") => folder.directory(&name),
        EntryType::Symlink => folder.symlink(&name, &path_of(&target)),
        EntryType::Link => folder.hard_link(&name, &folder.name(&target)),
        EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
            let header = Header {
                size: entry.size(),
                mode: entry.header().mode().unwrap_or(0),
                modified: entry.header().mtime().ok(),
                ratio: if kind == EntryType::GNUSparse { u64::MAX } else { ratio },
            };
            folder.file(&name, header, entry)
        }
        _ => {
            folder.skip(&name, entry.size(), ratio)?;
            io::copy(&mut entry, &mut io::sink()).map(drop).map_err(Error::reading)
        }
    }
}

pub(crate) fn unpack_deb(input: impl Read + Send, folder: &mut Folder<'_>) -> Result<(), Error> {
    let mut members = ar::Archive::new(input);
    while let Some(member) = members.next_entry() {
        let member = member.map_err(Error::reading)?;
        if member.header().identifier().starts_with(b"data.tar") {
            return unpack(member, folder);
        }
    }
    Err(Error::Damaged("it has no data.tar member".into()))
}
