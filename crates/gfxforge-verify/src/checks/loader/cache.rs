//! `ld.so.cache`, which is all that the loader knows of `ld.so.conf`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::install::{Layout, map};
use crate::names::text;

const MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
/// Before glibc 2.32, a table in an older format came first.
const OLD_MAGIC: &[u8] = b"ld.so-1.7.0";
const HEADER_BYTES: usize = 48;
const ENTRY_BYTES: usize = 24;
const MAX_PATH_BYTES: usize = 4096;

/// For each library's name, the folders that have it, as the system spells them.
pub(super) type Cache = HashMap<String, Vec<PathBuf>>;

/// The cache of an image. That of a folder may be older than the files in it.
pub(super) fn of_image(layout: &Layout) -> Option<Cache> {
    layout.image.as_ref()?;
    parse(&map(&layout.resolve(layout.system(), "etc/ld.so.cache").ok()?).ok()?)
}

fn parse(mut data: &[u8]) -> Option<Cache> {
    if data.starts_with(OLD_MAGIC) {
        data = data.get((16 + 12 * number(data, 12)?).next_multiple_of(8)..)?;
    }
    let count = number(data.strip_prefix(MAGIC)?, 0)?;
    let string = |at: usize| {
        let rest = data.get(at..)?;
        Some(text(&rest[..rest.iter().take(MAX_PATH_BYTES).position(|&byte| byte == 0)?]))
    };
    let mut cache = Cache::new();
    for entry in data.get(HEADER_BYTES..HEADER_BYTES + count * ENTRY_BYTES)?.chunks(ENTRY_BYTES) {
        let (name, path) = (string(number(entry, 4)?)?, string(number(entry, 8)?)?);
        let is_for_every_processor = entry[16..] == [0; 8];
        let folder = Path::new(&path).parent().filter(|_| is_for_every_processor);
        cache.entry(name).or_default().extend(folder.map(Path::to_owned));
    }
    Some(cache)
}

fn number(data: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*data.get(at..)?.first_chunk()?) as usize)
}
