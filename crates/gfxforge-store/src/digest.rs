//! SHA-256, in hexadecimal.

use std::io::{self, Read};
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::{At, Result};

/// The digest of some bytes.
pub fn digest_bytes(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The digest of a file's content.
pub fn digest_file(path: &Path) -> Result<String> {
    gfxforge_util::digest_file(path).map(hex::encode).at("read", path)
}

/// The digest of all that `stream` gives.
pub fn digest_stream(stream: impl Read) -> io::Result<String> {
    gfxforge_util::digest_stream(stream).map(hex::encode)
}
