//! A folder of Tensile files.

use std::collections::BTreeSet;
use std::path::PathBuf;

use gfxforge_target::Target;

use super::convention::Convention;
use super::signs::{CONVENTIONS, Signs};
use crate::checks::device::gpu;
use crate::install::Layout;
use crate::install::kernel_files::is_kernel_file;

/// The subfolder for the revisions of a GPU that need code of their own, after the GPU's name.
pub(super) const STRICT: &str = "-strict";

#[derive(Clone)]
pub(super) struct Folder {
    /// Its real path.
    pub(super) path: PathBuf,
    pub(super) names: BTreeSet<String>,
}

impl Folder {
    pub(super) fn open(layout: &Layout, path: PathBuf) -> Self {
        Self { names: layout.list(&path), path }
    }

    /// Whose files it holds, by its path or else by the files that only some libraries have.
    pub(super) fn convention(&self) -> &'static Convention {
        let named = |part| CONVENTIONS.iter().find(|convention| part == convention.project);
        let is_marked = |convention: &&&Convention| {
            self.names
                .iter()
                .any(|name| convention.extras.iter().any(|extra| extra.is_called(name)))
        };
        let marked = || CONVENTIONS.iter().find(is_marked);
        self.path.iter().rev().take(3).find_map(named).or_else(marked).unwrap_or(&CONVENTIONS[0])
    }

    /// The real path of a file in it. A dangling link is no file.
    pub(super) fn file(&self, layout: &Layout, name: &str) -> Option<PathBuf> {
        let is_listed = self.names.contains(name) || name.contains('/');
        is_listed.then(|| layout.resolve(&self.path, name).ok().filter(|path| path.is_file()))?
    }

    /// The file that the library reads for the index `name`: a compressed twin comes first.
    pub(super) fn index(&self, layout: &Layout, signs: &Signs, name: &str) -> Option<PathBuf> {
        let twin = signs.reads_zlib.then(|| self.file(layout, &format!("{name}.zlib")));
        twin.flatten().or_else(|| self.file(layout, name))
    }

    pub(super) fn below(&self, layout: &Layout, name: &str) -> Option<Self> {
        let path = self.names.contains(name).then(|| layout.resolve(&self.path, name).ok())??;
        path.is_dir().then(|| Self::open(layout, path))
    }

    /// The processors that its files and subfolders are named after.
    pub(super) fn targets(&self) -> BTreeSet<Target> {
        let names = self.names.iter().filter(|name| is_kernel_file(name) || is_for_one_gpu(name));
        let named =
            names.filter(|name| !name.contains(STRICT)).filter_map(|name| gpu::named_in(name));
        named.map(|named| gpu::without_features(named.1)).collect()
    }
}

/// Whether a folder's name is a GPU's, with or without a mode.
pub(super) fn is_for_one_gpu(name: &str) -> bool {
    let name = name.strip_suffix(STRICT).unwrap_or(name);
    name.parse::<Target>().is_ok()
        || gpu::named_in(name).is_some_and(|(at, _)| at.len() == name.len())
}
