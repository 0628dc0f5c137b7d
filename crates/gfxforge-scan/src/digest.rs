//! SHA-256 over sequences of fields.

use sha2::{Digest as _, Sha256};

/// A SHA-256.
pub type Digest = [u8; 32];

/// Hashes fields with their lengths, so that no two sequences read alike.
#[derive(Clone, Default)]
pub struct Hasher(Sha256);

impl Hasher {
    /// Adds one field.
    pub fn field(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        let bytes = bytes.as_ref();
        self.0.update((bytes.len() as u64).to_le_bytes());
        self.0.update(bytes);
        self
    }

    /// Adds a field for each item, and marks their end.
    pub fn list(&mut self, items: impl IntoIterator<Item: AsRef<[u8]>>) -> &mut Self {
        for item in items {
            self.field(item);
        }
        self.0.update(u64::MAX.to_le_bytes());
        self
    }

    /// Of the fields so far.
    pub fn digest(&self) -> Digest {
        self.0.clone().finalize().into()
    }
}
