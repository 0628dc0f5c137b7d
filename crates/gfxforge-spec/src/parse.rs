//! Text to specs.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use crate::print::quote;
use crate::spec::Sigil;
use crate::version::{is_bare_char, is_key_char, is_word_char};
use crate::version_list::Item;
use crate::{RESERVED_KEYS, Setting, Spec, Value, Version, VersionList};

/// Longer text is refused unread.
const MAX_BYTES: usize = 64 * 1024;

/// Why some text is not a spec, and where.
#[derive(Debug, thiserror::Error)]
pub struct ParseError {
    /// What is wrong.
    pub message: String,
    /// The text that was read.
    pub text: String,
    /// The bytes of `text` at fault.
    pub span: Range<usize>,
    /// What to try.
    pub hint: Option<&'static str>,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        if !self.text.trim().is_empty() {
            let line = self.text.replace(char::is_control, " ");
            let indent = " ".repeat(self.text[..self.span.start].chars().count());
            let marks = "^".repeat(self.text[self.span.clone()].chars().count().max(1));
            write!(f, "\n    {line}\n    {indent}{marks}")?;
        }
        self.hint.iter().try_for_each(|hint| write!(f, "\nhelp: {hint}"))
    }
}

impl ParseError {
    fn with_hint(self, hint: &'static str) -> Self {
        Self { hint: Some(hint), ..self }
    }
}

type Result<T> = std::result::Result<T, ParseError>;

impl FromStr for Spec {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self> {
        let mut parser = Parser::new(text)?;
        if parser.at_end() {
            return Err(parser.error(0, "the spec is empty").with_hint("`*` stands for any build"));
        }
        let spec = parser.spec()?;
        if parser.at_end() {
            return Ok(spec);
        }
        let start = parser.at;
        parser.spec()?;
        let hint = if text[..start].trim_end().ends_with([',', ':']) {
            "no space may stand inside a list of values or a version range"
        } else {
            "a bare name starts another spec; put `^` before a dependency, `+` before a flag"
        };
        Err(parser.error(start, "expected one spec, but a second starts here").with_hint(hint))
    }
}

impl Spec {
    /// Parses any number of specs: each bare name starts another.
    pub fn parse_all(text: &str) -> Result<Vec<Self>> {
        let mut parser = Parser::new(text)?;
        std::iter::from_fn(|| (!parser.at_end()).then(|| parser.spec())).collect()
    }

    /// Joins command-line arguments into spec text.
    ///
    /// Among several arguments, one that begins `key=` is one setting even with spaces in it, as
    /// the shell has taken its quotes. A lone argument is a whole spec that was quoted.
    pub fn join_arguments(arguments: &[String]) -> String {
        let requote = |argument: &String| {
            let mut parser = Parser { text: argument, at: 0 };
            let is_setting = arguments.len() > 1 && parser.setting_head().is_some();
            let (head, value) = argument.split_at(parser.at);
            if is_setting && !value.starts_with(['\'', '"']) && !value.chars().all(is_bare_char) {
                format!("{head}{}", quote(value))
            } else {
                argument.clone()
            }
        };
        arguments.iter().map(requote).collect::<Vec<_>>().join(" ")
    }

    /// Parses the specs of a command line.
    pub fn parse_arguments(arguments: &[String]) -> Result<Vec<Self>> {
        Self::parse_all(&Self::join_arguments(arguments))
    }
}

#[derive(Clone, Copy)]
struct Parser<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Result<Self> {
        if text.len() > MAX_BYTES {
            let message = format!("the spec is longer than {MAX_BYTES} bytes");
            return Err(Self { text: "", at: 0 }.error(0, message));
        }
        Ok(Self { text, at: 0 })
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !wanted(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        self.at += if found { token.len() } else { 0 };
        found
    }

    fn skip_spaces(&mut self) {
        self.take_while(char::is_whitespace);
    }

    fn at_end(&mut self) -> bool {
        self.skip_spaces();
        self.rest().is_empty()
    }

    /// An error about the text from `start` to here.
    fn error(&self, start: usize, message: impl ToString) -> ParseError {
        let span = start..start + self.text[start..self.at].trim_end().len();
        ParseError { message: message.to_string(), text: self.text.to_owned(), span, hint: None }
    }

    fn unexpected(&mut self) -> ParseError {
        let start = self.at;
        let found = self.rest().chars().next().unwrap_or(' ');
        self.at = self.text.len().min(start + found.len_utf8());
        let hint = match found {
            '=' => Some("write `key=value` with no space around `=` and a space before the key"),
            ':' => Some("a version range is `@low:high`, with one `:` and no spaces"),
            ',' | ';' => Some("separate values with `,` and no spaces, and specs with a space"),
            '.' => Some("a package name holds only letters, digits, `_` and `-`"),
            '[' => Some("the only edge attribute is `[virtuals=NAMES]`, with a package after it"),
            _ => None,
        };
        ParseError { hint, ..self.error(start, format!("unexpected `{}`", found.escape_debug())) }
    }

    fn spec(&mut self) -> Result<Spec> {
        let start = self.at;
        let mut root = self.node()?;
        self.direct_entries(&mut root)?;
        while self.rest().starts_with('^') {
            let start = self.at;
            let mut entry = self.entry()?;
            self.direct_entries(&mut entry)?;
            root.attach(Sigil::Below, entry).map_err(|clash| self.error(start, clash))?;
        }
        if self.at == start { Err(self.unexpected()) } else { Ok(root) }
    }

    fn direct_entries(&mut self, parent: &mut Spec) -> Result<()> {
        while self.rest().starts_with('%') {
            let start = self.at;
            let entry = self.entry()?;
            parent.attach(Sigil::Direct, entry).map_err(|clash| self.error(start, clash))?;
        }
        Ok(())
    }

    /// A sigil, and the node after it.
    fn entry(&mut self) -> Result<Spec> {
        let sigil = self.at;
        self.at += 1;
        self.skip_spaces();
        let start = self.at;
        let virtuals = self.virtuals();
        let node = Spec { virtuals: virtuals.unwrap_or_default(), ..self.node()? };
        if self.at > start {
            Ok(node)
        } else if self.rest().starts_with('[') {
            Err(self.unexpected())
        } else {
            let message = format!("`{}` needs a package after it", &self.text[sigil..=sigil]);
            Err(self.error(sigil, message))
        }
    }

    /// Reads `c,cxx=` or `[virtuals=c,cxx]`, if the name of a package follows.
    fn virtuals(&mut self) -> Option<BTreeSet<String>> {
        let mut ahead = *self;
        let is_bracketed = ahead.eat("[virtuals=");
        let names = ahead.take_while(|c| is_word_char(c) || "-,".contains(c)).split(',');
        if !ahead.eat(if is_bracketed { "]" } else { "=" }) {
            return None;
        }
        if is_bracketed {
            ahead.skip_spaces();
        }
        let is_name = |text: &str| text.starts_with(is_word_char);
        (names.clone().all(is_name) && is_name(ahead.rest()) && !ahead.at_setting()).then(|| {
            *self = ahead;
            names.map(str::to_owned).collect()
        })
    }

    /// Reads a name and its attributes, and stops at the first thing that is neither.
    fn node(&mut self) -> Result<Spec> {
        let mut node = Spec::default();
        if !self.eat("*") && self.rest().starts_with(is_word_char) && !self.at_setting() {
            node.name = Some(self.take_while(|c| is_word_char(c) || c == '-').to_owned());
        }
        let mut has_versions = false;
        loop {
            self.skip_spaces();
            let start = self.at;
            if self.eat("@") {
                node.versions = self.versions()?;
                if std::mem::replace(&mut has_versions, true) {
                    let error = self.error(start, "a package takes only one `@`");
                    return Err(error.with_hint("list versions with commas, as in `@1.2,1.4:`"));
                }
            } else if node.hash.is_none() && self.eat("/") {
                node.hash = Some(self.hash(start)?);
            } else if let Some((key, setting)) = self.variant()? {
                self.check_variant(start, &node, key, &setting)?;
                node.variants.insert(key.to_owned(), setting);
            } else {
                return Ok(node);
            }
        }
    }

    fn hash(&mut self, start: usize) -> Result<String> {
        let hash = self.take_while(is_word_char);
        if hash.is_empty() {
            return Err(self.error(start, "`/` needs the start of a hash after it"));
        }
        if self.rest().starts_with('/') {
            self.take_while(|c| !c.is_whitespace());
            let hint = "the shell turns a word that begins with `~` into a path; quote the spec";
            return Err(self.error(start, "this is a path, not a hash").with_hint(hint));
        }
        Ok(hash.to_owned())
    }

    fn check_variant(&self, start: usize, node: &Spec, key: &str, new: &Setting) -> Result<()> {
        if new.propagate && RESERVED_KEYS.contains(&key) {
            return Err(self.error(start, format!("`{key}` is reserved and cannot propagate")));
        }
        if node.variants.contains_key(key) {
            let error = self.error(start, format!("`{key}` is set twice on one package"));
            return Err(match new.value {
                Value::Bool(_) => error,
                Value::Set(_) => error.with_hint("give several values with commas: `key=a,b`"),
            });
        }
        match node.overlap(key, new) {
            Some((old, _)) => Err(self.error(start, format!("`{key}` repeats what `{old}` sets"))),
            None => Ok(()),
        }
    }

    fn versions(&mut self) -> Result<VersionList> {
        let mut items = Vec::new();
        loop {
            self.skip_spaces();
            items.push(self.version_item()?);
            self.skip_spaces();
            if !self.eat(",") {
                return Ok(VersionList::union(items));
            }
        }
    }

    fn version_item(&mut self) -> Result<Item> {
        let start = self.at;
        let exact = self.eat("=");
        let low = self.version()?;
        let high = if self.eat(":") {
            if exact || self.eat("=") {
                return Err(
                    self.error(start, "`=` marks one exact version, and cannot bound a range")
                );
            }
            // In `@6.4:key=value` the word is a key, and the range stays open.
            if self.at_setting() { None } else { self.version()? }
        } else {
            match low {
                Some(version) if exact => return Ok(Item::Exact(version)),
                Some(_) => low.clone(),
                None => {
                    return Err(self.error(start, "expected a version, such as `1.2` or `1.2:`"));
                }
            }
        };
        Item::range(low, high).ok_or_else(|| {
            self.error(start, "this range holds no version").with_hint("put the lower bound first")
        })
    }

    fn version(&mut self) -> Result<Option<Version>> {
        if !self.rest().starts_with(is_word_char) {
            return Ok(None);
        }
        let start = self.at;
        let text = self.take_while(is_key_char).trim_end_matches(['.', '-']);
        self.at = start + text.len();
        text.parse().map(Some).map_err(|error| self.error(start, error))
    }

    fn key(&mut self) -> Option<&'a str> {
        self.rest().starts_with(is_word_char).then(|| self.take_while(is_key_char))
    }

    fn at_setting(mut self) -> bool {
        self.setting_head().is_some()
    }

    /// Reads `key=`, `key:=`, `key==` or `key:==`, giving the key, `exact` and `propagate`.
    fn setting_head(&mut self) -> Option<(&'a str, bool, bool)> {
        let mut ahead = *self;
        let key = ahead.key()?;
        let exact = ahead.eat(":");
        ahead.eat("=").then(|| {
            *self = ahead;
            (key, exact, self.eat("="))
        })
    }

    fn variant(&mut self) -> Result<Option<(&'a str, Setting)>> {
        let start = self.at;
        if let Some(sign) = ["++", "~~", "--", "+", "~", "-"].into_iter().find(|s| self.eat(s)) {
            self.skip_spaces();
            let Some(key) = self.key() else {
                return Err(self.error(start, format!("`{sign}` needs a variant's name after it")));
            };
            let value = Value::Bool(sign.starts_with('+'));
            return Ok(Some((key, Setting { value, exact: true, propagate: sign.len() == 2 })));
        }
        let Some((key, exact, propagate)) = self.setting_head() else { return Ok(None) };
        let text = self.value(start)?;
        let words: BTreeSet<String> = text.split(',').map(str::to_owned).collect();
        // `true,true` prints as `true`, so it must mean the same.
        let lone = words.first().filter(|_| words.len() == 1).map(|word| word.to_ascii_lowercase());
        let (value, exact) = match lone.as_deref().unwrap_or_default() {
            "true" => (Value::Bool(true), true),
            "false" => (Value::Bool(false), true),
            "*" => (Value::Set([].into()), false),
            _ if words.contains("*") => {
                return Err(self.error(start, "`*` means any value, and cannot be one of several"));
            }
            _ => (Value::Set(words), exact),
        };
        Ok(Some((key, Setting { value, exact, propagate })))
    }

    fn value(&mut self, start: usize) -> Result<String> {
        let Some(mark) = ["'", "\""].into_iter().find(|mark| self.eat(mark)) else {
            let bare = self.take_while(is_bare_char);
            if bare.is_empty() {
                let error = self.error(start, "this setting has no value");
                return Err(error.with_hint("write `key=value` with no space around `=`"));
            }
            return Ok(bare.to_owned());
        };
        let rest = self.rest();
        let end = rest.match_indices(mark).find(|(at, _)| !rest[..*at].ends_with('\\'));
        let Some((end, _)) = end else {
            return Err(self.error(self.at - 1, "this quote is never closed"));
        };
        self.at += end + 1;
        Ok(rest[..end].replace(&format!("\\{mark}"), mark))
    }
}
