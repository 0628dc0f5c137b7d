//! Expansion that never trusts a declared size.

use std::io::{self, Read};
use std::ops::Deref;
use std::sync::{Condvar, Mutex, PoisonError};

use flate2::bufread::ZlibDecoder;

use crate::problem::{Problem, Result, damaged, unsupported};

/// The most that one bundle, code object or index may expand to. hipBLASLt's largest is 171 MB.
pub const MAX_EXPANDED_BYTES: u64 = 1 << 30;

/// What all threads together hold expanded, unless a single bundle is larger.
const SHARED_BUDGET: u64 = 224 << 20;

const USUAL_FILE_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy)]
pub(crate) enum Method {
    Zlib,
    Zstd,
    Lz4,
}

impl Method {
    /// The method that a stream's first bytes show.
    pub(crate) fn of(stream: &[u8]) -> Option<Self> {
        match *stream {
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Some(Self::Zstd),
            [method, flags, ..]
                if method & 0x8f == 8 && u16::from_be_bytes([method, flags]) % 31 == 0 =>
            {
                Some(Self::Zlib)
            }
            _ => None,
        }
    }
}

fn cannot_produce(declared: u64) -> Problem {
    damaged(format!("its compressed data does not expand to the {declared} bytes declared"))
}

/// The length of the stream that `data` starts with, and the most that it can expand to.
pub(crate) fn measure(method: Method, data: &[u8], declared: u64) -> Result<(usize, u64)> {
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
pub(crate) fn expand(method: Method, data: &[u8], declared: u64) -> Result<Expanded> {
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

/// Expands a whole file of zlib or zstd data, whose size nothing declares. It takes no share of the
/// budget, as its reader goes on to expand the code objects that it names.
pub(crate) fn expand_file(method: Method, data: &[u8]) -> Result<Vec<u8>> {
    let read = |most: u64, into: &mut dyn io::Write| match method {
        Method::Zstd => {
            let mut decoder = zstd::Decoder::with_buffer(data)?;
            decoder.window_log_max(MAX_EXPANDED_BYTES.ilog2())?;
            io::copy(&mut decoder.take(most), into)
        }
        _ => io::copy(&mut ZlibDecoder::new(data).take(most), into),
    };
    let invalid = |error| damaged(format!("its compressed data does not expand ({error})"));
    // Nearly every file ends within the first try. A larger one is measured before it is held.
    let mut bytes = Vec::new();
    if read(USUAL_FILE_BYTES, &mut bytes).map_err(invalid)? < USUAL_FILE_BYTES {
        return Ok(bytes);
    }
    drop(bytes);
    let size = read(MAX_EXPANDED_BYTES + 1, &mut io::sink()).map_err(invalid)?;
    if size > MAX_EXPANDED_BYTES {
        let limit = MAX_EXPANDED_BYTES >> 30;
        return Err(unsupported(format!("it expands past the limit of {limit} GiB")));
    }
    let mut bytes = Vec::with_capacity(size as usize);
    read(size, &mut bytes).map_err(invalid)?;
    Ok(bytes)
}

/// Expanded bytes. A thread holds one at a time, and starts no parallel work while it does.
pub(crate) struct Expanded {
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
