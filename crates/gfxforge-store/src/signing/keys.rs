//! Key files, as `ssh-keygen -t ed25519` writes them with no passphrase.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use ed25519_compact::{KeyPair, PublicKey, Seed};
use sha2::{Digest, Sha256};

use super::wire::{ALGORITHM, ed25519, from_base64, strings, take, to_base64};
use crate::{At, Error, Result};

const BEGIN: &str = "-----BEGIN OPENSSH PRIVATE KEY-----";
const END: &str = "-----END OPENSSH PRIVATE KEY-----";
const MAGIC: &[u8] = b"openssh-key-v1\0";
const ONE_KEY: &[u8] = &[0, 0, 0, 1];
const COMMENT: &str = "gfxforge-cache";
const MAX_FILE_BYTES: u64 = 1 << 20;

/// Writes a new secret key to `file` and its public half beside it. Gives that file, and the
/// key's fingerprint. No file is overwritten.
pub fn generate_key(file: &Path) -> Result<(PathBuf, String)> {
    if file.extension().is_some_and(|end| end.eq_ignore_ascii_case("pub")) {
        return Err(unusable(file, "the secret key would pass for a public one; leave out `.pub`"));
    }
    let public_file = file.with_added_extension("pub");
    if let Some(old) = [file, &public_file].iter().find(|each| each.symlink_metadata().is_ok()) {
        return Err(unusable(old, "it exists already; remove it, or choose another name"));
    }
    let (mut seed, source) = ([0; Seed::BYTES], Path::new("/dev/urandom"));
    File::open(source).and_then(|mut random| random.read_exact(&mut seed)).at("read", source)?;
    let pair = KeyPair::from_seed(Seed::new(seed));
    let create = |path: &Path, mode: u32, text: String| {
        let file = File::options().write(true).create_new(true).mode(mode).open(path);
        let written = file.at("create", path)?.write_all(text.as_bytes());
        written.inspect_err(|_| drop(fs::remove_file(path))).at("write", path)
    };
    create(file, 0o600, secret_text(&pair))?;
    let line = format!("ssh-ed25519 {} {COMMENT}\n", to_base64(&public_blob(&pair.pk)));
    create(&public_file, 0o644, line).inspect_err(|_| drop(fs::remove_file(file)))?;
    Ok((public_file, fingerprint(&pair.pk)))
}

pub(super) fn public_blob(key: &PublicKey) -> Vec<u8> {
    strings(&[ALGORITHM, &key[..]])
}

/// As `ssh-keygen -l` shows it.
pub(super) fn fingerprint(key: &PublicKey) -> String {
    format!("SHA256:{}", to_base64(&Sha256::digest(public_blob(key))).trim_end_matches('='))
}

fn secret_text(pair: &KeyPair) -> String {
    // Two equal check numbers come first. They matter only under a passphrase.
    let mut secret = vec![0; 8];
    secret.extend(strings(&[ALGORITHM, &pair.pk[..], &pair.sk[..], COMMENT.as_bytes()]));
    secret.extend((1..).take(secret.len().next_multiple_of(8) - secret.len()));
    let (cipher, keys) =
        (strings(&[b"none", b"none", b""]), strings(&[&public_blob(&pair.pk), &secret]));
    let text = to_base64(&[MAGIC, &cipher, ONE_KEY, &keys].concat());
    let lines: Vec<_> = text.as_bytes().chunks(70).map(String::from_utf8_lossy).collect();
    format!("{BEGIN}\n{}\n{END}\n", lines.join("\n"))
}

pub(super) fn read_secret(file: &Path) -> Result<KeyPair> {
    let text = read_text(file)?;
    if text.trim_start().starts_with("ssh-") {
        return Err(unusable(file, "it is a public key; sign with the file that has no `.pub`"));
    }
    let armoured = text.split_once(BEGIN).and_then(|(_, rest)| rest.split_once(END));
    let bytes = armoured.and_then(|(body, _)| from_base64(body.as_bytes())).unwrap_or_default();
    let parse = |rest: &[u8]| {
        let ([_, secret], _) = take(rest.strip_prefix(ONE_KEY)?)?;
        let ([ALGORITHM, public, both], _) = take(secret.get(8..)?)? else { return None };
        let pair = KeyPair::try_from_seed(Seed::from_slice(both.get(..Seed::BYTES)?).ok()?).ok()?;
        (pair.pk[..] == *public).then_some(pair)
    };
    let pair = match bytes.strip_prefix(MAGIC).and_then(take) {
        Some(([b"none", _, _], rest)) => parse(rest),
        Some(_) => return Err(unusable(file, "it has a passphrase, which a build cannot ask for")),
        None => None,
    };
    pair.ok_or_else(|| {
        unusable(file, "it is no secret Ed25519 key; make one with `gfxforge cache keygen FILE`")
    })
}

/// The keys of a file that has one on each line.
pub(super) fn read_public(file: &Path) -> Result<Vec<PublicKey>> {
    let text = read_text(file)?;
    if text.contains(BEGIN) {
        return Err(unusable(file, "it is a secret key; trust the `.pub` file beside it"));
    }
    let parse = |line: &str| {
        let blob = from_base64(line.split_whitespace().nth(1)?.as_bytes())?;
        PublicKey::from_slice(ed25519(&blob)?).ok().filter(|key| key.validate().is_ok())
    };
    let lines = (1..).zip(text.lines().map(str::trim));
    let keys =
        lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).map(|(at, line)| {
            let reason = || format!("line {at} is no public key of the form `ssh-ed25519 AAAA...`");
            parse(line).ok_or_else(|| unusable(file, &reason()))
        });
    let keys: Vec<PublicKey> = keys.collect::<Result<_>>()?;
    if keys.is_empty() { Err(unusable(file, "it holds no key")) } else { Ok(keys) }
}

fn read_text(file: &Path) -> Result<String> {
    // A CI variable easily holds the key in place of its path, and errors show the path.
    if file.to_string_lossy().contains("PRIVATE KEY") {
        let advice = "a key is given by the path of its file, and this is the secret key itself";
        return Err(Error::Setting(advice.to_owned()));
    }
    let mut bytes = Vec::new();
    let read = File::open(file).and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes));
    read.at("read the key", file)?;
    let text = String::from_utf8(bytes).map_err(|_| unusable(file, "it is not UTF-8 text"))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

fn unusable(file: &Path, reason: &str) -> Error {
    Error::Setting(format!("cannot use {} for a key: {reason}", file.display()))
}
