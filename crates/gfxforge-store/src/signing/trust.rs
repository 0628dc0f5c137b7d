//! Signs an object together with its name, and checks that on arrival.
//!
//! The signature is one line of the object, so one write stores both. In JSON it is the second
//! line and a key like any other; otherwise it is the first.

use std::path::{Path, PathBuf};

use ed25519_compact::{KeyPair, PublicKey, Signature};
use sha2::{Digest, Sha256};

use super::keys::{fingerprint, public_blob, read_public, read_secret};
use super::wire::{ALGORITHM, ed25519, from_base64, strings, take, to_base64};
use crate::{Distrust, Result};

const MAGIC: &[u8] = b"SSHSIG";
const VERSION: &[u8] = &[0, 0, 0, 1];
const NAMESPACE: &[u8] = b"gfxforge-cache";
const HASH: &[u8] = b"sha256";
const LINE_START: &[u8] = b"  \"signature\": \"";
const LINE_END: &[u8] = b"\",\n";

/// The key that signs what is pushed, and those whose signatures are accepted.
#[derive(Clone, Default)]
pub struct Trust {
    signer: Option<KeyPair>,
    trusted: Vec<PublicKey>,
}

impl Trust {
    /// Reads key files. The key that signs is trusted too.
    pub fn load(sign_key: Option<&Path>, trust_keys: &[PathBuf]) -> Result<Self> {
        let signer = sign_key.map(read_secret).transpose()?;
        let mut trusted: Vec<PublicKey> = signer.iter().map(|pair| pair.pk).collect();
        for file in trust_keys {
            trusted.extend(read_public(file)?);
        }
        Ok(Self { signer, trusted })
    }

    /// Whether there is a key to sign with.
    pub fn signs(&self) -> bool {
        self.signer.is_some()
    }

    pub(crate) fn has_keys(&self) -> bool {
        !self.trusted.is_empty()
    }

    /// `content` with its signature, if there is a key to make one.
    pub(crate) fn seal(&self, name: &str, content: &[u8]) -> Vec<u8> {
        let Some(pair) = &self.signer else { return content.to_vec() };
        let (head, tail) = split(content);
        let signature = strings(&[ALGORITHM, &pair.sk.sign(signed(name, head, tail), None)[..]]);
        let fields = strings(&[&public_blob(&pair.pk), NAMESPACE, b"", HASH, &signature]);
        let text = to_base64(&[MAGIC, VERSION, &fields].concat());
        [head, LINE_START, text.as_bytes(), LINE_END, tail].concat()
    }

    /// The content of `object`, if a trusted key signed it under `name`. With no key, any is taken.
    pub(crate) fn unseal(&self, name: &str, object: &[u8]) -> Result<Vec<u8>, Distrust> {
        let (head, rest) = split(object);
        let Some(rest) = rest.strip_prefix(LINE_START) else {
            return if self.has_keys() { Err(Distrust::Unsigned) } else { Ok(object.to_vec()) };
        };
        let end = memchr::memmem::find(rest, LINE_END).ok_or(Distrust::Altered)?;
        let (text, tail) = (&rest[..end], &rest[end + LINE_END.len()..]);
        if self.has_keys() {
            let (key, signature) = parse(text).ok_or(Distrust::Altered)?;
            if !self.trusted.contains(&key) {
                return Err(Distrust::Stranger(fingerprint(&key)));
            }
            key.verify(signed(name, head, tail), &signature).map_err(|_| Distrust::Altered)?;
        }
        Ok([head, tail].concat())
    }
}

/// Whether it has a signature, by anyone.
pub(crate) fn is_sealed(object: &[u8]) -> bool {
    split(object).1.starts_with(LINE_START)
}

/// What goes before the signature's line, and what after.
fn split(content: &[u8]) -> (&[u8], &[u8]) {
    content.split_at(if content.starts_with(b"{\n") { 2 } else { 0 })
}

/// What Ed25519 is given for the message `name`, a line end, and the content.
fn signed(name: &str, head: &[u8], tail: &[u8]) -> Vec<u8> {
    let mut hasher = Sha256::new();
    [name.as_bytes(), b"\n", head, tail].iter().for_each(|part| hasher.update(part));
    [MAGIC, &strings(&[NAMESPACE, b"", HASH, &hasher.finalize()])].concat()
}

fn parse(text: &[u8]) -> Option<(PublicKey, Signature)> {
    let blob = from_base64(text)?;
    let fields = take(blob.strip_prefix(MAGIC)?.strip_prefix(VERSION)?)?;
    let ([key, NAMESPACE, b"", HASH, signature], []) = fields else { return None };
    Some((
        PublicKey::from_slice(ed25519(key)?).ok()?,
        Signature::from_slice(ed25519(signature)?).ok()?,
    ))
}

#[cfg(test)]
mod tests {
    use ed25519_compact::Seed;

    use super::*;

    fn trust(seed: u8) -> Trust {
        let pair = KeyPair::from_seed(Seed::new([seed; 32]));
        Trust { trusted: vec![pair.pk], signer: Some(pair) }
    }

    #[test]
    fn only_the_signed_bytes_under_the_signed_name_are_accepted() {
        let ours = trust(1);
        for content in [&b"{\n  \"a\": 1\n}"[..], b"\0pass"] {
            let sealed = ours.seal("a", content);
            assert_eq!(ours.unseal("a", &sealed).unwrap(), content);
            assert_eq!(Trust::default().unseal("a", &sealed).unwrap(), content);
            assert_eq!(ours.unseal("b", &sealed), Err(Distrust::Altered));
            assert_eq!(ours.unseal("a", content), Err(Distrust::Unsigned));
            assert!(matches!(trust(2).unseal("a", &sealed), Err(Distrust::Stranger(_))));
            for at in (0..sealed.len()).rev().step_by(7) {
                let mut changed = sealed.clone();
                changed[at] ^= 1;
                assert!(ours.unseal("a", &changed).is_err(), "{at}");
                assert!(ours.unseal("a", &sealed[..at]).is_err(), "{at}");
            }
        }
    }
}
