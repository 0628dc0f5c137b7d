//! Compressed bundles.

use md5::{Digest, Md5};

use super::magic;
use crate::bytes::Fields;
use crate::compress::{Expanded, Method, expand, measure};
use crate::problem::{Result, damaged, unsupported};

/// Whether `data` starts with a whole header and a stream, and not by chance with its four letters.
pub(super) fn starts(data: &[u8]) -> bool {
    let stream = match data.u16_at(4) {
        Some(1) => data.tail(20),
        Some(2) => data.tail(24),
        Some(3) => data.tail(32),
        _ => None,
    };
    data.starts_with(magic::COMPRESSED)
        && matches!(
            (data.u16_at(6), stream.and_then(Method::of)),
            (Some(0), Some(Method::Zlib)) | (Some(1), Some(Method::Zstd))
        )
}

/// The header of a compressed bundle, of version 1, 2 or 3.
pub(super) struct Header<'a> {
    pub(super) version: u16,
    pub(super) total: usize,
    method: Method,
    expanded: u64,
    hash: &'a [u8],
    stream: &'a [u8],
}

impl<'a> Header<'a> {
    pub(super) fn read(data: &'a [u8]) -> Result<Self> {
        let cut_short = || damaged("its compressed data is cut short");
        let (version, method) = data.u16_at(4).zip(data.u16_at(6)).ok_or_else(cut_short)?;
        let narrow = |at| data.u32_at(at).map(u64::from);
        let (total, expanded, start) = match version {
            1 => (Some(data.len() as u64), narrow(8), 20),
            2 => (narrow(8), narrow(12), 24),
            3 => (data.u64_at(8), data.u64_at(16), 32),
            _ => {
                return Err(unsupported(format!(
                    "compression version {version} is not understood"
                )));
            }
        };
        let method = match method {
            0 => Method::Zlib,
            1 => Method::Zstd,
            _ => return Err(unsupported(format!("compression method {method} is not understood"))),
        };
        let stream = total.and_then(|total| data.part(0, total)?.get(start..));
        let (mut stream, expanded) = stream.zip(expanded).ok_or_else(cut_short)?;
        if version == 1 {
            // No total is stored, so the stream's own end must be found.
            stream = &stream[..measure(method, stream, expanded)?.0];
        }
        let (total, hash) = (start + stream.len(), &data[start - 8..start]);
        Ok(Self { version, total, method, expanded, hash, stream })
    }

    pub(super) fn expand(&self) -> Result<Expanded> {
        let data = expand(self.method, self.stream, self.expanded)?;
        if Md5::digest(&*data)[..8] != *self.hash {
            return Err(damaged("its content does not match its checksum"));
        }
        Ok(data)
    }
}
