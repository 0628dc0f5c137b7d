//! Keeps the values of a build's variables out of keys, logs and messages.

use std::cmp::Reverse;
use std::path::Path;

use gfxforge_recipe::{hide_credentials, is_secret_name};
use gfxforge_store::{Store, digest_bytes};

use crate::Result;

/// A shorter value, such as `1` or `ON`, turns up all over a log by chance.
const SHORTEST_HIDDEN: usize = 6;
/// These are no secrets, so machines that share no salt can still share builds that have them.
const SWITCHES: [&str; 11] =
    ["", "0", "1", "amd", "false", "no", "nvidia", "off", "on", "true", "yes"];

/// What stands for a variable's value in a key, which is stored and shared.
pub(crate) fn disguised(value: &str, store: &Store) -> Result<String> {
    let is_open = is_search_path(value) || SWITCHES.contains(&&*value.to_ascii_lowercase());
    Ok(if is_open { digest_bytes(value) } else { store.salted(value)? })
}

fn is_search_path(value: &str) -> bool {
    value.split(':').all(|part| part.starts_with('/'))
        && value.split(':').any(|part| Path::new(part).exists())
}

/// Values to hide, each with what is shown in its place.
#[derive(Clone, Debug, Default)]
pub(crate) struct Secrets(Vec<(String, String)>);

impl Secrets {
    pub(crate) fn add(&mut self, name: &str, value: &str) {
        let shortest = if is_secret_name(name) { 3 } else { SHORTEST_HIDDEN };
        // Output is hidden line by line, and CMake folds its messages at spaces.
        let words = value.split_whitespace().filter(|_| is_secret_name(name));
        for part in value.lines().map(str::trim).chain(words) {
            if part.len() >= shortest && !is_search_path(part) {
                self.0.push((part.to_owned(), format!("${{{name}}}")));
            }
        }
        self.0.sort_by_key(|(value, _)| Reverse(value.len()));
    }

    pub(crate) fn hide(&self, text: &str) -> String {
        let text =
            self.0.iter().fold(text.to_owned(), |text, (value, name)| text.replace(value, name));
        hide_credentials(&text).into_owned()
    }
}
