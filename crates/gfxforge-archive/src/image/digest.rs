//! The digests by which an image names its parts.

use std::io::{self, Read};

use sha2::{Digest as _, Sha256, Sha512};

use crate::Error;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Digest {
    algorithm: String,
    hex: String,
}

enum Hasher {
    Sha256(Sha256),
    Sha512(Sha512),
}

/// A stream that is hashed as it is read.
pub(super) struct Watched<R> {
    stream: R,
    hasher: Hasher,
}

impl Digest {
    /// Reads `sha256:HEX`.
    pub(super) fn parse(text: &str) -> Result<Self, Error> {
        let (algorithm, hex) = text.split_once(':').unwrap_or_default();
        let is_known = matches!((algorithm, hex.len()), ("sha256", 64) | ("sha512", 128));
        if !is_known || !hex.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Err(Error::Image(format!("{text:?} is no SHA-256 or SHA-512 digest")));
        }
        Ok(Self { algorithm: algorithm.to_owned(), hex: hex.to_owned() })
    }

    /// The digest in a name like `blobs/sha256/HEX` or `HEX.json`.
    pub(super) fn in_name(name: &str) -> Option<Self> {
        let text = match name.strip_prefix("blobs/") {
            Some(blob) => blob.replace('/', ":"),
            None => format!("sha256:{}", name.strip_suffix(".json")?),
        };
        Self::parse(&text).ok()
    }

    pub(super) fn blob(&self) -> String {
        format!("blobs/{}/{}", self.algorithm, self.hex)
    }

    pub(super) fn watch<R>(&self, stream: R) -> Watched<R> {
        let hasher = match &*self.algorithm {
            "sha256" => Hasher::Sha256(Sha256::new()),
            _ => Hasher::Sha512(Sha512::new()),
        };
        Watched { stream, hasher }
    }

    /// Whether all that was read has this digest.
    pub(super) fn check<R>(&self, name: &str, read: Watched<R>) -> Result<(), Error> {
        let found = match read.hasher {
            Hasher::Sha256(hasher) => hex::encode(hasher.finalize()),
            Hasher::Sha512(hasher) => hex::encode(hasher.finalize()),
        };
        if found.eq_ignore_ascii_case(&self.hex) {
            return Ok(());
        }
        Err(Error::Image(format!("{name} was altered: it does not have its digest")))
    }
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        match &mut self.hasher {
            Hasher::Sha256(hasher) => hasher.update(&buffer[..count]),
            Hasher::Sha512(hasher) => hasher.update(&buffer[..count]),
        }
        Ok(count)
    }
}
