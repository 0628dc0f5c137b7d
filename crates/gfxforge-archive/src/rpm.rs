//! RPM packages: a lead, two headers to step over, and a compressed cpio archive.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::PathBuf;

use crate::Error;
use crate::compression;
use crate::content::Header;
use crate::folder::{Folder, MAX_NAME_BYTES};

const LEAD_BYTES: u64 = 96;
const HEADER_MAGIC: [u8; 4] = [0x8e, 0xad, 0xe8, 1];
const INDEX_ENTRY_BYTES: u64 = 16;

const CPIO_HEADER_BYTES: usize = 110;
const CPIO_NAME_LENGTH: std::ops::Range<usize> = 94..102;
const FILE_TYPE: u32 = 0o170_000;
const DIRECTORY: u32 = 0o040_000;
const REGULAR: u32 = 0o100_000;
const SYMLINK: u32 = 0o120_000;

pub(crate) fn unpack(mut input: impl Read + Send, folder: &mut Folder<'_>) -> Result<(), Error> {
    skip(&mut input, LEAD_BYTES)?;
    let signature = header_length(&mut input)?;
    skip(&mut input, signature.next_multiple_of(8))?;
    let tags = header_length(&mut input)?;
    skip(&mut input, tags)?;
    compression::expand(input, |stream, ratio| unpack_cpio(stream, ratio, folder))
}

/// The header that describes the package, from its two counts on.
pub(crate) fn main_header(mut input: impl Read, limit: u64) -> Result<Vec<u8>, Error> {
    skip(&mut input, LEAD_BYTES)?;
    let signature = header_length(&mut input)?;
    skip(&mut input, signature.next_multiple_of(8))?;
    let mut start = [0; 16];
    input.read_exact(&mut start).map_err(Error::reading)?;
    let length = header_length(&start[..])?;
    if length > limit {
        return Err(Error::Damaged(format!("its header declares {length} bytes")));
    }
    let mut header = start[8..].to_vec();
    let read = input.take(length).read_to_end(&mut header).map_err(Error::reading)?;
    if read as u64 == length { Ok(header) } else { Err(Error::truncated()) }
}

fn skip(input: impl Read, count: u64) -> Result<(), Error> {
    let skipped = io::copy(&mut input.take(count), &mut io::sink()).map_err(Error::reading)?;
    if skipped == count { Ok(()) } else { Err(Error::truncated()) }
}

/// Reads the start of a header, and gives the length of the rest.
fn header_length(mut input: impl Read) -> Result<u64, Error> {
    let mut words = [[0; 4]; 4];
    input.read_exact(words.as_flattened_mut()).map_err(Error::reading)?;
    let [magic, _, entries, data] = words;
    if magic != HEADER_MAGIC {
        return Err(Error::Damaged("an RPM header is not where it should be".into()));
    }
    let number = |word| u64::from(u32::from_be_bytes(word));
    Ok(number(entries) * INDEX_ENTRY_BYTES + number(data))
}

fn unpack_cpio(mut stream: impl Read, ratio: u64, folder: &mut Folder<'_>) -> Result<(), Error> {
    // Of the names of one file, only the last carries the content.
    let mut waiting: BTreeMap<u32, Vec<PathBuf>> = BTreeMap::new();
    loop {
        let start = checked_cpio_header(&mut stream)?;
        let mut content =
            cpio::NewcReader::new(start.chain(&mut stream)).map_err(Error::reading)?;
        let entry = content.entry().clone();
        if entry.is_trailer() {
            drop(content);
            return compression::finish(stream);
        }
        let name = PathBuf::from(entry.name().trim_start_matches('/'));
        let size = entry.file_size().into();
        let header =
            Header { size, mode: entry.mode(), modified: Some(entry.mtime().into()), ratio };
        match entry.mode() & FILE_TYPE {
            DIRECTORY => folder.directory(&name)?,
            SYMLINK => folder.symlink_from(&name, &mut content)?,
            REGULAR => {
                folder.file(&name, header, &mut content)?;
                if entry.nlink() > 1 && size == 0 {
                    waiting.entry(entry.ino()).or_default().push(name);
                } else {
                    for other in waiting.remove(&entry.ino()).unwrap_or_default() {
                        folder.hard_link(&other, &name)?;
                    }
                }
            }
            _ => folder.skip(&name, size, ratio)?,
        }
        content.finish().map_err(Error::reading)?;
    }
}

/// Reads an entry's fixed fields ahead of the `cpio` crate, which allocates any declared name.
fn checked_cpio_header(mut stream: impl Read) -> Result<io::Cursor<Vec<u8>>, Error> {
    let mut start = vec![0; CPIO_HEADER_BYTES];
    stream.read_exact(&mut start).map_err(Error::reading)?;
    if start.starts_with(b"07070X") {
        let advice = "its payload is in RPM's large-file form; unpack it with rpm2archive";
        return Err(Error::Unsupported(advice.into()));
    }
    let digits = str::from_utf8(&start[CPIO_NAME_LENGTH]).unwrap_or_default();
    match u64::from_str_radix(digits, 16) {
        Ok(1..=MAX_NAME_BYTES) => Ok(io::Cursor::new(start)),
        _ => Err(Error::Damaged("its payload is not a cpio archive".into())),
    }
}
