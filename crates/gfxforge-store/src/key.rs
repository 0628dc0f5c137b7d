//! One description of a build's inputs, which gives both its hash and the reason for a rebuild.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};
use sha2::{Digest, Sha256};

const HASH_DIGITS: usize = 32;

/// Values by their labels.
pub type Inputs = BTreeMap<String, String>;

/// Everything that is known to change a package's files before it is built.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Inputs")]
pub struct Key {
    own: Inputs,
    /// Long lists, such as the files of a source, which the keys of many cells have in common.
    shared: Vec<Arc<Inputs>>,
}

/// One input in which two keys differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
        self.own.insert(label.into(), value.into());
    }

    /// Adds inputs without copying them. No other input may have one of their labels.
    pub fn share(&mut self, inputs: Arc<Inputs>) {
        self.shared.push(inputs);
    }

    /// The inputs, sorted by label.
    pub fn inputs(&self) -> impl Iterator<Item = (&str, &str)> {
        let all = self.shared.iter().flat_map(|inputs| inputs.iter()).chain(&self.own);
        let mut all: Vec<_> = all.map(|(label, value)| (label.as_str(), value.as_str())).collect();
        all.sort();
        all.into_iter()
    }

    /// The hash that names the prefix.
    pub fn hash(&self) -> String {
        let mut hasher = Sha256::new();
        for part in self.inputs().flat_map(|(label, value)| [label, value]) {
            // With its length first, no text can pass for a boundary.
            hasher.update(format!("{}:", part.len()));
            hasher.update(part);
        }
        hex::encode(hasher.finalize())[..HASH_DIGITS].to_owned()
    }

    /// What is different here from `old`.
    pub fn changes_since(&self, old: &Self) -> Vec<Change> {
        let [old, new] = [old, self].map(|key| key.inputs().collect::<BTreeMap<_, _>>());
        let labels: BTreeSet<&str> = new.keys().chain(old.keys()).copied().collect();
        let change = |label: &str| Change {
            input: label.to_owned(),
            old: old.get(label).map(ToString::to_string),
            new: new.get(label).map(ToString::to_string),
        };
        labels.into_iter().filter(|label| old.get(label) != new.get(label)).map(change).collect()
    }
}

impl From<Inputs> for Key {
    fn from(own: Inputs) -> Self {
        Self { own, shared: Vec::new() }
    }
}

impl Serialize for Key {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.inputs())
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.inputs().eq(other.inputs())
    }
}

impl Eq for Key {}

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
