//! Builds small archives in memory.

use std::io::{Cursor, Write};
use std::path::PathBuf;

use gfxforge_archive::Error;
use tar::EntryType;
use tempfile::TempDir;
use zip::write::SimpleFileOptions;

/// One entry: its name, then its content or target.
#[derive(Clone, Copy)]
pub(crate) enum Entry<'a> {
    File(&'a str, &'a [u8]),
    Program(&'a str, &'a [u8]),
    Link(&'a str, &'a str),
    HardLink(&'a str, &'a str),
}

/// A header with any name, also one that the `tar` crate would not write.
pub(crate) fn tar_header(name: &str, kind: EntryType, size: u64) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_mode(0o400);
    header.set_mtime(1_000_000);
    header.set_cksum();
    header
}

pub(crate) fn tar(entries: &[Entry]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for &entry in entries {
        let (name, kind, content, target) = match entry {
            Entry::File(name, data) | Entry::Program(name, data) => {
                (name, EntryType::Regular, data, "")
            }
            Entry::Link(name, target) => (name, EntryType::Symlink, &[][..], target),
            Entry::HardLink(name, target) => (name, EntryType::Link, &[][..], target),
        };
        let mut header = tar_header(name, kind, content.len() as u64);
        header.set_link_name_literal(target).unwrap();
        if matches!(entry, Entry::Program(..)) {
            header.set_mode(0o4755);
        }
        header.set_cksum();
        builder.append(&header, content).unwrap();
    }
    builder.into_inner().unwrap()
}

pub(crate) fn zip(entries: &[Entry]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default();
    for &entry in entries {
        match entry {
            Entry::File(name, data) | Entry::Program(name, data) => {
                let mode = if matches!(entry, Entry::Program(..)) { 0o755 } else { 0o644 };
                writer.start_file(name, options.unix_permissions(mode)).unwrap();
                writer.write_all(data).unwrap();
            }
            Entry::Link(name, target) => writer.add_symlink(name, target, options).unwrap(),
            Entry::HardLink(..) => panic!("zip has no hard links"),
        }
    }
    writer.finish().unwrap().into_inner()
}

pub(crate) fn deb(data: &[u8]) -> Vec<u8> {
    let control = tar(&[Entry::File("control", b"Package: x\n")]);
    let mut builder = ar::Builder::new(Vec::new());
    for (name, content) in
        [("debian-binary", &b"2.0\n"[..]), ("control.tar", &control), ("data.tar.xz", &xz(data))]
    {
        builder.append(&ar::Header::new(name.into(), content.len() as u64), content).unwrap();
    }
    builder.into_inner().unwrap()
}

pub(crate) fn conda(data: &[u8]) -> Vec<u8> {
    zip(&[
        Entry::File("metadata.json", b"{}"),
        Entry::File("info-x-1.tar.zst", &zstd(&tar(&[Entry::File("control", b"")]))),
        Entry::File("pkg-x-1.tar.zst", &zstd(data)),
    ])
}

pub(crate) fn gzip(data: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(data).unwrap();
    encoder.finish().unwrap()
}

pub(crate) fn bzip2(data: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(data).unwrap();
    encoder.finish().unwrap()
}

pub(crate) fn xz(data: &[u8]) -> Vec<u8> {
    liblzma::encode_all(data, 0).unwrap()
}

pub(crate) fn zstd(data: &[u8]) -> Vec<u8> {
    zstd::encode_all(data, 1).unwrap()
}

/// An RPM package around cpio entries of name, mode, inode, link count and content.
pub(crate) fn rpm(entries: &[(&str, u32, u32, u32, &[u8])]) -> Vec<u8> {
    let mut payload = Vec::new();
    for &(name, mode, inode, links, content) in entries {
        let entry = cpio::NewcBuilder::new(name).mode(mode).ino(inode).nlink(links);
        let mut writer = entry.write(&mut payload, content.len() as u32);
        writer.write_all(content).unwrap();
        writer.finish().unwrap();
    }
    cpio::newc::trailer(&mut payload).unwrap();
    rpm_around(&payload)
}

pub(crate) fn rpm_around(payload: &[u8]) -> Vec<u8> {
    let mut package = vec![0xed, 0xab, 0xee, 0xdb];
    package.resize(96, 0);
    // One index entry and 5 bytes of data; only the first header is padded to 8.
    let mut header = vec![0x8e, 0xad, 0xe8, 1, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 5];
    header.resize(16 + 16 + 5, 0);
    [package, header.clone(), vec![0; 3], header, zstd(payload)].concat()
}

/// The outcome of unpacking into `folder`, which lies inside `around`.
pub(crate) struct Unpacked {
    pub around: TempDir,
    pub folder: PathBuf,
    pub result: Result<(), Error>,
}

pub(crate) fn unpack(archive: &[u8]) -> Unpacked {
    let around = TempDir::new().unwrap();
    let (file, folder) = (around.path().join("archive"), around.path().join("ünpacked here"));
    std::fs::write(&file, archive).unwrap();
    let result = gfxforge_archive::unpack(&file, &folder);
    Unpacked { around, folder, result }
}
