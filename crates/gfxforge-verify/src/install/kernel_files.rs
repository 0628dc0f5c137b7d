//! Tensile's files, which are many and large, and so are read only when an index leads to them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::discover::Entry;
use crate::names::file_name;

pub(crate) const HELPER_STEM: &str = "Kernels.so-000";
pub(crate) const TRANSFORM: &str = "hipblasltTransform.hsaco";

/// The folders of an install that hold Tensile's files, as reports spell them.
pub(crate) struct IndexedFolders(BTreeSet<PathBuf>);

impl IndexedFolders {
    pub(crate) fn among(entries: &[Entry]) -> Self {
        let paths = entries.iter().map(|entry| Path::new(&entry.name));
        let known = paths.filter(|path| is_kernel_file(&file_name(path)));
        Self(known.filter_map(Path::parent).map(Path::to_owned).collect())
    }

    /// Whether only an index, or the runtime's naming rule, leads to a file. A shard can have any name.
    pub(crate) fn hold(&self, entry: &Entry) -> bool {
        let path = Path::new(&entry.name);
        has_data_extension(&entry.name)
            && file_name(path) != TRANSFORM
            && path.parent().is_some_and(|folder| self.0.contains(folder))
    }
}

fn has_data_extension(name: &str) -> bool {
    [".dat", ".yaml", ".zlib", ".co", ".hsaco"].iter().any(|end| name.ends_with(end))
}

pub(crate) fn is_kernel_file(name: &str) -> bool {
    has_data_extension(name)
        && ["TensileLibrary", "TensileLiteLibrary", HELPER_STEM, "hipblasltExtOpLibrary"]
            .iter()
            .any(|start| name.starts_with(start))
}
