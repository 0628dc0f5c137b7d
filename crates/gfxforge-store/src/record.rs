//! What a prefix says about itself.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::files::{files_under, read_json, write_json};
use crate::{At, Key, PackageId, Result};

/// The folder of a prefix that holds gfxforge's files rather than the package's.
pub const PRIVATE_FOLDER: &str = ".gfxforge";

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
    /// When it was built, in seconds since 1970.
    pub built: u64,
    /// The rest of that time, as several builds can start within a second.
    #[serde(default)]
    built_nanoseconds: u32,
    /// Files that hold the store's absolute path, and so may break when the prefix moves.
    pub unmovable: Vec<String>,
    /// The defines of its recipe that the build system never read.
    #[serde(default)]
    pub unused_defines: Vec<String>,
    /// The size of each installed file.
    files: BTreeMap<String, u64>,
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
            files: BTreeMap::new(),
        }
    }

    /// Orders builds by when they were made.
    pub fn built_at(&self) -> impl Ord + use<> {
        (self.built, self.built_nanoseconds)
    }

    fn path(prefix: &Path) -> PathBuf {
        prefix.join(PRIVATE_FOLDER).join("record.json")
    }

    pub(crate) fn read(prefix: &Path) -> Result<Option<Self>> {
        read_json(&Self::path(prefix))
    }

    /// Lists the staged files in the record, and writes it among them.
    pub(crate) fn seal(&mut self, staged: &Path) -> Result<()> {
        for file in files_under(staged)? {
            let path = staged.join(&file);
            let metadata = fs::symlink_metadata(&path).at("read", &path)?;
            if metadata.is_file() {
                // Some file systems report a full disk only now.
                File::open(&path).and_then(|file| file.sync_data()).at("write", &path)?;
            }
            self.files.extend(file.to_str().map(|name| (name.to_owned(), metadata.len())));
        }
        write_json(&Self::path(staged), self)
    }

    /// The first installed file that is gone, or has another size.
    pub(crate) fn altered_file(&self, prefix: &Path) -> Option<&str> {
        let size_of = |name: &str| fs::symlink_metadata(prefix.join(name)).ok().map(|m| m.len());
        let altered = self.files.iter().find(|(name, size)| size_of(name) != Some(**size));
        altered.map(|(name, _)| name.as_str())
    }
}
