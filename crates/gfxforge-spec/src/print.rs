//! Specs as text and as JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Serialize, Serializer};

use crate::version::is_bare_char;
use crate::{Setting, Spec, Value};

impl Setting {
    /// This setting as it is written for the variant `key`.
    pub fn display(&self, key: &str) -> String {
        let repeats = 1 + usize::from(self.propagate);
        let text = match &self.value {
            Value::Bool(on) => return if *on { "+" } else { "~" }.repeat(repeats) + key,
            Value::Set(set) if set.is_empty() => "*".to_owned(),
            Value::Set(_) => {
                let mut words: Vec<&str> = self.value.words().collect();
                // Last, such a word would escape the closing quote.
                words.sort_by_key(|word| !word.ends_with('\\'));
                quote(&words.join(","))
            }
        };
        format!("{key}{}{}{text}", if self.exact { ":" } else { "" }, "=".repeat(repeats))
    }
}

pub(crate) fn quote(value: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || ",/_.-".contains(c);
    // A final backslash would escape the closing quote.
    let must_be_bare = value.ends_with('\\') && value.chars().all(is_bare_char);
    if must_be_bare || (!value.is_empty() && value.chars().all(is_plain)) {
        value.to_owned()
    } else if value.contains('\'') {
        format!("\"{}\"", value.replace('"', "\\\""))
    } else {
        format!("'{value}'")
    }
}

impl Spec {
    /// The node without its dependencies; empty when it says nothing.
    fn node_text(&self) -> String {
        let mut text = self.name.clone().unwrap_or_default();
        if !self.virtuals.is_empty() {
            text = format!("{}={text}", Vec::from_iter(self.virtuals.iter().cloned()).join(","));
        }
        if !self.versions.is_any() {
            text += &format!("@{}", self.versions);
        }
        let (flags, settings): (Vec<_>, Vec<_>) =
            self.variants.iter().partition(|(_, setting)| matches!(setting.value, Value::Bool(_)));
        text.extend(flags.iter().map(|(key, flag)| flag.display(key)));
        text.extend(settings.iter().map(|(key, setting)| format!(" {}", setting.display(key))));
        text.extend(self.hash.iter().map(|hash| format!(" /{hash}")));
        text
    }

    fn write_entries(&self, text: &mut String) {
        for (sigil, entries) in [('%', &self.direct), ('^', &self.below)] {
            for entry in entries {
                let star = if entry.name.is_none() { "*" } else { "" };
                *text += &format!(" {sigil}{star}{}", entry.node_text());
                entry.write_entries(text);
            }
        }
    }
}

impl fmt::Display for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.node_text();
        self.write_entries(&mut text);
        f.pad(if text.is_empty() { "*" } else { text.trim_start() })
    }
}

#[derive(Serialize)]
struct JsonNode<'a> {
    name: Option<&'a str>,
    versions: String,
    variants: &'a BTreeMap<String, Setting>,
    hash: Option<&'a str>,
    deps: Vec<JsonNode<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    direct: Option<bool>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    virtuals: &'a BTreeSet<String>,
}

impl<'a> JsonNode<'a> {
    fn new(spec: &'a Spec, direct: Option<bool>) -> Self {
        let percent = spec.direct.iter().map(|entry| Self::new(entry, Some(true)));
        let caret = spec.below.iter().map(|entry| Self::new(entry, Some(false)));
        Self {
            name: spec.name.as_deref(),
            versions: spec.versions.to_string(),
            variants: &spec.variants,
            hash: spec.hash.as_deref(),
            deps: percent.chain(caret).collect(),
            direct,
            virtuals: &spec.virtuals,
        }
    }
}

impl Serialize for Spec {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        JsonNode::new(self, None).serialize(serializer)
    }
}
