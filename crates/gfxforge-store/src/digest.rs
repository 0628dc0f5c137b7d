//! SHA-256, in hexadecimal.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::{At, Result};

/// The digest of some bytes.
pub fn digest_bytes(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The digest of a file's content.
pub fn digest_file(path: &Path) -> Result<String> {
    File::open(path).and_then(digest_stream).at("read", path)
}

pub(crate) fn digest_stream(stream: impl Read) -> io::Result<String> {
    let mut reader = BufReader::with_capacity(1 << 18, stream);
    let mut hasher = Sha256::new();
    loop {
        let chunk = reader.fill_buf()?;
        if chunk.is_empty() {
            return Ok(hex::encode(hasher.finalize()));
        }
        hasher.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
}
