//! SHA-256 of content that need not fit in memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use sha2::{Digest, Sha256};

/// The digest of a file's content.
pub fn digest_file(path: &Path) -> io::Result<[u8; 32]> {
    digest_stream(File::open(path)?)
}

/// The digest of all that `stream` gives.
pub fn digest_stream(stream: impl Read) -> io::Result<[u8; 32]> {
    let mut reader = BufReader::with_capacity(1 << 16, stream);
    let mut hasher = Sha256::new();
    loop {
        let chunk = reader.fill_buf()?;
        if chunk.is_empty() {
            return Ok(hasher.finalize().into());
        }
        hasher.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
}
