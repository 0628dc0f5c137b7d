//! Rewrites an ELF file's RUNPATH in place.

use std::path::Path;

use object::read::elf::{Dyn, FileHeader, SectionHeader};
use object::{Endianness, elf};

use crate::relative_path;

/// The bytes to write, by offset, that turn the entries that lead into `store` into ways from
/// `folder`, the file's final place.
///
/// The string cannot grow, so the drivers link with room to spare: an entry that is dropped.
pub(super) fn edits(data: &[u8], folder: &Path, store: &Path) -> Vec<(u64, Vec<u8>)> {
    let edit = |(offset, old): (u64, String)| {
        let mut new = rewrite(&old, folder, store).into_bytes();
        let fits = new.len() <= old.len();
        new.resize(old.len(), 0);
        fits.then_some((offset, new))
    };
    search_paths(data).into_iter().flatten().filter_map(edit).collect()
}

/// The file offset and text of each RPATH and RUNPATH; none if this is no ELF file.
pub(crate) fn search_paths(data: &[u8]) -> Option<Vec<(u64, String)>> {
    let header = elf::FileHeader64::<Endianness>::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let sections = header.sections(endian, data).ok()?;
    let (entries, strings_index) = sections.dynamic(endian, data).ok()??;
    let strings = sections.strings(endian, data, strings_index).ok()?;
    let start = sections.section(strings_index).ok()?.sh_offset(endian);
    entries
        .iter()
        .filter(|entry| matches!(entry.d_tag(endian), elf::DT_RPATH | elf::DT_RUNPATH))
        .map(|entry| {
            let text = str::from_utf8(entry.string(endian, strings).ok()?).ok()?;
            Some((start + entry.d_val(endian), text.to_owned()))
        })
        .collect()
}

fn rewrite(search_path: &str, folder: &Path, store: &Path) -> String {
    let mut entries: Vec<String> = Vec::new();
    // An empty entry would mean the current folder, and the build's own folder will be gone.
    let is_wanted =
        |entry: &&str| !entry.is_empty() && !Path::new(entry).starts_with(store.join("work"));
    for entry in search_path.split(':').filter(is_wanted) {
        let entry = if Path::new(entry).starts_with(store) {
            let way = format!("$ORIGIN/{}", relative_path(folder, Path::new(entry)).display());
            way.trim_end_matches('/').to_owned()
        } else {
            entry.to_owned()
        };
        if !entries.contains(&entry) {
            entries.push(entry);
        }
    }
    entries.join(":")
}
