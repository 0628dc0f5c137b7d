//! Compressed bundles, and expansion that never trusts a declared size.

use std::io::{self, Read};
use std::ops::Deref;
use std::sync::{Condvar, Mutex, PoisonError};

use flate2::bufread::ZlibDecoder;
use md5::{Digest, Md5};

use crate::bytes::Fields;
use crate::{Problem, Result, damaged, unsupported};

pub(super) const MAGIC: &[u8] = b"CCOB";

/// The most that one bundle or code object may expand to. hipBLASLt's largest is 171 MB.
pub const MAX_EXPANDED_BYTES: u64 = 1 << 30;

/// What all threads together hold expanded, unless a single bundle is larger.
const SHARED_BUDGET: u64 = 224 << 20;

#[derive(Clone, Copy)]
pub(super) enum Method {
    Zlib,
    Zstd,
    Lz4,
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

fn cannot_produce(declared: u64) -> Problem {
    damaged(format!("its compressed data does not expand to the {declared} bytes declared"))
}

/// The length of the stream that `data` starts with, and the most that it can expand to.
fn measure(method: Method, data: &[u8], declared: u64) -> Result<(usize, u64)> {
    let measured = match method {
        Method::Lz4 => Some((data.len(), data.len() as u64 * 255)),
        Method::Zstd => measure_zstd(data),
        Method::Zlib => {
            let mut decoder = ZlibDecoder::new(data).take(MAX_EXPANDED_BYTES + 1);
            match io::copy(&mut decoder, &mut io::sink()) {
                // Deflate's best ratio is 1032 to 1.
                Ok(size) if size > MAX_EXPANDED_BYTES => {
                    Some((data.len(), data.len() as u64 * 1032))
                }
                size => size.ok().map(|size| (decoder.get_ref().total_in() as usize, size)),
            }
        }
    };
    measured.ok_or_else(|| cannot_produce(declared))
}

/// Walks the block headers of a frame, since the frame's own stated size may be false too.
fn measure_zstd(data: &[u8]) -> Option<(usize, u64)> {
    const LARGEST_BLOCK: u64 = 128 << 10;
    let length = zstd::zstd_safe::find_frame_compressed_size(data).ok()?;
    let descriptor = usize::from(*data.get(4)?);
    let single_segment = descriptor >> 5 & 1;
    let size_field = [single_segment, 2, 4, 8][descriptor >> 6];
    let mut at = 6 - single_segment + [0, 1, 2, 4][descriptor & 3] + size_field;
    let mut most = 0;
    loop {
        let &[low, middle, high] = data.get(at..)?.first_chunk()?;
        let header = u32::from_le_bytes([low, middle, high, 0]);
        let (is_last, kind, size) = (header & 1 != 0, header >> 1 & 3, header >> 3);
        let (is_run, is_compressed) = (kind == 1, kind == 2);
        most += if is_compressed { LARGEST_BLOCK } else { u64::from(size).min(LARGEST_BLOCK) };
        at += 3 + if is_run { 1 } else { size as usize };
        if is_last {
            let stated = zstd::zstd_safe::get_frame_content_size(data).ok()?;
            return Some((length, stated.map_or(most, |stated| stated.min(most))));
        }
    }
}

/// Expands `data`, which must give exactly `declared` bytes.
pub(super) fn expand(method: Method, data: &[u8], declared: u64) -> Result<Expanded> {
    let (length, most) = measure(method, data, declared)?;
    if declared > most {
        return Err(cannot_produce(declared));
    } else if declared > MAX_EXPANDED_BYTES {
        let limit = MAX_EXPANDED_BYTES >> 30;
        return Err(unsupported(format!(
            "it expands to {declared} bytes, past the limit of {limit} GiB"
        )));
    }
    let (data, size) = (&data[..length], declared as usize);
    let share = Share::take(declared);
    let bytes = match method {
        Method::Zstd => zstd::bulk::decompress(data, size).ok(),
        Method::Lz4 => lz4_flex::block::decompress(data, size).ok(),
        Method::Zlib => {
            let mut bytes = Vec::with_capacity(size + 1);
            ZlibDecoder::new(data).take(declared + 1).read_to_end(&mut bytes).ok().map(|_| bytes)
        }
    };
    let bytes =
        bytes.filter(|bytes| bytes.len() == size).ok_or_else(|| cannot_produce(declared))?;
    Ok(Expanded { bytes, _share: share })
}

/// Expanded bytes. A thread holds one at a time, and starts no parallel work while it does.
pub(super) struct Expanded {
    bytes: Vec<u8>,
    _share: Share,
}

impl Deref for Expanded {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

/// A part of [`SHARED_BUDGET`], which keeps the heap from growing with the number of cores.
struct Share(u64);

static IN_USE: Mutex<u64> = Mutex::new(0);
static RETURNED: Condvar = Condvar::new();

impl Share {
    fn take(size: u64) -> Self {
        let in_use = IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
        let must_wait = |in_use: &mut u64| *in_use > 0 && *in_use + size > SHARED_BUDGET;
        *RETURNED.wait_while(in_use, must_wait).unwrap_or_else(PoisonError::into_inner) += size;
        Self(size)
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        *IN_USE.lock().unwrap_or_else(PoisonError::into_inner) -= self.0;
        RETURNED.notify_all();
    }
}
