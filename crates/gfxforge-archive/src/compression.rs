//! Picks the decoder that a stream's first bytes ask for, and runs it on other threads.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread;

use liblzma::stream::{Action, MtStreamBuilder, Status, Stream};

use crate::Error;

/// The most that one byte of deflate data can stand for.
pub(crate) const DEFLATE_RATIO: u64 = 1032;
/// Large enough for `zstd --long=31`.
const ZSTD_WINDOW_LOG: u32 = 31;
/// The xz decoder uses fewer threads rather than more memory than this.
const XZ_THREADS_BYTES: u64 = 512 << 20;
const CHUNK: u64 = 1 << 18;
const CHUNKS_AHEAD: usize = 16;

/// Gives `consume` the expanded stream, and the most that one stored byte can stand for.
pub(crate) fn expand<T>(
    mut stored: impl Read + Send,
    consume: impl FnOnce(&mut dyn Read, u64) -> Result<T, Error>,
) -> Result<T, Error> {
    let mut magic = Vec::new();
    (&mut stored).take(6).read_to_end(&mut magic).map_err(Error::reading)?;
    let mut input = BufReader::with_capacity(1 << 16, Cursor::new(magic.clone()).chain(stored));
    let (decoder, ratio): (Box<dyn Read + Send>, u64) = match magic[..] {
        [0x1f, 0x8b, ..] => (Box::new(flate2::bufread::MultiGzDecoder::new(input)), DEFLATE_RATIO),
        [0xfd, b'7', b'z', b'X', b'Z', 0] => {
            return consume(&mut Xz { input, stream: None }, 1 << 13);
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
        _ => return consume(&mut input, 1),
    };
    read_ahead(decoder, |stream| consume(stream, ratio))
}

/// Reads what follows the last entry, so that the decoder checks the stream's checksum.
pub(crate) fn finish(stream: impl Read) -> Result<(), Error> {
    const MAX_PADDING: u64 = 1 << 24;
    io::copy(&mut stream.take(MAX_PADDING), &mut io::sink()).map_err(Error::reading)?;
    Ok(())
}

/// A format that only one thread can decode still leaves the writing to another.
fn read_ahead<T>(mut decoder: impl Read + Send, consume: impl FnOnce(&mut dyn Read) -> T) -> T {
    let (sender, chunks) = sync_channel(CHUNKS_AHEAD);
    thread::scope(|scope| {
        scope.spawn(move || {
            loop {
                let mut chunk = Vec::with_capacity(CHUNK as usize);
                let read = (&mut decoder).take(CHUNK).read_to_end(&mut chunk);
                if chunk.is_empty() || sender.send(Ok(chunk)).is_ok() {
                    match read {
                        Ok(1..) => continue,
                        Ok(0) => {}
                        Err(error) => drop(sender.send(Err(error))),
                    }
                }
                return;
            }
        });
        consume(&mut Chunks { chunks, current: Cursor::default() })
    })
}

struct Chunks {
    chunks: Receiver<io::Result<Vec<u8>>>,
    current: Cursor<Vec<u8>>,
}

impl Read for Chunks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.fill_buf()?.is_empty()
            && let Ok(next) = self.chunks.recv()
        {
            self.current = Cursor::new(next?);
        }
        self.current.read(buffer)
    }
}

/// Decodes the blocks of xz streams on every core. The crate's own reader stops after one stream.
struct Xz<R> {
    input: R,
    stream: Option<Stream>,
}

impl<R: BufRead> Read for Xz<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !buffer.is_empty() {
            let input = self.input.fill_buf()?;
            let Some(stream) = &mut self.stream else {
                // Zeros may pad a stream.
                match input.iter().take_while(|&&byte| byte == 0).count() {
                    _ if input.is_empty() => break,
                    0 => self.stream = Some(xz_decoder()?),
                    padding => self.input.consume(padding),
                }
                continue;
            };
            let action = if input.is_empty() { Action::Finish } else { Action::Run };
            let (read, written) = (stream.total_in(), stream.total_out());
            let status = stream.process(input, buffer, action);
            self.input.consume((stream.total_in() - read) as usize);
            let count = (stream.total_out() - written) as usize;
            match status? {
                Status::StreamEnd => self.stream = None,
                // This is the crate's name for a stream that can go no further.
                Status::MemNeeded => return Err(io::ErrorKind::UnexpectedEof.into()),
                _ => {}
            }
            if count > 0 {
                return Ok(count);
            }
        }
        Ok(0)
    }
}

fn xz_decoder() -> io::Result<Stream> {
    let mut builder = MtStreamBuilder::new();
    builder.threads(rayon::current_num_threads() as u32);
    Ok(builder.memlimit_threading(XZ_THREADS_BYTES).memlimit_stop(u64::MAX).decoder()?)
}
