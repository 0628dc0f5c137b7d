//! One version, in Spack's order.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

/// Branch names, which sort after every number, lowest first.
const BRANCHES: [&str; 6] = ["stable", "trunk", "head", "master", "main", "develop"];

/// A single version. It prints as it was typed, and compares by its runs of digits and letters.
#[derive(Clone, Debug)]
pub struct Version {
    text: String,
    pub(crate) rank: Rank,
}

/// Text that is not a version.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a version: use letters and digits, with `.`, `-` or `_` between them")]
pub struct InvalidVersion(String);

/// A position in the order of versions.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank {
    release: Vec<Run>,
    stage: Stage,
    stage_number: Option<Number>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Run {
    Word(String),
    Number(Number),
    Branch(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Alpha,
    Beta,
    Candidate,
    Final,
}

/// A number of any size: without leading zeros, length and then text give the numeric order.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Number {
    length: usize,
    digits: String,
}

impl Number {
    fn new(digits: &str) -> Self {
        let digits = digits.trim_start_matches('0');
        Self { length: digits.len(), digits: digits.to_owned() }
    }

    fn next(&self) -> Self {
        let mut digits = self.digits.trim_end_matches('9').to_owned();
        let carried = self.length - digits.len();
        let last = digits.pop().unwrap_or('0');
        digits.push(char::from(last as u8 + 1));
        Self::new(&(digits + &"0".repeat(carried)))
    }
}

impl Run {
    fn new(text: &str) -> Self {
        if text.starts_with(|c: char| c.is_ascii_digit()) {
            return Self::Number(Number::new(text));
        }
        let branch = BRANCHES.iter().position(|branch| *branch == text);
        branch.map_or_else(|| Self::Word(text.to_owned()), Self::Branch)
    }

    fn stage(&self) -> Option<Stage> {
        let Self::Word(word) = self else { return None };
        match word.as_str() {
            "alpha" => Some(Stage::Alpha),
            "beta" => Some(Stage::Beta),
            "rc" => Some(Stage::Candidate),
            _ => None,
        }
    }

    fn step(&mut self) {
        match self {
            Self::Number(number) => *number = number.next(),
            Self::Branch(index) => *index += 1,
            Self::Word(word) => match word.pop() {
                Some('Z') => word.push('a'),
                Some('z') | None => word.push_str("zA"),
                Some(letter) => word.push(char::from(letter as u8 + 1)),
            },
        }
    }
}

impl Rank {
    fn new(text: &str) -> Self {
        let mut release = Vec::new();
        for mut rest in text.split(['.', '-', '_']) {
            while let Some(first) = rest.chars().next() {
                let end = rest.find(|c: char| c.is_ascii_digit() != first.is_ascii_digit());
                let (run, tail) = rest.split_at(end.unwrap_or(rest.len()));
                release.push(Run::new(run));
                rest = tail;
            }
        }
        let prerelease = match release.as_slice() {
            [_, .., word, Run::Number(number)] => word.stage().map(|s| (s, Some(number.clone()))),
            [_, .., word] => word.stage().map(|stage| (stage, None)),
            _ => None,
        };
        let Some((stage, stage_number)) = prerelease else {
            return Self { release, stage: Stage::Final, stage_number: None };
        };
        release.truncate(release.len() - 1 - usize::from(stage_number.is_some()));
        Self { release, stage, stage_number }
    }

    /// Below every version.
    pub(crate) fn lowest() -> Self {
        Self { release: Vec::new(), stage: Stage::Alpha, stage_number: None }
    }

    /// Above every version.
    pub(crate) fn highest() -> Self {
        let release = vec![Run::Branch(BRANCHES.len())];
        Self { release, stage: Stage::Final, stage_number: None }
    }

    /// Where a range that ends at this version stops: its last run, stepped by one.
    pub(crate) fn stepped(&self) -> Self {
        let mut next = self.clone();
        if self.stage != Stage::Final {
            let number = self.stage_number.as_ref();
            next.stage_number = Some(number.map_or_else(Number::default, Number::next));
        } else if let Some(last) = next.release.last_mut() {
            last.step();
        }
        next
    }
}

impl Version {
    /// Whether this is neither a branch such as `develop` nor an alpha, beta or release candidate.
    pub fn is_release(&self) -> bool {
        let is_branch = self.rank.release.iter().any(|run| matches!(run, Run::Branch(_)));
        self.rank.stage == Stage::Final && !is_branch
    }
}

pub(crate) fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The characters of versions and of variant names.
pub(crate) fn is_key_char(c: char) -> bool {
    is_word_char(c) || c == '-' || c == '.'
}

pub(crate) fn is_bare_char(c: char) -> bool {
    is_key_char(c) || "+*,:=%^~/\\".contains(c)
}

impl FromStr for Version {
    type Err = InvalidVersion;

    fn from_str(text: &str) -> Result<Self, InvalidVersion> {
        let valid = text.starts_with(is_word_char)
            && text.ends_with(is_word_char)
            && text.chars().all(is_key_char)
            && text.contains(|c: char| c.is_ascii_alphanumeric());
        if !valid {
            return Err(InvalidVersion(text.to_owned()));
        }
        Ok(Self { text: text.to_owned(), rank: Rank::new(text) })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.rank == other.rank
    }
}

impl Eq for Version {}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        self.rank.cmp(&other.rank)
    }
}
