//! Commands and flags as a shell would read them.

use std::process::Command;

pub(crate) fn command_line(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    quoted(words.map(|word| word.to_string_lossy()))
}

/// Joins words so that a shell, or CMake's flag variables, would split them back.
pub(crate) fn quoted(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let quote = |word: &str| {
        let is_plain = |c: char| c.is_alphanumeric() || "_-+=,.:/@%".contains(c);
        match shlex::try_quote(word) {
            Ok(quoted) if word.is_empty() || !word.chars().all(is_plain) => quoted.into_owned(),
            _ => word.to_owned(),
        }
    };
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}
