//! Clang's plain offload bundle.

use super::facts::{CodeObject, Query};
use super::{amd, magic};
use crate::bytes::{Fields, text};
use crate::problem::{Result, damaged, unsupported};

struct Entry<'a> {
    id: &'a [u8],
    payload: &'a [u8],
}

/// The entries, and the bundle's length, which is not stored.
fn entries(data: &[u8]) -> Result<(Vec<Entry<'_>>, usize)> {
    let cut_short = || damaged("its entry table is cut short");
    let mut entries = Vec::new();
    let (mut at, mut end) = (magic::BUNDLE.len() as u64 + 8, 0);
    for _ in 0..data.u64_at(magic::BUNDLE.len() as u64).ok_or_else(cut_short)? {
        let header = || {
            let id = data.part(at + 24, data.u64_at(at + 16)?).filter(|id| !id.is_empty())?;
            Some((data.u64_at(at)?, data.u64_at(at + 8)?, id))
        };
        let (offset, size, id) = header().ok_or_else(cut_short)?;
        at += 24 + id.len() as u64;
        if size > 0 {
            let payload = data.part(offset, size).ok_or_else(|| {
                damaged(format!("entry {} declares {size} bytes that are not there", text(id)))
            })?;
            end = end.max(offset + size);
            entries.push(Entry { id, payload });
        }
    }
    Ok((entries, end.max(at) as usize))
}

/// Whether `data` starts with a table of entries. The runtime and the compiler hold the magic as a
/// plain string.
pub(super) fn starts(data: &[u8]) -> bool {
    let first_id = data.tail(magic::BUNDLE.len() as u64 + 32).unwrap_or_default();
    data.starts_with(magic::BUNDLE)
        && data.u64_at(magic::BUNDLE.len() as u64).is_some_and(|count| (1..1024).contains(&count))
        && ["host-", "hip-", "hipv4-", "openmp-"]
            .iter()
            .any(|id| first_id.starts_with(id.as_bytes()))
}

pub(super) fn size(data: &[u8]) -> Result<usize> {
    Ok(entries(data)?.1)
}

pub(super) fn read(data: &[u8], query: &Query<'_>) -> Result<Vec<CodeObject>> {
    if data.starts_with(magic::COMPRESSED) {
        return Err(unsupported("a bundle that is compressed twice is not read"));
    } else if !data.starts_with(magic::BUNDLE) {
        return Err(damaged("it does not expand to a bundle"));
    }
    let device_entries = entries(data)?.0.into_iter().filter(|e| !e.id.starts_with(b"host-"));
    let read =
        |entry: Entry<'_>| amd::read_labelled(entry.payload, target_id(&text(entry.id)), query);
    Ok(device_entries.map(read).collect())
}

/// The end of `kind-arch-vendor-os-[environment]-target`. A target ID can hold dashes and end in
/// one, so this splits from the left. Old bundlers wrote no environment field.
pub(super) fn target_id(entry_id: &str) -> &str {
    let rest = entry_id.splitn(5, '-').nth(4).unwrap_or_default();
    if rest.starts_with("gfx") { rest } else { rest.split_once('-').map_or(rest, |split| split.1) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn target_ids_are_split_from_the_left() {
        for (entry, id) in [
            ("hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-", "gfx90a:xnack-"),
            ("hipv4-amdgcn-amd-amdhsa--gfx10-3-generic", "gfx10-3-generic"),
            ("hip-amdgcn-amd-amdhsa-gfx906:xnack-", "gfx906:xnack-"),
            ("hip-amdgcn-amd-amdhsa-unknown-gfx950", "gfx950"),
            ("openmp-amdgcn-amd-amdhsa", ""),
        ] {
            assert_eq!(super::target_id(entry), id);
        }
    }
}
