//! The stored form of a pass: a header, a checksum, and the compressed diagnostics and object.

use std::io;

use gfxforge_scan::digest::{Digest, Hasher};

/// Keys change with the format, so an entry of another format is never looked up.
const HEADER: &[u8] = b"gfxforge cc, format = 1\n";
const COMPRESSION_LEVEL: i32 = 1;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub object: Vec<u8>,
    /// With indices for paths.
    pub diagnostics: Vec<u8>,
}

impl Entry {
    pub(super) fn encode(&self, key: &Digest) -> io::Result<Vec<u8>> {
        let length = (self.diagnostics.len() as u64).to_le_bytes();
        let plain = [&length[..], &self.diagnostics, &self.object].concat();
        let packed = zstd::bulk::compress(&plain, COMPRESSION_LEVEL)?;
        Ok([HEADER, &checksum(key, &packed), &packed].concat())
    }

    pub(super) fn decode(bytes: &[u8], key: &Digest) -> Option<Self> {
        let (sum, packed) = bytes.strip_prefix(HEADER)?.split_first_chunk()?;
        if *sum != checksum(key, packed) {
            return None;
        }
        let plain = zstd::decode_all(packed).ok()?;
        let (length, rest) = plain.split_first_chunk()?;
        let length = usize::try_from(u64::from_le_bytes(*length)).ok()?;
        let (diagnostics, object) = rest.split_at_checked(length)?;
        Some(Self { object: object.to_vec(), diagnostics: diagnostics.to_vec() })
    }
}

/// It covers the key, so that a sound entry under the wrong name is damaged too.
fn checksum(key: &Digest, packed: &[u8]) -> Digest {
    Hasher::default().field(key).field(packed).digest()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_changed_or_missing_byte_is_noticed() {
        let entry = Entry { object: b"object".to_vec(), diagnostics: b"warning".to_vec() };
        let bytes = entry.encode(&[1; 32]).unwrap();
        assert_eq!(Entry::decode(&bytes, &[1; 32]), Some(entry));
        assert_eq!(Entry::decode(&bytes, &[2; 32]), None);
        for at in 0..bytes.len() {
            let mut changed = bytes.clone();
            changed[at] ^= 1;
            assert_eq!(Entry::decode(&changed, &[1; 32]), None);
            assert_eq!(Entry::decode(&bytes[..at], &[1; 32]), None);
        }
    }
}
