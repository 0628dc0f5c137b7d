//! The conditions of `if()`. `None` is the answer where only a real run could tell.

use std::cmp::Ordering;

use super::files::Files;
use super::variables::{Variables, Word, is_known, items};

const MAX_NESTING: usize = 32;

/// What CMake takes a value for, if it is one of its constants.
pub(super) fn constant(text: &str) -> Option<bool> {
    let is_among = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_among(&["ON", "YES", "TRUE", "Y"]) {
        return Some(true);
    }
    if is_among(&["OFF", "NO", "FALSE", "N", "IGNORE", "NOTFOUND", ""])
        || text.ends_with("-NOTFOUND")
    {
        return Some(false);
    }
    text.parse::<i64>().ok().map(|number| number != 0)
}

pub(super) struct Condition<'a> {
    pub words: &'a [Word],
    pub variables: &'a mut Variables,
    pub files: &'a Files,
}

impl<'a> Condition<'a> {
    pub(super) fn holds(mut self) -> Option<bool> {
        let answer = self.chain(0);
        answer.filter(|_| self.words.is_empty())
    }

    fn next(&mut self) -> Option<&'a Word> {
        self.words.split_off_first()
    }

    fn take(&mut self, keywords: &[&str]) -> Option<&'a str> {
        let word = self.words.first().filter(|w| !w.is_quoted && keywords.contains(&&*w.text))?;
        self.next();
        Some(&word.text)
    }

    /// `AND` and `OR` bind alike.
    fn chain(&mut self, depth: usize) -> Option<bool> {
        let mut left = self.term(depth);
        while let Some(operator) = self.take(&["AND", "OR"]) {
            let decisive = Some(operator == "OR");
            // What follows a false `AND` is not used until the left side changes.
            let is_idle = operator == "AND" && left == decisive;
            let used = is_idle.then(|| std::mem::take(&mut self.variables.used));
            let right = self.term(depth);
            if let Some(used) = used {
                self.variables.used = used;
            }
            left = if left == decisive || right == decisive { decisive } else { left.and(right) };
        }
        left
    }

    fn term(&mut self, depth: usize) -> Option<bool> {
        if depth > MAX_NESTING {
            return None;
        }
        let tests = ["DEFINED", "EXISTS", "IS_DIRECTORY", "IS_ABSOLUTE"];
        if self.take(&["NOT"]).is_some() {
            self.term(depth + 1).map(|holds| !holds)
        } else if self.take(&["("]).is_some() {
            let inner = self.chain(depth + 1);
            self.take(&[")"]).and(inner)
        } else if self.take(&["TARGET", "COMMAND", "POLICY", "TEST"]).is_some() {
            self.next();
            None
        } else if let Some(test) = self.take(&tests) {
            let subject = self.next().map(|word| &*word.text).filter(|text| is_known(text))?;
            match test {
                "DEFINED" => (self.variables.get(subject))
                    .map_or(Some(false), |value| is_known(&value).then_some(true)),
                "IS_ABSOLUTE" => Some(subject.starts_with('/')),
                _ => self.files.on_disk(subject).map(|path| path.exists()),
            }
        } else {
            let Some(left) = self.next() else { return Some(false) };
            match self.words.first().map(|word| &*word.text) {
                None | Some("AND" | "OR" | ")") => self.truth(left),
                Some(operator) => {
                    self.next();
                    let right = self.next()?;
                    self.compare(left, operator, right)
                }
            }
        }
    }

    fn truth(&mut self, word: &Word) -> Option<bool> {
        constant(&word.text).or_else(|| {
            let is_name = !word.is_quoted || !is_known(&word.text);
            let value = is_name.then(|| self.variables.get(&word.text)).flatten();
            let value = value.unwrap_or_default();
            is_known(&value).then(|| constant(&value).unwrap_or(true))
        })
    }

    fn value(&mut self, word: &Word) -> Option<String> {
        let named = (!word.is_quoted).then(|| self.variables.get(&word.text)).flatten();
        Some(named.unwrap_or_else(|| word.text.clone())).filter(|text| is_known(text))
    }

    fn compare(&mut self, left: &Word, operator: &str, right: &Word) -> Option<bool> {
        let left = self.value(left)?;
        if operator == "MATCHES" {
            return matches(&left, &right.text);
        }
        if operator == "IN_LIST" {
            let list = self.variables.get(&right.text).unwrap_or_default();
            return is_known(&list).then(|| items(&list).any(|item| item == left));
        }
        let right = self.value(right)?;
        let numbers = |text: &str| {
            let mut parts: Vec<i64> = text.split('.').map_while(|part| part.parse().ok()).collect();
            let is_number = !parts.is_empty();
            parts.resize(4, 0);
            is_number.then_some(parts)
        };
        let (order, relation): (Ordering, _) = match operator.strip_prefix("STR") {
            Some(relation) => (left.cmp(&right), relation),
            None => {
                (numbers(&left)?.cmp(&numbers(&right)?), operator.trim_start_matches("VERSION_"))
            }
        };
        match relation {
            "EQUAL" => Some(order.is_eq()),
            "LESS" => Some(order.is_lt()),
            "LESS_EQUAL" => Some(order.is_le()),
            "GREATER" => Some(order.is_gt()),
            "GREATER_EQUAL" => Some(order.is_ge()),
            _ => None,
        }
    }
}

/// Decides the patterns that are only plain words, such as `^(hip|cuda)$` and `.*hipcc`.
fn matches(text: &str, pattern: &str) -> Option<bool> {
    let is_whole = pattern.starts_with("^(") && pattern.ends_with(")$");
    let choices = if is_whole { &pattern[2..pattern.len() - 2] } else { pattern };
    choices.split('|').try_fold(false, |found, choice| {
        let word = choice.trim_start_matches('^').trim_end_matches('$');
        let starts = (is_whole || choice.starts_with('^')) && !word.starts_with(".*");
        let ends = (is_whole || choice.ends_with('$')) && !word.ends_with(".*");
        let word = word.trim_start_matches(".*").trim_end_matches(".*");
        let is_plain = word.chars().all(|c| c.is_alphanumeric() || "_-/ ".contains(c));
        let holds = match (starts, ends) {
            (true, true) => text == word,
            (true, false) => text.starts_with(word),
            (false, true) => text.ends_with(word),
            (false, false) => text.contains(word),
        };
        is_plain.then_some(found || holds)
    })
}
