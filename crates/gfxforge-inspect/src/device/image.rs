//! Device code as a program hands it to the runtime: an address, with no length.

use super::facts::{Bundle, Query};
use super::magic;
use super::read::{first_bundle, read_bundle, read_file};
use crate::bytes::Fields;
use crate::elf;
use crate::problem::{Result, damaged, unsupported};

/// Reads the code object or the one bundle that `data` starts with.
pub fn read_image(data: &[u8], query: &Query<'_>) -> Bundle {
    if data.starts_with(magic::BUNDLE) || data.starts_with(magic::COMPRESSED) {
        return read_bundle(0, first_bundle(data), query);
    }
    read_file(data, query).swap_remove(0)
}

/// The length of the image that begins with `start`, as far as those bytes tell. Once it is no more
/// than their number, they are the whole image.
pub fn length_of_image(start: &[u8]) -> Result<u64> {
    const SHORTEST_HEADER: u64 = 32;
    const LONGEST: u64 = 1 << 33;
    let length = if (start.len() as u64) < SHORTEST_HEADER {
        SHORTEST_HEADER
    } else if start.starts_with(elf::MAGIC) {
        length_of_object(start).unwrap_or(64)
    } else if start.starts_with(magic::BUNDLE) {
        length_of_bundle(start)?
    } else if start.starts_with(magic::COMPRESSED) {
        let total = match start.u16_at(4) {
            Some(2) => start.u32_at(8).map(u64::from),
            Some(3) => start.u64_at(8),
            _ => None,
        };
        total.ok_or_else(|| unsupported("its compression header gives no length"))?
    } else {
        return Err(damaged("it is neither a code object nor a bundle"));
    };
    if length > LONGEST {
        return Err(damaged(format!("it declares {length} bytes")));
    }
    Ok(length)
}

/// The end of the section table, or of a section that lies behind it.
fn length_of_object(start: &[u8]) -> Option<u64> {
    const WITHOUT_BYTES: u32 = 8;
    let (table, size) = (start.u64_at(40)?, u64::from(start.u16_at(60)?) * 64);
    let headers = start.part(table, size).unwrap_or_default().chunks_exact(64);
    let ends = headers
        .filter(|header| header.u32_at(4) != Some(WITHOUT_BYTES))
        .filter_map(|header| Some(header.u64_at(24)?.saturating_add(header.u64_at(32)?)));
    ends.chain([table.saturating_add(size), 64]).max()
}

fn length_of_bundle(start: &[u8]) -> Result<u64> {
    let count = start.u64_at(magic::BUNDLE.len() as u64).filter(|&count| count < 1024);
    let (mut at, mut end) = (magic::BUNDLE.len() as u64 + 8, 0_u64);
    for _ in 0..count.ok_or_else(|| damaged("its entry table is invalid"))? {
        let field = |offset| start.u64_at(at.saturating_add(offset));
        let (Some(offset), Some(size), Some(id_size)) = (field(0), field(8), field(16)) else {
            return Ok(at.saturating_add(24));
        };
        at = id_size.saturating_add(at + 24);
        end = end.max(if size > 0 { offset.saturating_add(size) } else { 0 });
    }
    Ok(end.max(at))
}
