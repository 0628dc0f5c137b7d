//! CMake's variables, some of which only a real run could know.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::syntax::{Argument, Quoting};

/// Stands for text that is not known. A value that has it anywhere decides no condition.
pub(super) const UNKNOWN: &str = "\u{1}";
/// An item that says of its list that any of the other items may be missing. It is not known either.
pub(super) const PERHAPS: &str = "\u{1}\u{2}";
/// A longer value is not known either.
const MAX_VALUE_BYTES: usize = 64 << 10;

pub(super) type Values = HashMap<String, String>;

#[derive(Default)]
pub(super) struct Variables {
    scopes: Vec<Scope>,
    pub cache: Values,
    /// The parameters of the macro that is running, which are no variables.
    pub parameters: Values,
    /// The starts, in lower case, of names that something unread may have set.
    pub foreign_starts: BTreeSet<String>,
    /// The cache entries whose values were used.
    pub used: BTreeSet<String>,
    /// How many bytes were expanded, as a measure of the work done.
    pub expanded: usize,
}

#[derive(Default)]
struct Scope {
    values: HashMap<String, Option<String>>,
    /// Whether it stands for a branch that may or may not be taken.
    is_guess: bool,
}

/// An argument with its variables expanded.
pub(super) struct Word {
    pub text: String,
    pub is_quoted: bool,
}

pub(super) fn is_known(text: &str) -> bool {
    !text.contains(UNKNOWN)
}

pub(super) fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(';').filter(|item| !item.is_empty())
}

impl Variables {
    pub(super) fn enter(&mut self, is_guess: bool) {
        self.scopes.push(Scope { is_guess, ..Scope::default() });
    }

    pub(super) fn leave(&mut self) {
        let Some(scope) = self.scopes.pop().filter(|scope| scope.is_guess) else { return };
        for (name, value) in scope.values {
            if self.peek(&name) != value.as_deref() {
                self.assign_perhaps(&name, value);
            }
        }
    }

    pub(super) fn is_guessing(&self) -> bool {
        self.scopes.iter().any(|scope| scope.is_guess)
    }

    /// The value of a variable that is no cache entry.
    pub(super) fn plain(&self, name: &str) -> Option<&str> {
        self.scopes.iter().rev().find_map(|scope| scope.values.get(name))?.as_deref()
    }

    pub(super) fn peek(&self, name: &str) -> Option<&str> {
        let is_foreign = || {
            let lower = name.to_lowercase();
            lower.match_indices('_').any(|(at, _)| self.foreign_starts.contains(&lower[..at]))
        };
        let cached = || self.cache.get(name).map(String::as_str);
        self.plain(name).or_else(cached).or_else(|| is_foreign().then_some(UNKNOWN))
    }

    /// Like [`Self::peek`], and notes the use.
    pub(super) fn get(&mut self, name: &str) -> Option<String> {
        if !is_known(name) || name.starts_with("ENV{") {
            return Some(UNKNOWN.to_owned());
        }
        if self.cache.contains_key(name) && self.plain(name).is_none() {
            self.used.insert(name.to_owned());
        }
        let value = self.peek(name)?.to_owned();
        self.expanded += value.len();
        Some(value)
    }

    pub(super) fn set(&mut self, name: &str, value: &str) {
        self.assign(name, Some(value.to_owned()));
    }

    pub(super) fn assign(&mut self, name: &str, value: Option<String>) {
        let short = |text: String| if text.len() > MAX_VALUE_BYTES { UNKNOWN.into() } else { text };
        if let Some(scope) = self.scopes.last_mut() {
            scope.values.insert(name.to_owned(), value.map(short));
        }
    }

    /// The variable may keep its value, or get this one.
    fn assign_perhaps(&mut self, name: &str, value: Option<String>) {
        let (old, new) = (self.peek(name).unwrap_or_default(), value.unwrap_or_default());
        let mut seen = HashSet::new();
        let all = [PERHAPS].into_iter().chain(items(old)).chain(items(&new));
        let both = all.filter(|item| seen.insert(*item)).collect::<Vec<_>>().join(";");
        self.expanded += both.len();
        self.assign(name, Some(both));
    }

    pub(super) fn assign_in_parent(&mut self, name: &str, value: Option<String>) {
        let own = self.scopes.iter().rposition(|scope| !scope.is_guess).unwrap_or_default();
        let inner = self.scopes.split_off(own);
        if inner.len() > 1 {
            self.assign_perhaps(name, value)
        } else {
            self.assign(name, value)
        }
        self.scopes.extend(inner);
    }

    pub(super) fn words(&mut self, arguments: &[Argument]) -> Vec<Word> {
        let mut words = Vec::new();
        for Argument { text, quoting } in arguments {
            let text = if *quoting == Quoting::Brackets { text.clone() } else { self.expand(text) };
            self.expanded += text.len();
            if *quoting == Quoting::Bare {
                words.extend(items(&text).map(|item| Word { text: item.into(), is_quoted: false }));
            } else {
                words.push(Word { text, is_quoted: true });
            }
        }
        words
    }

    fn expand(&mut self, text: &str) -> String {
        if !text.contains(['$', '\\']) {
            return text.to_owned();
        }
        // Where in `done` each name starts whose `}` is still to come.
        let (mut done, mut open, mut rest) = (String::new(), Vec::new(), text);
        while let Some(at) = rest.find(['$', '\\', '}']) {
            done += &rest[..at];
            let (sign, after) = rest[at..].split_at(1);
            rest = after;
            if sign == "\\" {
                let mut chars = after.chars();
                done.extend(chars.next().map(|c| if "nrt".contains(c) { ' ' } else { c }));
                rest = chars.as_str();
            } else if sign == "$"
                && let Some(start) = ["{", "CACHE{", "ENV{"].iter().find(|s| after.starts_with(**s))
            {
                open.push(done.len());
                done += if *start == "ENV{" { UNKNOWN } else { "" };
                rest = &after[start.len()..];
            } else if sign == "}"
                && let Some(start) = open.pop()
            {
                let name = done.split_off(start);
                let value = self.parameters.get(&name).cloned().or_else(|| self.get(&name));
                done += &value.unwrap_or_default();
            } else {
                done += sign;
            }
            if done.len() > MAX_VALUE_BYTES {
                return UNKNOWN.to_owned();
            }
        }
        done + rest
    }
}
