//! Split libraries: the reference in the library, and the archives that hold its device code.

use std::collections::BTreeMap;

use super::amd;
use super::facts::{CodeObject, Query};
use crate::bytes::{Fields, text};
use crate::compress::{Method, expand};
use crate::msgpack::Reader;
use crate::problem::{Result, damaged, unsupported};

pub(crate) const MAGIC: &[u8] = b"KPAK";

/// Where a split library says that its device code is.
#[derive(Debug, Default)]
pub struct Reference {
    /// The name that the archives file its code under.
    pub name: String,
    /// Archive paths, relative to the library's folder. `@GFXARCH@` stands for a target ID.
    pub search_paths: Vec<String>,
}

impl Reference {
    /// Reads the reference that `data` starts with.
    pub fn read(data: &[u8]) -> Result<Self> {
        let mut reference = Self::default();
        Reader::new(data).map(|reader, key| match key {
            b"kernel_name" => reader.string().map(|name| reference.name = text(name)),
            b"kpack_search_paths" => reader.array(|reader| {
                reader.string().map(|path| reference.search_paths.push(text(path)))
            }),
            _ => reader.skip(),
        })?;
        Ok(reference)
    }
}

struct Entry<'a> {
    target: &'a [u8],
    ordinal: u64,
    size: u64,
}

/// A kpack archive whose index has been checked against its size.
pub struct Archive<'a> {
    contents: BTreeMap<&'a [u8], Vec<Entry<'a>>>,
    blobs: Vec<&'a [u8]>,
    compressed: bool,
}

impl<'a> Archive<'a> {
    /// Reads the index.
    pub fn parse(data: &'a [u8]) -> Result<Self> {
        let cut_short = || damaged("the archive is cut short");
        match data.u32_at(4) {
            _ if !data.starts_with(MAGIC) => return Err(damaged("it is not a kpack archive")),
            Some(1) | None => {}
            Some(other) => {
                return Err(unsupported(format!("kpack version {other} is not understood")));
            }
        }
        let index = data.u64_at(8).and_then(|at| data.tail(at)).ok_or_else(cut_short)?;
        let (mut contents, mut blobs) = (BTreeMap::new(), Vec::new());
        let (mut scheme, mut frames_at, mut frames_size) = (&b"none"[..], 0, 0);
        Reader::new(index).map(|reader, key| match key {
            b"compression_scheme" => reader.string().map(|name| scheme = name),
            b"zstd_offset" => reader.integer().map(|at| frames_at = at),
            b"zstd_size" => reader.integer().map(|size| frames_size = size),
            b"blobs" => reader.array(|reader| {
                let (offset, size) = two_numbers(reader, b"offset", b"size")?;
                blobs.push(data.part(offset, size).ok_or_else(cut_short)?);
                Ok(())
            }),
            b"toc" => reader.map(|reader, name| {
                let entries: &mut Vec<_> = contents.entry(name).or_default();
                reader.map(|reader, target| {
                    let (ordinal, size) = two_numbers(reader, b"ordinal", b"original_size")?;
                    entries.push(Entry { target, ordinal, size });
                    Ok(())
                })
            }),
            _ => reader.skip(),
        })?;
        match scheme {
            b"none" => {}
            b"zstd-per-kernel" => {
                blobs = data.part(frames_at, frames_size).and_then(frames).ok_or_else(cut_short)?;
            }
            _ => {
                return Err(unsupported(format!(
                    "compression `{}` is not understood",
                    text(scheme)
                )));
            }
        }
        if contents.values().flatten().any(|entry| entry.ordinal >= blobs.len() as u64) {
            return Err(damaged("its index names a code object that it does not hold"));
        }
        Ok(Self { contents, blobs, compressed: scheme != b"none" })
    }

    /// The names of its bundles: a library's name, `#`, and a record number.
    pub fn keys(&self) -> impl Iterator<Item = &'a [u8]> {
        self.contents.keys().copied()
    }

    /// The code objects filed under `key`.
    pub fn objects(&self, key: &[u8], query: &Query<'_>) -> Result<Vec<CodeObject>> {
        let read = |entry: &Entry<'_>| {
            let blob = self.blobs[entry.ordinal as usize];
            let expanded =
                self.compressed.then(|| expand(Method::Zstd, blob, entry.size)).transpose()?;
            let data = expanded.as_deref().unwrap_or(blob);
            if data.len() as u64 != entry.size {
                return Err(damaged(format!("it does not have the {} bytes declared", entry.size)));
            }
            Ok(amd::read_labelled(data, &text(entry.target), query))
        };
        let objects = self.contents.get(key).into_iter().flatten().map(read);
        objects.collect::<Result<_>>().map_err(|problem| problem.within(text(key)))
    }
}

fn two_numbers(reader: &mut Reader<'_>, first: &[u8], second: &[u8]) -> Result<(u64, u64)> {
    let mut numbers = (None, None);
    reader.map(|reader, key| match key {
        _ if key == first => reader.integer().map(|number| numbers.0 = Some(number)),
        _ if key == second => reader.integer().map(|number| numbers.1 = Some(number)),
        _ => reader.skip(),
    })?;
    let lacking =
        || damaged(format!("an index entry lacks `{}` or `{}`", text(first), text(second)));
    numbers.0.zip(numbers.1).ok_or_else(lacking)
}

/// A count, then each frame after its length.
fn frames(mut data: &[u8]) -> Option<Vec<&[u8]>> {
    let number = |data: &mut &[u8]| data.split_off(..4)?.u32_at(0);
    let count = number(&mut data)?;
    (0..count).map(|_| number(&mut data).and_then(|size| data.split_off(..size as usize))).collect()
}
