//! Keeps the values of a build's variables out of keys, logs and messages.

use std::cmp::Reverse;
use std::path::Path;

use gfxforge_recipe::{Recipe, Resolved, Template, hide_credentials, is_secret_name};
use gfxforge_store::{Store, digest_bytes};

use crate::Result;
use crate::drivers::inherited;

/// A shorter value turns up all over a log by chance.
const SHORTEST_HIDDEN: usize = 3;
/// A shorter one turns up inside other words.
const SHORTEST_IN_WORDS: usize = 6;
/// These are no secrets, so machines that share no salt can still share builds that have them.
const SWITCHES: [&str; 11] =
    ["", "0", "1", "amd", "false", "no", "nvidia", "off", "on", "true", "yes"];

/// What stands for a variable's value in a key, which is stored and shared.
pub(crate) fn disguised(value: &str, store: &Store) -> Result<String> {
    Ok(if is_open(value) { digest_bytes(value) } else { store.salted(value)? })
}

/// Whether a digest of the recipe could give a value away. Any word may be a password, whatever
/// its variable is called, unlike flags and what is made from a placeholder.
pub(crate) fn may_hold_secret(recipe: &Recipe) -> bool {
    let is_secret = |(name, template): (&String, &Template)| {
        !name.ends_with("FLAGS") && template.expand(|_| Err(())).is_ok_and(|text| !is_open(&text))
    };
    recipe.holds_secret() || recipe.variables().any(is_secret)
}

pub(crate) fn is_open(value: &str) -> bool {
    is_search_path(value) || SWITCHES.contains(&&*value.to_ascii_lowercase())
}

fn is_search_path(value: &str) -> bool {
    value.split(':').all(|part| part.starts_with('/'))
        && value.split(':').any(|part| Path::new(part).exists())
}

/// Values to hide, each with the name of its variable.
#[derive(Clone, Default)]
pub(crate) struct Secrets(Vec<(String, String)>);

impl std::fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Secrets")
    }
}

impl Secrets {
    /// Those of a build of `recipe` that is also given `variables`.
    pub(crate) fn of<'a>(
        recipe: &Resolved,
        variables: impl Iterator<Item = (&'a String, &'a String)>,
    ) -> Self {
        let mut secrets = Self::default();
        variables.for_each(|(name, value)| secrets.add(name, value));
        for (name, template) in &recipe.settings.env {
            // What a placeholder gives is no secret.
            let Ok(text) = template.expand(|_| Ok::<_, std::convert::Infallible>("\n".to_owned()));
            secrets.add(name, &text);
        }
        for (name, value) in inherited().iter().filter(|(name, _)| is_secret_name(name)) {
            secrets.add(name, &value.to_string_lossy());
        }
        secrets
    }

    pub(crate) fn add(&mut self, name: &str, value: &str) {
        // Output is hidden line by line, and CMake folds its messages at spaces.
        let words = value.split_whitespace().filter(|_| is_secret_name(name));
        for part in value.lines().map(str::trim).chain(words) {
            if part.len() >= SHORTEST_HIDDEN && !is_open(part) {
                self.0.push((part.to_owned(), name.to_owned()));
            }
        }
        self.0.sort_by_key(|(value, _)| Reverse(value.len()));
    }

    /// Each value with its variable's name, longest first.
    pub(crate) fn values(&self) -> &[(String, String)] {
        &self.0
    }

    pub(crate) fn hide(&self, text: &str) -> String {
        let hide = |text: String, (value, name): &(String, String)| {
            if !text.contains(value) {
                text
            } else if value.len() >= SHORTEST_IN_WORDS || is_secret_name(name) {
                text.replace(value, &format!("${{{name}}}"))
            } else {
                replace_word(&text, value, &format!("${{{name}}}"))
            }
        };
        hide_credentials(&self.0.iter().fold(text.to_owned(), hide)).into_owned()
    }
}

fn replace_word(text: &str, word: &str, with: &str) -> String {
    let (mut shown, mut done) = (String::new(), 0);
    for (start, _) in text.match_indices(word) {
        let (before, after) = (&text[..start], &text[start + word.len()..]);
        if !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric) {
            shown.extend([&text[done..start], with]);
            done = start + word.len();
        }
    }
    shown + &text[done..]
}
