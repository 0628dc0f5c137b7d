//! Make-style dependency files.

use gfxforge_scan::bytes::{Word, is_one_of};

/// The dependency file that a compile asks for.
#[derive(Default)]
pub(crate) struct Depfile {
    pub path: Word,
    /// Already quoted for Make.
    targets: Vec<Word>,
    pub system_headers: bool,
    phony_rules: bool,
}

impl Depfile {
    /// Removes the depfile options of a clang or GCC job, and returns what they asked for.
    pub(crate) fn take_options(arguments: &mut Vec<Word>) -> Option<Self> {
        let mut depfile = Self::default();
        // GCC writes these after the others.
        let mut last_targets = Vec::new();
        let mut words = std::mem::take(arguments).into_iter();
        while let Some(word) = words.next() {
            depfile.system_headers |= is_one_of(&word, &["-MD", "-sys-header-deps"]);
            match word.as_slice() {
                b"-dependency-file" | b"-MD" | b"-MMD" | b"-MF" => depfile.path = words.next()?,
                b"-MT" => depfile.targets.push(words.next()?),
                b"-MQ" => last_targets.push(quote(&words.next()?)),
                b"-MP" => depfile.phony_rules = true,
                b"-sys-header-deps" => {}
                _ => arguments.push(word),
            }
        }
        depfile.targets.append(&mut last_targets);
        (!depfile.path.is_empty()).then_some(depfile)
    }

    /// The file's text. The first of `files` is the source.
    pub(crate) fn render(&self, output: &[u8], files: &[&Word]) -> Vec<u8> {
        let mut text =
            if self.targets.is_empty() { quote(output) } else { self.targets.join(&b' ') };
        text.push(b':');
        for file in files {
            text.extend_from_slice(b" \\\n  ");
            text.extend(quote(file));
        }
        text.push(b'\n');
        for header in files.iter().skip(1).filter(|_| self.phony_rules) {
            text.extend([b"\n", quote(header).as_slice(), b":\n"].concat());
        }
        text
    }
}

fn quote(path: &[u8]) -> Word {
    let mut quoted = Word::new();
    for &byte in path {
        match byte {
            b' ' | b'\t' | b'#' => quoted.push(b'\\'),
            b'$' => quoted.push(b'$'),
            _ => {}
        }
        quoted.push(byte);
    }
    quoted
}

/// The prerequisites of a single rule whose target is one plain word.
pub(crate) fn prerequisites(mut text: &[u8]) -> Vec<Word> {
    let mut words = vec![Word::new()];
    loop {
        let (byte, rest) = match text {
            [] => break,
            [b'\\', b'\n', rest @ ..] | [b' ' | b'\n', rest @ ..] => (None, rest),
            [b'\\', byte @ (b' ' | b'\t' | b'#'), rest @ ..]
            | [b'$', byte @ b'$', rest @ ..]
            | [byte, rest @ ..] => (Some(*byte), rest),
        };
        match (byte, words.last_mut()) {
            (Some(byte), Some(word)) => word.push(byte),
            _ => words.push(Word::new()),
        }
        text = rest;
    }
    words.into_iter().filter(|word| !word.is_empty()).skip(1).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn awkward_paths_survive_a_round_trip() {
        let files = [b"a b.cpp".to_vec(), b"/x/#$:\xe9.h".to_vec()];
        let text = Depfile::default().render(b"a.o", &[&files[0], &files[1]]);
        assert_eq!(prerequisites(&text), files);
    }
}
