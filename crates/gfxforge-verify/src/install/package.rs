//! Where one promise's files really are.

use std::path::{Path, PathBuf};

use super::discover::{Discovery, Entry};
use super::layout::Layout;
use crate::globs::Globs;
use crate::{Origin, Promise};

pub(crate) struct Package {
    /// The real paths of its folders and files.
    parts: Vec<PathBuf>,
    /// An external's prefix, of which `parts` may be only what is named after it.
    prefix: Option<PathBuf>,
}

impl Package {
    /// A folder that lies in no package belongs to the one that links to it.
    pub(super) fn all(
        promises: &[Promise],
        layout: &Layout,
        linked_folders: Vec<(PathBuf, PathBuf)>,
    ) -> Vec<Self> {
        let mut all: Vec<_> =
            promises.iter().map(|promise| Self::locate(promise, layout)).collect();
        for (link, folder) in linked_folders {
            if all.iter().all(|package| package.depth_of(&folder).is_none())
                && let Some(package) = all.iter_mut().max_by_key(|package| package.depth_of(&link))
            {
                package.parts.push(folder);
            }
        }
        all
    }

    fn locate(promise: &Promise, layout: &Layout) -> Self {
        let mut parts: Vec<_> = promise.files.iter().flat_map(|path| layout.locate(path)).collect();
        let mut prefix = None;
        match &promise.origin {
            Origin::Given => {
                let unpacked =
                    layout.trees.iter().filter(|tree| tree.unpacked && !tree.is_external);
                parts.extend(unpacked.map(|tree| tree.path.clone()));
            }
            Origin::Built => {}
            Origin::External(given) => prefix = layout.locate(given).ok(),
        }
        Self { parts, prefix }
    }

    /// How closely it holds a path: one package may lie inside another's folder.
    pub(super) fn depth_of(&self, path: &Path) -> Option<usize> {
        let holders = self.parts.iter().filter(|part| path.starts_with(part));
        holders.map(|part| part.as_os_str().len()).max()
    }

    /// Whether a file is in it, or is what a link in it leads to.
    pub(crate) fn holds(&self, entry: &Entry) -> bool {
        entry.paths().any(|path| self.depth_of(path).is_some())
    }

    /// Whether symbols from a file count as its own. An external's libraries may have any name.
    pub(crate) fn provides(&self, entry: &Entry) -> bool {
        self.holds(entry) || self.prefix.as_ref().is_some_and(|top| entry.path.starts_with(top))
    }

    /// The folder that holds its `lib`.
    pub(crate) fn prefix(&self) -> Option<&Path> {
        self.prefix.as_ref().or(self.parts.first()).map(PathBuf::as_path)
    }

    /// The real paths of all its files.
    pub(crate) fn list(&self) -> Vec<PathBuf> {
        list(&self.parts)
    }
}

/// The real paths of the files at or under some real paths.
pub(crate) fn list(places: &[PathBuf]) -> Vec<PathBuf> {
    let places: Vec<_> = places.iter().map(|path| (path.clone(), PathBuf::new())).collect();
    let entries = Discovery::run(&Layout::default(), &Globs::default(), &places).entries;
    entries.into_iter().map(|entry| entry.path).collect()
}
