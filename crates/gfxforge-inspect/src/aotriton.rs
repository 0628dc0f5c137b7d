//! aotriton's packs of kernels: an AKS2 file, or a zip file of those.

use crate::bytes::Fields;
use crate::problem::{Result, damaged, unsupported};

/// Checks that a pack starts and ends as it must. Its content, which expands to gigabytes over an
/// install, is not read.
pub fn check_pack(data: &[u8]) -> Result<()> {
    let is_whole = match data {
        [b'A', b'K', b'S', b'2', ..] => data.tail(16).is_some_and(is_whole_xz),
        [b'A', b'K', b'S', b'3'..=b'9', ..] => {
            return Err(unsupported("its pack format is not understood"));
        }
        [b'P', b'K', ..] => has_zip_directory(data),
        _ => return Err(damaged("it is not a pack of kernels")),
    };
    is_whole.then_some(()).ok_or_else(|| damaged("it is cut short or overwritten"))
}

fn is_whole_xz(stream: &[u8]) -> bool {
    const HEADER_AND_FOOTER: usize = 24;
    stream.len() > HEADER_AND_FOOTER && stream.starts_with(b"\xfd7zXZ\0") && stream.ends_with(b"YZ")
}

/// The last record of a zip file is followed only by its comment.
fn has_zip_directory(data: &[u8]) -> bool {
    const RECORD: usize = 22;
    let tail = &data[data.len().saturating_sub(RECORD + usize::from(u16::MAX))..];
    memchr::memmem::rfind_iter(tail, b"PK\x05\x06").any(|at| {
        tail.u16_at(at as u64 + 20)
            .is_some_and(|comment| at + RECORD + usize::from(comment) == tail.len())
    })
}
