//! Reads the output of `-E -dD` into a form that holds no path and no unused macro.

use std::collections::{BTreeSet, HashMap};

use crate::bytes::{Word, contains, is_one_of, split_once};
use crate::digest::{Digest, Hasher};

/// A name that line markers give, usually a file's path.
pub struct Origin {
    /// With its escapes undone.
    pub name: Word,
    /// Whether any token came from it.
    pub has_tokens: bool,
    /// The numbers of its lines that gave tokens.
    pub token_lines: Vec<u32>,
    /// Whether it was only ever entered as a system header.
    pub system: bool,
}

impl Origin {
    /// As opposed to `<built-in>` and `<command line>`.
    pub fn is_file(&self) -> bool {
        !self.name.starts_with(b"<")
    }

    /// The lines of code in `text`, its content, less those between conditionals that gave no token.
    pub fn live_code<'t>(&self, text: &'t [u8]) -> Vec<&'t [u8]> {
        let directive = |line: &'t [u8]| {
            Some(
                identifiers(line.trim_ascii_start().strip_prefix(b"#")?).next().unwrap_or_default(),
            )
        };
        let lines: Vec<(u32, &[u8])> = (1..).zip(text.split(|byte| *byte == b'\n')).collect();
        let is_renumbered = (lines.iter().filter_map(|(_, line)| directive(line)))
            .any(|name| name == b"line" || name.first().is_some_and(u8::is_ascii_digit));
        let with_tokens: BTreeSet<u32> = self.token_lines.iter().copied().collect();
        let is_conditional = |(_, line): &(u32, &'t [u8])| {
            directive(line).is_some_and(|name| is_one_of(name, &["if*", "el*", "endif"]))
        };
        let live = lines.split(is_conditional).filter(|part| {
            is_renumbered || part.iter().any(|(number, _)| with_tokens.contains(number))
        });
        live.flatten().map(|(_, line)| *line).filter(|line| directive(line).is_none()).collect()
    }
}

/// A translation unit.
pub struct Unit {
    /// In order of first appearance, so the source comes first.
    pub origins: Vec<Origin>,
    /// Each line of tokens, after its origin's index, its line number and whether it is a system
    /// header's.
    pub tokens: Vec<u8>,
    /// Every macro definition made in a file, with its position.
    pub macros: Digest,
}

/// The `#define` and `#undef` lines of a unit.
#[derive(Default)]
pub struct Definitions<'a> {
    lines: Vec<&'a [u8]>,
    /// Where each line stands, if it is in a file.
    positions: Vec<Option<[u8; 8]>>,
    /// Their indices by the macro's name.
    by_name: HashMap<&'a [u8], Vec<usize>>,
}

#[derive(Default)]
struct Reader<'a> {
    origins: Vec<Origin>,
    index_of: HashMap<&'a [u8], usize>,
    /// The position of the next line.
    origin: usize,
    line: u32,
    system: bool,
    tokens: Vec<u8>,
    macros: Hasher,
    definitions: Definitions<'a>,
}

impl Unit {
    /// Gives `None` for text that does not start with a line marker.
    pub fn read(mut text: &[u8]) -> Option<(Self, Definitions<'_>)> {
        let mut reader = Reader::default();
        reader.tokens.reserve(text.len());
        while !text.is_empty() {
            let line;
            (line, text) = split_once(text, b'\n').unwrap_or((text, b""));
            if reader.marker(line).is_none() {
                reader.origins.first()?;
                reader.content(line);
                reader.line = reader.line.wrapping_add(1);
            }
        }
        let Reader { mut origins, tokens, macros, definitions, .. } = reader;
        origins.first_mut()?.has_tokens = true;
        Some((Self { origins, tokens, macros: macros.digest() }, definitions))
    }
}

impl<'a> Reader<'a> {
    /// Follows a line of the form `# 12 "name" 1 3`.
    fn marker(&mut self, line: &'a [u8]) -> Option<()> {
        let (number, rest) = split_once(line.strip_prefix(b"# ")?, b' ')?;
        let number = str::from_utf8(number).ok()?.parse().ok()?;
        let rest = rest.strip_prefix(b"\"")?;
        let (name, flags) = rest.split_at(memchr::memrchr(b'"', rest)?);
        self.line = number;
        self.system = flags.contains(&b'3');
        self.origin = *self.index_of.entry(name).or_insert_with(|| {
            self.origins.push(Origin {
                name: unescape(name),
                has_tokens: false,
                token_lines: Vec::new(),
                system: self.system,
            });
            self.origins.len() - 1
        });
        let origin = &mut self.origins[self.origin];
        let (entering, returning) = (flags.contains(&b'1'), flags.contains(&b'2'));
        origin.system &= self.system || !entering;
        // Diagnostics tell where each header was included from.
        if (entering || returning) && origin.is_file() {
            self.push_line(b"");
        }
        Some(())
    }

    fn content(&mut self, line: &'a [u8]) {
        let text = line.trim_ascii_start();
        if let Some(rest) = text.strip_prefix(b"#define ").or_else(|| text.strip_prefix(b"#undef "))
        {
            let name = identifiers(rest).next().unwrap_or_default();
            let position = self.origins[self.origin].is_file().then(|| self.position());
            let Definitions { lines, positions, by_name } = &mut self.definitions;
            by_name.entry(name).or_default().push(lines.len());
            lines.push(rest);
            positions.push(position);
            if let Some(position) = position {
                self.macros.field(position).field(text);
            }
        } else if !text.is_empty() {
            let is_pragma = text.starts_with(b"#pragma");
            self.origins[self.origin].has_tokens = true;
            self.origins[self.origin].token_lines.push(self.line);
            self.push_line(line);
            if is_pragma {
                let macros = self.definitions.behind_pragma(text);
                self.tokens.extend_from_slice(&macros);
            }
        }
    }

    fn position(&self) -> [u8; 8] {
        let origin = (self.origin as u64) << 1 | u64::from(self.system);
        (origin << 32 | u64::from(self.line)).to_le_bytes()
    }

    fn push_line(&mut self, line: &[u8]) {
        let position = self.position();
        self.tokens.extend_from_slice(&position);
        self.tokens.extend_from_slice(line);
        self.tokens.push(b'\n');
    }
}

impl Definitions<'_> {
    /// The compiler expands the macros in `#pragma unroll N`, but `-E` prints them as they are.
    fn behind_pragma(&self, pragma: &[u8]) -> Digest {
        let reached = self.reached_from(vec![pragma]).into_iter().map(|index| self.lines[index]);
        // Pasting can form any name.
        if reached.clone().chain([pragma]).any(|text| contains(text, "##")) {
            return Hasher::default().list(&self.lines).digest();
        }
        Hasher::default().list(reached).digest()
    }

    /// The macros that `code` can expand. Compilers hold back warnings about tokens that come from a
    /// macro, so these count even where they leave the tokens as they were.
    pub fn behind_code<'t>(&'t self, mut code: Vec<&'t [u8]>) -> Digest {
        // An option such as `-Dn=n` may be reached by a name that pasting forms.
        let options = self.lines.iter().zip(&self.positions).filter(|(_, at)| at.is_none());
        code.extend(options.map(|(line, _)| *line).filter(|line| {
            let mut words = identifiers(line);
            words.next().is_some_and(|name| words.any(|word| word == name))
        }));
        let mut hasher = Hasher::default();
        for index in self.reached_from(code) {
            hasher.field(self.lines[index]).list(self.positions[index]);
        }
        hasher.digest()
    }

    fn reached_from<'t>(&'t self, mut pending: Vec<&'t [u8]>) -> Vec<usize> {
        let mut reached = BTreeSet::new();
        while let Some(text) = pending.pop() {
            for &index in identifiers(text).filter_map(|name| self.by_name.get(name)).flatten() {
                if reached.insert(index) {
                    pending.push(self.lines[index]);
                }
            }
        }
        reached.into_iter().collect()
    }
}

fn identifiers(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte.is_ascii() && !byte.is_ascii_alphanumeric() && !b"_$".contains(&byte))
        .filter(|name| !name.is_empty())
}

/// Undoes the C escapes in a line marker's name.
fn unescape(mut text: &[u8]) -> Word {
    let mut name = Word::new();
    loop {
        let (byte, rest) = match text {
            [] => return name,
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', rest @ ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | (c & 7), rest)
            }
            [b'\\', b'n', rest @ ..] => (b'\n', rest),
            [b'\\', b't', rest @ ..] => (b'\t', rest),
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (*byte, rest),
        };
        name.push(byte);
        text = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tokens(defines: &str, body: &str) -> Vec<u8> {
        let text = format!("# 1 \"a\"\n# 1 \"<command line>\" 1\n{defines}\n# 1 \"a\" 2\n{body}\n");
        Unit::read(text.as_bytes()).unwrap().0.tokens
    }

    #[test]
    fn only_macros_that_a_pragma_can_reach_count() {
        let same = |body| tokens("#define N1 2", body) == tokens("#define N1 4", body);
        assert!(same("int x;"));
        assert!(same("#define M N1\n#pragma unroll K"));
        assert!(!same("#pragma unroll N1"));
        assert!(!same("#define M (N1 + M)\n#pragma unroll M"));
        assert!(!same("#define M(x) N ## x\n#pragma unroll M(1)"));
    }

    #[test]
    fn positions_count_however_they_are_written() {
        assert_eq!(tokens("", "\n\nint x;"), tokens("", "# 3 \"a\"\nint x;"));
        assert_ne!(tokens("", "int x;"), tokens("", "\nint x;"));
        assert_ne!(tokens("", "int x;"), tokens("", "# 1 \"a\" 3\nint x;"));
    }

    #[test]
    fn names_are_unescaped() {
        let (unit, _) = Unit::read(br#"# 1 "\303\251 \"q\".cpp""#).unwrap();
        assert_eq!(unit.origins[0].name, "é \"q\".cpp".as_bytes());
        assert!(Unit::read(b"int x;\n").is_none());
    }
}
