//! What a package says of itself, read without unpacking what it installs.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};
use std::path::Path;

use zip::ZipArchive;

use crate::{Error, compression, rpm, zipped};

/// RPM's own bound on a header. The others are a few kilobytes.
const MAX_BYTES: u64 = 256 << 20;

/// A package's own description, in its own format.
#[derive(Debug)]
pub enum Metadata {
    /// The `control` file.
    Debian(Vec<u8>),
    /// The main header, after its magic: two counts, the index and the data.
    Rpm(Vec<u8>),
    /// `info/index.json`.
    Conda(Vec<u8>),
    /// `METADATA`.
    Wheel(Vec<u8>),
}

/// Reads the description of a `.deb`, `.rpm`, conda package or wheel, going by its content.
pub fn metadata(package: &Path) -> Result<Metadata, Error> {
    let mut input = BufReader::new(File::open(package).map_err(Error::at(package))?);
    match input.fill_buf().map_err(Error::at(package))? {
        [b'!', b'<', b'a', b'r', b'c', b'h', b'>', ..] => {
            of_deb(input, "control").map(Metadata::Debian)
        }
        [0xed, 0xab, 0xee, 0xdb, ..] => rpm::main_header(input, MAX_BYTES).map(Metadata::Rpm),
        [b'P', b'K', ..] => of_zip(input),
        _ => from_tar(input, "info/index.json").map(Metadata::Conda),
    }
}

/// What a `.deb` runs once it is installed. Most have no such script.
pub(crate) fn deb_script(input: impl Read + Send) -> Vec<u8> {
    of_deb(input, "postinst").unwrap_or_default()
}

/// The header of an `.rpm`, which has the text of its scripts.
pub(crate) fn rpm_scripts(input: impl Read) -> Vec<u8> {
    rpm::main_header(input, MAX_BYTES).unwrap_or_default()
}

fn of_deb(input: impl Read + Send, name: &str) -> Result<Vec<u8>, Error> {
    let mut members = ar::Archive::new(input);
    while let Some(member) = members.next_entry() {
        let member = member.map_err(Error::reading)?;
        if member.header().identifier().starts_with(b"control.tar") {
            return from_tar(member, name);
        }
    }
    Err(lacks("control.tar"))
}

fn of_zip(input: impl Read + Seek + Send) -> Result<Metadata, Error> {
    let mut archive = ZipArchive::new(input).map_err(zipped::explain)?;
    let at_top = |name: &str| name.matches('/').count() == 1;
    let conda = archive
        .file_names()
        .position(|name| name.starts_with("info-") && name.ends_with(".tar.zst"));
    let wheel =
        archive.file_names().position(|name| name.ends_with(".dist-info/METADATA") && at_top(name));
    let index = conda.or(wheel).ok_or_else(|| lacks(".dist-info/METADATA"))?;
    let entry = archive.by_index(index).map_err(zipped::explain)?;
    match conda {
        Some(_) => from_tar(entry, "info/index.json").map(Metadata::Conda),
        None => whole(entry).map(Metadata::Wheel),
    }
}

fn from_tar(stored: impl Read + Send, name: &str) -> Result<Vec<u8>, Error> {
    compression::expand(stored, |stream, _| {
        // The `tar` crate holds an entry's long names in memory, so the whole search is bounded.
        let mut archive = tar::Archive::new(stream.take(4 * MAX_BYTES));
        for entry in archive.entries().map_err(Error::reading)? {
            let entry = entry.map_err(Error::reading)?;
            let path = entry.path_bytes();
            if path.strip_prefix(b"./").unwrap_or(&path) == name.as_bytes() {
                return whole(entry);
            }
        }
        Err(lacks(name))
    })
}

fn whole(content: impl Read) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    content.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(Error::reading)?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Error::OverLimit(format!("its description is over {} MiB", MAX_BYTES >> 20)));
    }
    Ok(bytes)
}

fn lacks(name: &str) -> Error {
    Error::Damaged(format!("it has no {name}"))
}
