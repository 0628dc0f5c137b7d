//! Looks for the store's path inside compressed files and zip archives.

use std::io::{Cursor, Read};

/// Such as a jar in a zip in a compressed file.
const DEEPEST: usize = 4;
/// What is larger is searched in parts of this size, and not unpacked further.
const PART: u64 = 16 << 20;

pub(crate) fn names_store(data: &[u8], store_text: &str) -> bool {
    search_packed(data, store_text, DEEPEST)
}

fn search_packed(data: &[u8], store_text: &str, depth: usize) -> bool {
    let search = |stream: &mut dyn Read| search(stream, store_text, depth - 1);
    match data {
        _ if depth == 0 => false,
        [0x1f, 0x8b, ..] => search(&mut flate2::bufread::MultiGzDecoder::new(data)),
        [b'B', b'Z', b'h', ..] => search(&mut bzip2::bufread::MultiBzDecoder::new(data)),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            search(&mut liblzma::bufread::XzDecoder::new_multi_decoder(data))
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            zstd::Decoder::with_buffer(data).is_ok_and(|mut stream| search(&mut stream))
        }
        // A Python program in one file is a zip archive behind a `#!` line.
        [b'P', b'K', 3, 4, ..] | [b'#', b'!', .., 0, 0] => zip::ZipArchive::new(Cursor::new(data))
            .is_ok_and(|mut zip| {
                (0..zip.len()).any(|at| zip.by_index(at).is_ok_and(|mut file| search(&mut file)))
            }),
        _ => false,
    }
}

fn search(stream: &mut dyn Read, store_text: &str, depth: usize) -> bool {
    let mut part = Vec::new();
    loop {
        let is_last = !stream.take(PART).read_to_end(&mut part).is_ok_and(|n| n as u64 == PART);
        if super::names_store(&part, store_text) {
            return true;
        }
        if is_last {
            return search_packed(&part, store_text, depth);
        }
        part.drain(..part.len().saturating_sub(store_text.len()));
    }
}
