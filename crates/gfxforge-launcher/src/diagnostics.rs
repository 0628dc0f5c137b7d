//! Stores a compiler's messages with indices for paths, so that a replay names the files of the
//! build that asked.

use gfxforge_scan::bytes::{contains, split_once};
use gfxforge_scan::preprocessed::Origin;

/// Surrounds an index. Compilers print it as `<U+0000>` when a source holds one.
const MARK: u8 = 0;

/// Replaces each `PATH` of a `PATH:`.
pub(crate) fn abstract_paths(text: &[u8], origins: &[Origin]) -> Vec<u8> {
    let named: Vec<_> = mentioned(text, origins).collect();
    let mut result = Vec::with_capacity(text.len());
    let mut copied = 0;
    for colon in memchr::memchr_iter(b':', text) {
        let before = &text[copied..colon];
        let candidates = named.iter().filter(|(_, name)| {
            before.strip_suffix(*name).is_some_and(|start| start.last().is_none_or(ends_a_word))
        });
        if let Some((index, name)) = candidates.max_by_key(|(_, name)| name.len()) {
            result.extend_from_slice(&before[..before.len() - name.len()]);
            result.extend([&[MARK], index.to_string().as_bytes(), &[MARK]].concat());
            copied = colon;
        }
    }
    result.extend_from_slice(&text[copied..]);
    result
}

/// Colour codes end in `m` or `K`.
fn ends_a_word(byte: &u8) -> bool {
    b" \n(mK".contains(byte)
}

/// The files whose paths occur in `text`, with their indices.
pub(crate) fn mentioned<'a>(
    text: &[u8],
    origins: &'a [Origin],
) -> impl Iterator<Item = (usize, &'a [u8])> {
    let files = origins.iter().enumerate().filter(|(_, origin)| origin.is_file());
    files
        .map(|(index, origin)| (index, origin.name.as_slice()))
        .filter(|(_, name)| !name.is_empty() && contains(text, name))
}

/// The inverse of `abstract_paths`.
pub(crate) fn restore_paths(mut text: &[u8], origins: &[Origin]) -> Option<Vec<u8>> {
    let mut result = Vec::with_capacity(text.len());
    while let Some((plain, rest)) = split_once(text, MARK) {
        let index;
        (index, text) = split_once(rest, MARK)?;
        let index: usize = str::from_utf8(index).ok()?.parse().ok()?;
        result.extend_from_slice(plain);
        result.extend_from_slice(&origins.get(index)?.name);
    }
    result.extend_from_slice(text);
    Some(result)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn origins(names: [&str; 2]) -> [Origin; 2] {
        names.map(|name| Origin {
            name: name.into(),
            has_tokens: true,
            token_lines: Vec::new(),
            system: false,
        })
    }

    #[test]
    fn a_path_that_ends_another_is_told_apart() {
        let text = b"In file included from a.h:1:\nx y/a.h:2:3: warning: data.h: std::x\n";
        let stored = abstract_paths(text, &origins(["a.h", "x y/a.h"]));
        assert_eq!(
            restore_paths(&stored, &origins(["/p/a.h", "/q/a.h"])).unwrap(),
            b"In file included from /p/a.h:1:\n/q/a.h:2:3: warning: data.h: std::x\n"
        );
    }
}
