//! One description of a build's inputs, which gives both its hash and the reason for a rebuild.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::digest_bytes;

const HASH_DIGITS: usize = 32;

/// Everything that can change a package's files, as labelled values.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Key(BTreeMap<String, String>);

/// One input in which two keys differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    /// The input's label, such as `variant tensile` or `source src/gemm.cpp`.
    pub input: String,
    /// Its value before; none if it is new.
    pub old: Option<String>,
    /// Its value now; none if it is gone.
    pub new: Option<String>,
}

impl Key {
    /// Adds an input.
    pub fn set(&mut self, label: impl Into<String>, value: impl Into<String>) {
        self.0.insert(label.into(), value.into());
    }

    /// The inputs, sorted by label.
    pub fn inputs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(label, value)| (label.as_str(), value.as_str()))
    }

    /// The hash that names the prefix.
    pub fn hash(&self) -> String {
        let mut text = String::new();
        for part in self.inputs().flat_map(|(label, value)| [label, value]) {
            // With its length first, no text can pass for a boundary.
            text += &part.len().to_string();
            text += ":";
            text += part;
        }
        digest_bytes(text)[..HASH_DIGITS].to_owned()
    }

    /// What is different here from `old`.
    pub fn changes_since(&self, old: &Self) -> Vec<Change> {
        let labels: BTreeSet<&String> = self.0.keys().chain(old.0.keys()).collect();
        let change = |label: &String| Change {
            input: label.clone(),
            old: old.0.get(label).cloned(),
            new: self.0.get(label).cloned(),
        };
        labels.into_iter().map(change).filter(|change| change.old != change.new).collect()
    }
}

/// One build of one package. It prints as `name-hash`, the name of its prefix.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct PackageId {
    name: String,
    hash: String,
}

impl PackageId {
    /// The build of `name` from these inputs.
    pub fn new(name: &str, key: &Key) -> Self {
        Self { name: name.to_owned(), hash: key.hash() }
    }

    /// The package's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The hash of its key.
    pub fn hash(&self) -> &str {
        &self.hash
    }
}

impl fmt::Display for PackageId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{}", self.name, self.hash)
    }
}

impl From<PackageId> for String {
    fn from(id: PackageId) -> Self {
        id.to_string()
    }
}

/// IDs come from shared caches and become paths, so nothing but a plain name is accepted.
impl TryFrom<String> for PackageId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_name = |name: &str| {
            !name.is_empty()
                && name.bytes().all(|c| c.is_ascii_alphanumeric() || b"_-".contains(&c))
        };
        let is_hash =
            |hash: &str| hash.len() == HASH_DIGITS && hash.bytes().all(|c| c.is_ascii_hexdigit());
        match text.rsplit_once('-') {
            Some((name, hash)) if is_name(name) && is_hash(hash) => {
                Ok(Self { name: name.to_owned(), hash: hash.to_owned() })
            }
            _ => Err(format!("{text:?} is not a package name and hash")),
        }
    }
}
