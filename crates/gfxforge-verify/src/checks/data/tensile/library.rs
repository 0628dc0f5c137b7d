//! A kernel library: the folders that one host library's Tensile files are in.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gfxforge_target::Target;

use super::folder::{Folder, is_for_one_gpu};
use super::signs::Signs;
use crate::checks::device::gpu::Device;
use crate::install::Layout;
use crate::names::file_name;

/// Of its folders, each GPU takes the first with an index for it.
pub(super) struct KernelLibrary {
    /// The host library that loads it, or else its folder.
    pub(super) owner: String,
    pub(super) folders: Vec<Folder>,
    pub(super) signs: Signs,
}

impl KernelLibrary {
    /// `overrides` are the `--tensile-dir` folders, which take the place of the `default`. Among
    /// several kinds of library, each takes only those of its own kind.
    pub(super) fn of(
        layout: &Layout,
        owner: &str,
        signs: &Signs,
        default: Option<PathBuf>,
        overrides: &[PathBuf],
        is_only_kind: bool,
    ) -> Self {
        let mut folders: Vec<_> =
            overrides.iter().map(|path| Folder::open(layout, path.clone())).collect();
        folders.retain(|folder| {
            is_only_kind || folder.convention().project == signs.convention.project
        });
        if folders.is_empty() {
            folders.extend(default.map(|path| Folder::open(layout, path)));
        }
        Self { owner: owner.to_owned(), folders, signs: signs.clone() }
    }

    /// Kernel files with no host library among the paths, as in a data package.
    pub(super) fn unowned<'a>(
        layout: &Layout,
        files: impl Iterator<Item = &'a Path>,
        overrides: &[PathBuf],
    ) -> Vec<Self> {
        let top = |file: &'a Path| {
            let folder = file.parent()?;
            let is_below =
                is_for_one_gpu(&file_name(folder)) && layout.tree_of(folder.parent()?).is_some();
            Some(if is_below { folder.parent()? } else { folder }.to_owned())
        };
        let paths: BTreeSet<_> = if overrides.is_empty() {
            files.filter_map(top).collect()
        } else {
            overrides.iter().cloned().collect()
        };
        let mut libraries = BTreeMap::new();
        for folder in paths.into_iter().map(|path| Folder::open(layout, path)) {
            let convention = folder.convention();
            let library = libraries.entry(convention.project).or_insert_with(|| Self {
                owner: layout.name(&folder.path),
                folders: Vec::new(),
                signs: Signs::unseen(convention),
            });
            library.folders.push(folder);
        }
        libraries.into_values().collect()
    }

    pub(super) fn targets(&self) -> BTreeSet<Target> {
        self.folders.iter().flat_map(Folder::targets).collect()
    }

    /// Whether one of its folders has the subfolder `GFX` + `suffix`, and the library would enter it.
    pub(super) fn has_mode_folder(&self, device: &Device, suffix: &str) -> bool {
        let name = device.processor() + suffix;
        self.signs.convention.enters_mode_folders
            && self.folders.iter().any(|folder| folder.names.contains(&name))
    }

    /// Where the library looks on a device, for each of its folders. It enters the first subfolder
    /// that exists, so an empty one hides the rest.
    pub(super) fn entered(&self, layout: &Layout, device: &Device) -> Vec<Folder> {
        let mode = match device.target {
            Target::Amd(id) if self.signs.convention.enters_mode_folders => id.xnack,
            _ => None,
        };
        let of_mode =
            mode.map(|is_on| device.processor() + if is_on { "-xnack+" } else { "-xnack-" });
        let names: Vec<_> = of_mode.into_iter().chain([device.processor()]).collect();
        let enter = |folder: &Folder| {
            names
                .iter()
                .find_map(|name| folder.below(layout, name))
                .unwrap_or_else(|| folder.clone())
        };
        self.folders.iter().map(enter).collect()
    }
}
