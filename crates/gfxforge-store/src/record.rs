//! What a prefix says about itself.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::contents::{Item, RECORD};
use crate::discovered::PYTHON_CACHE;
use crate::files::{read_json, write_json};
use crate::{Change, Discovered, Key, PackageId, Result, digest_bytes};

/// The description kept inside each prefix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// Which build this is.
    pub id: PackageId,
    /// Its concrete spec, without dependencies.
    pub spec: String,
    /// The builds that it was made with.
    pub dependencies: Vec<PackageId>,
    /// Those that it links to or runs, at any depth.
    pub linked: Vec<PackageId>,
    /// What its hash was made from.
    pub key: Key,
    /// What its build, and those of its dependencies, read outside the store; `None` if unknown.
    #[serde(default)]
    pub discovered: Option<Discovered>,
    /// The edition of each prefix that its build could see.
    #[serde(default)]
    pub built_against: BTreeMap<PackageId, String>,
    /// A digest of its files as they were built, which tells it from other builds with its key.
    #[serde(default)]
    pub(crate) edition: String,
    /// Which of its inputs had changed, if it replaced a build with the same key.
    #[serde(default)]
    pub rebuilt_for: Vec<Change>,
    /// The names of the facts about tools that its key was worked out from.
    #[serde(default)]
    pub facts: Vec<String>,
    /// When it was built, in seconds since 1970.
    pub built: u64,
    /// The rest of that time, as several builds can start within a second.
    #[serde(default)]
    built_nanoseconds: u32,
    /// Files that hold the store's absolute path, and must be rewritten when the prefix moves.
    pub unmovable: Vec<String>,
    /// That path.
    #[serde(default)]
    pub(crate) store: Option<String>,
    /// The defines of its recipe that the build system never read.
    #[serde(default)]
    pub unused_defines: Vec<String>,
    /// Where it came from. Release 0.1 kept none of this.
    #[serde(default)]
    pub provenance: Provenance,
    /// The size of each installed file.
    files: BTreeMap<String, u64>,
    /// What stands for the content of each. Release 0.1 kept only the sizes.
    #[serde(default)]
    contents: BTreeMap<String, String>,
    /// The folders that were installed with nothing in them.
    #[serde(default)]
    pub(crate) empty_folders: Vec<String>,
}

/// What is known of a build's origin, but does not change its files and so is not in its key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    /// Its recipe's description.
    pub description: Option<String>,
    /// Its licence, as the recipe words it.
    pub license: Option<String>,
    /// `homepage`, and each download by its label in the key. `***` ends one that was cut short.
    pub addresses: BTreeMap<String, String>,
    /// The spec of each package that it was built with or links to. An external has no record.
    pub specs: BTreeMap<PackageId, String>,
}

/// What listing and matching builds needs of a record.
#[derive(Clone, Debug)]
pub struct Summary {
    /// Which build this is.
    pub id: PackageId,
    /// Its concrete spec, without dependencies.
    pub spec: String,
    /// The builds that it was made with.
    pub dependencies: Vec<PackageId>,
    /// Those that it links to or runs, at any depth.
    pub linked: Vec<PackageId>,
    /// When it was built, in seconds since 1970 and nanoseconds.
    pub built: (u64, u32),
}

impl From<Record> for Summary {
    fn from(record: Record) -> Self {
        let built = record.built_at();
        let Record { id, spec, dependencies, linked, .. } = record;
        Self { id, spec, dependencies, linked, built }
    }
}

impl Record {
    /// The record of a build that is about to be installed.
    pub fn new(name: &str, spec: String, key: Key, dependencies: Vec<PackageId>) -> Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        Self {
            id: PackageId::new(name, &key),
            spec,
            dependencies,
            linked: Vec::new(),
            key,
            built: now.as_secs(),
            built_nanoseconds: now.subsec_nanos(),
            unmovable: Vec::new(),
            unused_defines: Vec::new(),
            provenance: Provenance::default(),
            discovered: None,
            built_against: BTreeMap::new(),
            edition: String::new(),
            empty_folders: Vec::new(),
            rebuilt_for: Vec::new(),
            facts: Vec::new(),
            store: None,
            contents: BTreeMap::new(),
            files: BTreeMap::new(),
        }
    }

    /// Orders builds by when they were made.
    pub fn built_at(&self) -> (u64, u32) {
        (self.built, self.built_nanoseconds)
    }

    /// The record in a prefix, whatever has become of its other files.
    pub fn read(prefix: &Path) -> Result<Option<Self>> {
        read_json(&prefix.join(RECORD))
    }

    pub(crate) fn write(&self, prefix: &Path) -> Result<()> {
        write_json(&prefix.join(RECORD), self)
    }

    pub(crate) fn note_file(&mut self, item: &Item, state: String) {
        self.files.insert(item.name.clone(), item.metadata.len());
        self.contents.insert(item.name.clone(), state);
    }

    /// Fixes its edition, once all files are noted.
    pub(crate) fn seal(&mut self) {
        let files = serde_json::to_vec(&(&self.contents, &self.empty_folders));
        self.edition = digest_bytes(files.expect("the keys are text"));
    }

    /// Whether a file is one that merely using the prefix leaves in it.
    pub(crate) fn is_litter(&self, name: &str) -> bool {
        name.split('/').any(|part| part == PYTHON_CACHE) && !self.files.contains_key(name)
    }

    /// How `items` differ from the installed files by name or size, which takes no reading.
    pub(crate) fn plain_difference(&self, items: &[Item]) -> Option<String> {
        let size_of = |name: &String| {
            let at = items.binary_search_by(|item| item.name.cmp(name)).ok()?;
            Some(items[at].metadata.len())
        };
        if let Some((name, _)) =
            self.files.iter().find(|(name, size)| size_of(name) != Some(**size))
        {
            return Some(format!("{name} was changed or removed"));
        }
        let is_added =
            |item: &&Item| !self.contents.is_empty() && !self.files.contains_key(&item.name);
        items.iter().find(is_added).map(|item| format!("{} was added", item.name))
    }

    /// How `items` differ from the installed files by content.
    pub(crate) fn content_difference(&self, items: &[Item]) -> Option<String> {
        let differs = |item: &&Item| {
            self.contents.get(&item.name).is_some_and(|old| item.state().ok().as_ref() != Some(old))
        };
        items.par_iter().find_first(differs).map(|item| format!("{} was changed", item.name))
    }
}
