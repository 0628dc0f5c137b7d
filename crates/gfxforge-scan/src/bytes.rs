//! Options, paths and compiler output are bytes: none of them has to be UTF-8.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// One word of a command line, or a path.
pub type Word = Vec<u8>;

/// The path that `bytes` spell.
pub fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// The bytes of `text`.
pub fn to_word(text: impl AsRef<OsStr>) -> Word {
    text.as_ref().as_bytes().to_vec()
}

/// The last part of a path.
pub fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').next().unwrap_or(path)
}

/// Where `part` first occurs in `text`.
#[inline(never)]
pub fn find(text: &[u8], part: &[u8]) -> Option<usize> {
    memchr::memmem::find(text, part)
}

/// Whether `part` occurs in `text`.
pub fn contains(text: &[u8], part: impl AsRef<[u8]>) -> bool {
    find(text, part.as_ref()).is_some()
}

/// Whether one of `parts` occurs in `text`.
pub fn contains_any(text: &[u8], parts: &[&str]) -> bool {
    parts.iter().any(|part| contains(text, part))
}

/// Whether `word` is one of `patterns`, in which a final `*` stands for any ending.
pub fn is_one_of(word: &[u8], patterns: &[&str]) -> bool {
    patterns.iter().any(|pattern| match pattern.as_bytes() {
        [start @ .., b'*'] => word.starts_with(start),
        whole => word == whole,
    })
}

/// Splits at the first `separator`.
pub fn split_once(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    memchr::memchr(separator, text).map(|at| (&text[..at], &text[at + 1..]))
}
