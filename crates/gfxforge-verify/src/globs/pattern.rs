//! One glob. The C library matches it, once `{a,b}` and `**/` are spelt out.

use std::ffi::{CStr, CString};

/// Each `{a,b}` and `**/` doubles the spellings.
const MOST_SPELLINGS: usize = 4096;
const DEEPEST_BRACES: usize = 100;

/// A shell pattern in which `*` matches a slash too.
#[derive(Clone, Debug)]
pub struct Glob {
    text: String,
    spellings: Vec<CString>,
}

/// Why some text is no glob.
#[derive(Debug, thiserror::Error)]
#[error("the glob `{text}` {problem}")]
pub struct GlobError {
    text: String,
    problem: &'static str,
}

impl Glob {
    /// Reads `*`, `?`, `[a-z]`, `[!a-z]`, `{a,b}`, `**/` and `\`.
    pub fn new(text: &str) -> Result<Self, GlobError> {
        let error = |problem| GlobError { text: text.to_owned(), problem };
        let mut rest = if text == "**/" { "*" } else { text };
        let spellings = spell_out(&mut rest, 0).map_err(error)?.into_iter().map(CString::new);
        let spellings =
            spellings.collect::<Result<_, _>>().map_err(|_| error("has a zero byte"))?;
        Ok(Self { text: text.to_owned(), spellings })
    }

    /// Whether it matches the whole of `name`.
    pub fn matches(&self, name: &[u8]) -> bool {
        CString::new(name).is_ok_and(|name| self.matches_terminated(&name))
    }

    pub(super) fn matches_terminated(&self, name: &CStr) -> bool {
        // SAFETY: both are strings that end in a zero, and outlive the call.
        self.spellings
            .iter()
            .any(|one| unsafe { libc::fnmatch(one.as_ptr(), name.as_ptr(), 0) } == 0)
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }
}

/// Takes from `rest` up to the end of the glob, or of one choice between braces.
fn spell_out(rest: &mut &str, depth: usize) -> Result<Vec<String>, &'static str> {
    let mut spellings = vec![String::new()];
    let mut starts_a_name = true;
    while let Some(first) = rest.chars().next() {
        let choices = match first {
            ',' | '}' if depth > 0 => break,
            '}' => return Err("has a `}` with no `{`; write `[}]` for the character itself"),
            '{' => braces(rest, depth + 1)?,
            '[' => vec![for_the_c_library(brackets(rest)?)],
            '\\' => {
                let escaped = rest[1..].chars().next().ok_or("ends in a backslash")?;
                vec![take(rest, 1 + escaped.len_utf8()).to_owned()]
            }
            '*' if starts_a_name && rest.starts_with("**/") => {
                *rest = rest.trim_start_matches("**/");
                vec![String::new(), "*/".to_owned()]
            }
            _ => vec![take(rest, first.len_utf8()).to_owned()],
        };
        starts_a_name = first != '{' && choices.last().is_some_and(|last| last.ends_with('/'));
        match &choices[..] {
            [] => {}
            [only] => spellings.iter_mut().for_each(|start| start.push_str(only)),
            _ if spellings.len() * choices.len() > MOST_SPELLINGS => return Err(TOO_MANY),
            _ => {
                let starts = std::mem::take(&mut spellings);
                for choice in &choices {
                    spellings.extend(starts.iter().map(|start| format!("{start}{choice}")));
                }
            }
        }
    }
    Ok(spellings)
}

const TOO_MANY: &str = "has too many choices in braces; split it into several";

/// The choices of `{a,b}`. An empty one is no choice.
fn braces(rest: &mut &str, depth: usize) -> Result<Vec<String>, &'static str> {
    let mut choices = Vec::new();
    while take(rest, 1) != "}" {
        if depth > DEEPEST_BRACES || choices.len() > MOST_SPELLINGS {
            return Err(TOO_MANY);
        }
        let spellings = spell_out(rest, depth)?;
        if spellings != [""] {
            choices.extend(spellings);
        }
        if rest.is_empty() {
            return Err("has a `{` with no `}`; write `[{]` for the character itself");
        }
    }
    Ok(choices)
}

/// `[...]`, whose first character may be a `]`, and which may hold classes such as `[:digit:]`.
fn brackets<'a>(rest: &mut &'a str) -> Result<&'a str, &'static str> {
    let bytes = rest.as_bytes();
    let first = if matches!(bytes.get(1), Some(b'!' | b'^')) { 2 } else { 1 };
    let mut at = first;
    loop {
        at += match bytes[at..] {
            [] => return Err("has a `[` with no `]`; write `[[]` for the character itself"),
            [b']', ..] if at > first => return Ok(take(rest, at + 1)),
            [b'[', b':', ref after @ ..] => {
                let name = after.iter().take_while(|byte| byte.is_ascii_lowercase()).count();
                if after[name..].starts_with(b":]") { name + 4 } else { 1 }
            }
            [low, b'-', high, ..] if high != b']' && low.is_ascii() && high < low => {
                return Err("has a range that runs backwards");
            }
            [_, b'-', high, ..] if high != b']' => 3,
            _ => 1,
        };
    }
}

/// It would take `\` for an escape, `[.` and `[=` for classes, and `[^` as a variable tells it to.
fn for_the_c_library(brackets: &str) -> String {
    let (start, inside) =
        brackets.strip_prefix("[^").map_or(("[", &brackets[1..]), |inside| ("[!", inside));
    start.to_owned() + &inside.replace('\\', r"\\").replace("[.", r"\[.").replace("[=", r"\[=")
}

fn take<'a>(rest: &mut &'a str, bytes: usize) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(bytes);
    taken
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Waiver files of format 1 were read with this crate, and must mean what they did.
    #[test]
    fn globs_match_what_globset_matches() {
        let parts = [
            "a",
            "b",
            "é",
            "/",
            "*",
            "?",
            "/**/",
            "{a,b}",
            "{,a}",
            "{a*,{b,/}}",
            "[ab]",
            "[!a]",
            "[]]",
            "[^a]",
            "[[.a.]]",
            "[[=a=]]",
            "[a-]",
            r"[\]",
            "[[:digit:]]",
            r"\*",
            ",",
            "]",
            "-",
            "1",
        ];
        let letters = ["a", "b", "é", "/", "*", ",", "]", "-", "1", "\\", "."];
        let mut random = fastrand::Rng::with_seed(1);
        let mut draw = |from: &[&str]| -> String {
            (0..random.usize(..5)).map(|_| from[random.usize(..from.len())]).collect()
        };
        let mut matched = 0;
        for start in ["", "**/"].repeat(200) {
            let text = format!("{start}{}", draw(&parts));
            let theirs = globset::Glob::new(&text).unwrap().compile_matcher();
            let ours = Glob::new(&text).unwrap();
            for name in (0..100).map(|_| draw(&letters)) {
                assert_eq!(
                    ours.matches(name.as_bytes()),
                    theirs.is_match(&name),
                    "{text} on {name}"
                );
                matched += usize::from(ours.matches(name.as_bytes()));
            }
        }
        assert!(matched > 1000, "{matched}");
    }

    #[test]
    fn a_bad_glob_is_told_what_it_lacks() {
        let (wide, deep) = ("{a,b}".repeat(13), "{".repeat(100_000));
        for (text, problem) in [
            ("a[b", "`[` with no `]`"),
            ("[!", "`[` with no `]`"),
            ("{a,b", "`{` with no `}`"),
            ("a}", "`}` with no `{`"),
            ("a\\", "ends in a backslash"),
            ("[z-a]", "backwards"),
            ("a\0", "zero byte"),
            (&wide, "too many"),
            (&deep, "too many"),
        ] {
            assert!(Glob::new(text).unwrap_err().to_string().contains(problem), "{problem}");
        }
    }
}
