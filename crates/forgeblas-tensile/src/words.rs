//! Lines of `key=value` words, the form of logic files, journals and candidate lists.

use std::collections::BTreeMap;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail, ensure};

/// The words of one line. Each is taken once, so that what is left over can be reported.
pub(crate) struct Words<'a>(BTreeMap<&'a str, &'a str>);

impl<'a> Words<'a> {
    pub(crate) fn parse(line: &'a str) -> Result<Self> {
        let mut words = BTreeMap::new();
        for word in line.split_whitespace() {
            let Some((key, value)) = word.split_once('=') else {
                bail!("`{word}` is not of the form key=value");
            };
            ensure!(words.insert(key, value).is_none(), "`{key}` is given twice");
        }
        Ok(Self(words))
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    pub(crate) fn optional<T: FromStr<Err: ToString>>(&mut self, key: &str) -> Result<Option<T>> {
        let parse = |value: &str| {
            value.parse().map_err(|error: T::Err| anyhow!("{key}={value}: {}", error.to_string()))
        };
        self.0.remove(key).map(parse).transpose()
    }

    pub(crate) fn required<T: FromStr<Err: ToString>>(&mut self, key: &str) -> Result<T> {
        self.optional(key)?.with_context(|| format!("`{key}` is missing"))
    }

    pub(crate) fn finish(self) -> Result<()> {
        match self.0.keys().next() {
            Some(key) => bail!("`{key}` is not a known key here"),
            None => Ok(()),
        }
    }
}

/// Hands `visit` each line of a file's text that is neither blank nor a comment, and places its
/// errors.
pub(crate) fn for_each_line(
    path: &Path,
    text: &[u8],
    mut visit: impl FnMut(&str) -> Result<()>,
) -> Result<()> {
    // Only a comment has reason to hold other than ASCII.
    let text = String::from_utf8_lossy(text);
    for (index, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
        let line = line.trim();
        if !line.is_empty() && !line.starts_with('#') {
            visit(line).with_context(|| format!("{}:{}", path.display(), index + 1))?;
        }
    }
    Ok(())
}

/// Parses one of a few names, in either letter case.
pub(crate) fn one_of<T: Copy + ToString>(text: &str, all: &[T]) -> Result<T> {
    all.iter().copied().find(|value| value.to_string().eq_ignore_ascii_case(text)).with_context(
        || {
            let names: Vec<_> = all.iter().map(T::to_string).collect();
            format!("`{text}` is not one of {}", names.join(", "))
        },
    )
}
