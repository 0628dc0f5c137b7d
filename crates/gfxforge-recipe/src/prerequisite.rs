//! Parts of a machine that a build needs, and that no recipe builds.

use std::path::PathBuf;

use crate::Result;
use crate::reader::{Item, read_name};

/// A `[[prerequisite]]`: headers and libraries that are looked for before anything is built.
#[derive(Clone, Debug)]
pub struct Prerequisite {
    /// What it is called.
    pub name: String,
    /// Paths under an install's `include`.
    pub headers: Vec<PathBuf>,
    /// Libraries, named as for the linker's `-l`.
    pub libraries: Vec<String>,
    /// Further installs to look in. A relative one lies inside the toolchain's.
    pub folders: Vec<PathBuf>,
    /// How to get it.
    pub message: Option<String>,
}

impl Prerequisite {
    pub(crate) fn read(item: Item<'_>) -> Result<Self> {
        let table = item.table(&["name", "headers", "libraries", "folders", "message", "when"])?;
        let prerequisite = Self {
            name: read_name(table.require("name")?)?,
            headers: table.list("headers", Item::inner_path)?,
            libraries: table.list("libraries", Item::string)?,
            folders: table.list("folders", |folder| Ok(folder.text()?.into()))?,
            message: table.optional("message", Item::string)?,
        };
        if prerequisite.headers.is_empty() && prerequisite.libraries.is_empty() {
            return Err(item.error("a prerequisite needs `headers` or `libraries` to look for"));
        }
        Ok(prerequisite)
    }

    /// The variable in which a user names its install, and a build learns of it.
    pub fn variable(&self) -> String {
        format!("{}_ROOT", self.name.to_uppercase().replace('-', "_"))
    }
}
