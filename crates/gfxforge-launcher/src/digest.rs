//! SHA-256 over sequences of fields.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use sha2::{Digest as _, Sha256};

pub(crate) type Digest = [u8; 32];

/// Hashes fields with their lengths, so that no two sequences read alike.
#[derive(Clone, Default)]
pub(crate) struct Hasher(Sha256);

impl Hasher {
    pub(crate) fn field(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        let bytes = bytes.as_ref();
        self.0.update((bytes.len() as u64).to_le_bytes());
        self.0.update(bytes);
        self
    }

    pub(crate) fn list(&mut self, items: impl IntoIterator<Item: AsRef<[u8]>>) -> &mut Self {
        for item in items {
            self.field(item);
        }
        self.0.update(u64::MAX.to_le_bytes());
        self
    }

    pub(crate) fn digest(&self) -> Digest {
        self.0.clone().finalize().into()
    }
}

pub(crate) fn of_file(path: &Path) -> io::Result<Digest> {
    let mut file = File::open(path)?;
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; file.metadata()?.len().clamp(1 << 10, 1 << 18) as usize];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hasher.finalize().into()),
            length => hasher.update(&buffer[..length]),
        }
    }
}
