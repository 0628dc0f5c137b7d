//! A job's command line, and how its words are written for a shell.

use std::path::Path;

use anyhow::{Context, Result};

/// How a job calls gfxforge.
#[derive(Debug, Clone, Default)]
pub struct Invocation {
    /// The options of every command, such as `--recipes DIR`, and `--file FILE`.
    pub common: Vec<String>,
    /// More options for `matrix`, such as `--test`.
    pub matrix: Vec<String>,
}

/// `--NAME=PATH`, for a script.
pub fn path_option(name: &str, path: &Path) -> Result<String> {
    let text =
        path.to_str().with_context(|| format!("{path:?} is not UTF-8, so a job cannot name it"))?;
    Ok(format!("--{name}={text}"))
}

/// The same, for a job that starts in its own copy of the current folder.
pub fn portable_option(name: &str, path: &Path) -> Result<String> {
    let here = std::env::current_dir().context("cannot tell the current folder")?;
    match path.strip_prefix(&here) {
        Ok(inside) => path_option(name, &Path::new(".").join(inside)),
        Err(_) => path_option(name, path),
    }
}

/// One word for a POSIX shell, in which GitHub finds no `${{ expression }}` either.
pub(crate) fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./=:,+@".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''").replace("${{", "$''{{"))
}

/// The words for a shell, each after a space.
pub(crate) fn arguments(words: &[String]) -> String {
    words.iter().map(|word| format!(" {}", quote(word))).collect()
}

/// A command that keeps `folder` out of the key of a recipe whose source is the whole checkout.
pub(crate) fn tag_as_output(folder: &str) -> String {
    format!("echo 'Signature: 8a477f597d28d172789f06886806bc55' > {folder}/CACHEDIR.TAG")
}
