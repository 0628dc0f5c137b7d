//! Finds AMD device code among ordinary data, where a program keeps what it hands to
//! `hipModuleLoadData`. No table leads to it, so a magic string counts only with a header after it.

use memchr::memmem;
use object::elf::EM_AMDGPU;

use super::facts::{Bundle, Query};
use super::read::{first_bundle, read_bare_object, read_bundle};
use super::{bundle, compressed, magic};
use crate::bytes::Fields;
use crate::elf::Elf;
use crate::problem::{Problem, Result};

/// 64-bit, little-endian, and for the HSA runtime.
const OBJECT_START: &[u8] = b"\x7fELF\x02\x01\x01\x40";

/// The place and the bytes of each bundle and bare code object in `area`.
pub(crate) fn find(area: &[u8]) -> Vec<(u64, Result<&[u8]>)> {
    let magics = [magic::BUNDLE, magic::COMPRESSED, OBJECT_START].map(memmem::Finder::new);
    let mut next = magics.each_ref().map(|magic| magic.find(area));
    let mut found = Vec::new();
    while let Some(at) = next.iter().flatten().copied().min() {
        let rest = &area[at..];
        let code = if bundle::starts(rest) || compressed::starts(rest) {
            Some(first_bundle(rest))
        } else {
            bare_object(rest).map(Ok)
        };
        // After a bundle of unknown length, its own objects would be taken for bare ones.
        let length = code.as_ref().map_or(1, |code| code.as_ref().map_or(rest.len(), |c| c.len()));
        found.extend(code.map(|code| (at as u64, code)));
        let end = at + length;
        for (place, magic) in next.iter_mut().zip(&magics) {
            if place.is_some_and(|place| place < end) {
                *place = magic.find(&area[end..]).map(|gap| end + gap);
            }
        }
    }
    found
}

fn bare_object(data: &[u8]) -> Option<&[u8]> {
    // A linked code object has about 15 sections. The bound keeps the cost of a false start small.
    const MOST_HEADERS: u16 = 128;
    let (segments, sections) = (data.u16_at(56)?, data.u16_at(60)?);
    let is_plausible = data.starts_with(OBJECT_START)
        && data.u16_at(18)? == EM_AMDGPU.0
        && segments <= MOST_HEADERS
        && (1..=MOST_HEADERS).contains(&sections);
    let file = is_plausible.then(|| Elf::parse(data).ok())??;
    let table_end = data.u64_at(40)?.checked_add(64 * u64::from(sections))?;
    data.part(0, table_end.max(file.content_end() as u64)).filter(|_| file.is_loadable())
}

/// Reads what [`find`] gave. Code with no kernel to launch, such as a trap handler or a compiler's
/// bitcode, is nothing.
pub(crate) fn read(address: u64, code: Result<&[u8]>, query: &Query<'_>) -> Option<Bundle> {
    let bundle = match code {
        Ok(code) if code.starts_with(OBJECT_START) => {
            Bundle { objects: vec![read_bare_object(code, query).ok()?], ..Bundle::default() }
        }
        code => read_bundle(address, code, query),
    };
    let is_damaged = bundle.problems().any(|problem| matches!(problem, Problem::Damaged(_)));
    let has_kernels = bundle.objects.iter().any(|object| object.kernels > 0);
    (has_kernels || is_damaged || bundle.problem.is_some()).then_some(bundle)
}
