//! SSH's encoding of a list of strings (RFC 4251), and base64.

use ct_codecs::{Base64, Decoder, Encoder};

pub(super) const ALGORITHM: &[u8] = b"ssh-ed25519";

/// Each of `parts` behind its length.
pub(super) fn strings(parts: &[&[u8]]) -> Vec<u8> {
    parts.iter().flat_map(|part| [&(part.len() as u32).to_be_bytes(), *part].concat()).collect()
}

/// The first `N` strings of `bytes`, and what follows them.
pub(super) fn take<const N: usize>(mut bytes: &[u8]) -> Option<([&[u8]; N], &[u8])> {
    let mut parts = [&[][..]; N];
    for part in &mut parts {
        let (length, rest) = bytes.split_first_chunk()?;
        (*part, bytes) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
    }
    Some((parts, bytes))
}

/// What a key or a signature holds behind the name of our algorithm.
pub(super) fn ed25519(blob: &[u8]) -> Option<&[u8]> {
    let ([ALGORITHM, value], []) = take(blob)? else { return None };
    Some(value)
}

pub(crate) fn to_base64(bytes: &[u8]) -> String {
    Base64::encode_to_string(bytes).expect("the length does not overflow")
}

pub(crate) fn from_base64(text: &[u8]) -> Option<Vec<u8>> {
    Base64::decode_to_vec(text, Some(b" \t\r\n")).ok()
}
