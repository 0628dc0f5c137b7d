//! Puts packages that were unpacked apart into one folder, as installing them all would.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::Error;
use crate::folder::Folder;

/// A place that two packages both fill. Their content may be the same.
#[derive(Debug)]
pub struct Overlap {
    /// The file or link that is in the merged folder.
    pub kept: PathBuf,
    /// The other, which is still in its package's own folder.
    pub other: PathBuf,
    /// The positions of the two packages, the kept one's first.
    pub packages: [usize; 2],
}

/// Moves the content of each folder to the place below `into` that is given with it.
///
/// Links go first, so a package's `lib/x` follows another's link `lib`, whichever is named first.
pub fn merge(packages: &[(PathBuf, PathBuf)], into: &Path) -> Result<Vec<Overlap>, Error> {
    let mut entries = Vec::new();
    for (package, (top, below)) in packages.iter().enumerate() {
        for entry in WalkDir::new(top).min_depth(1).sort_by_file_name() {
            let entry = entry.map_err(|cause| Error::at(top)(cause.into()))?;
            let name = below.join(entry.path().strip_prefix(top).unwrap_or(entry.path()));
            entries.push((package, name, entry));
        }
    }
    entries.sort_by_cached_key(|(_, name, entry)| {
        (!entry.file_type().is_symlink(), name.components().count())
    });
    let folder = Folder::new(into, 0, &|_, _| true)?.for_root();
    let (mut owners, mut overlaps) = (HashMap::new(), Vec::new());
    for (package, name, entry) in entries {
        if entry.file_type().is_dir() {
            folder.make_folders(&name)?;
            continue;
        }
        let place = folder.locate(&name)?;
        if place.symlink_metadata().is_ok() {
            let packages = [owners.get(&place).copied().unwrap_or(package), package];
            overlaps.push(Overlap { kept: place, other: entry.into_path(), packages });
        } else {
            fs::rename(entry.path(), &place).map_err(Error::at(&place))?;
            owners.insert(place, package);
        }
    }
    Ok(overlaps)
}
