//! Picks the decoder that a stream's first bytes ask for.

use std::io::{BufReader, Cursor, Read};

use crate::Error;

/// The most that one byte of deflate data can stand for.
pub(crate) const DEFLATE_RATIO: u64 = 1032;
/// Large enough for `zstd --long=31`.
const ZSTD_WINDOW_LOG: u32 = 31;

/// An expanding stream.
pub(crate) struct Expanded<'a> {
    pub stream: Box<dyn Read + 'a>,
    /// The most that one stored byte can stand for.
    pub ratio: u64,
}

pub(crate) fn expand<'a>(mut stored: impl Read + 'a) -> Result<Expanded<'a>, Error> {
    let mut magic = Vec::new();
    (&mut stored).take(6).read_to_end(&mut magic).map_err(Error::reading)?;
    let input = BufReader::with_capacity(1 << 16, Cursor::new(magic.clone()).chain(stored));
    let (stream, ratio): (Box<dyn Read>, u64) = match magic[..] {
        [0x1f, 0x8b, ..] => (Box::new(flate2::bufread::MultiGzDecoder::new(input)), DEFLATE_RATIO),
        [0xfd, b'7', b'z', b'X', b'Z', 0] => {
            (Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(input)), 1 << 13)
        }
        [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, ..] => {
            (Box::new(bzip2::bufread::MultiBzDecoder::new(input)), 1 << 21)
        }
        // pzstd starts with a skippable frame.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            let mut decoder = zstd::Decoder::with_buffer(input).map_err(Error::reading)?;
            decoder.window_log_max(ZSTD_WINDOW_LOG).map_err(Error::reading)?;
            (Box::new(decoder), 1 << 15)
        }
        _ => (Box::new(input), 1),
    };
    Ok(Expanded { stream, ratio })
}

/// Reads what follows the last entry, so that the decoder checks the stream's checksum.
pub(crate) fn finish(stream: impl Read) -> Result<(), Error> {
    const MAX_PADDING: u64 = 1 << 24;
    std::io::copy(&mut stream.take(MAX_PADDING), &mut std::io::sink()).map_err(Error::reading)?;
    Ok(())
}
