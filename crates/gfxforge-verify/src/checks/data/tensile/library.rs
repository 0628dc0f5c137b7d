//! Which host library needs Tensile files, and where it would look.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use gfxforge_inspect::elf::Elf;
use gfxforge_target::Target;

use crate::checks::device::gpu;
use crate::install::Layout;
use crate::install::kernel_files::{
    EXTENSION_INDEX, HELPER_STEM, MAPPING, TRANSFORM, is_kernel_file,
};
use crate::names::{file_name, text};

/// What a host library's strings say of the kernel library that it loads.
#[derive(Clone, Default)]
pub(super) struct Loader {
    is_hipblaslt: bool,
    /// Debian's `rocblas/<version>/library`.
    versioned_folder: Option<String>,
    /// The files that it asks for by name.
    pub(super) named_files: Vec<&'static str>,
}

impl Loader {
    pub(super) fn of(file: &Elf<'_>, is_program: bool) -> Option<Self> {
        let holds = |start| file.strings_from(start).next().is_some();
        let holds_exactly =
            |name: &'static str| file.strings_from(name).any(|string| string == name.as_bytes());
        let is_rocblas = holds_exactly("ROCBLAS_TENSILE_LIBPATH");
        if !(is_rocblas || holds_exactly("HIPBLASLT_TENSILE_LIBPATH"))
            || (is_program && !holds("TensileLibrary"))
        {
            return None;
        }
        let mut folders =
            file.strings_from(if is_rocblas { "rocblas/" } else { "hipblaslt/" }).map(text);
        let is_versioned = |path: &String| matches!(path.split('/').collect::<Vec<_>>()[..], [_, version, "library"] if version.starts_with(|c: char| c.is_ascii_digit()));
        Some(Self {
            is_hipblaslt: !is_rocblas,
            versioned_folder: folders.find(is_versioned),
            named_files: [HELPER_STEM, MAPPING, EXTENSION_INDEX, TRANSFORM]
                .into_iter()
                .filter(|name| holds(name))
                .collect(),
        })
    }

    /// The folder that the library would use when loaded from one of `origins`: the first that
    /// exists, even if it is empty.
    fn default_folder(&self, layout: &Layout, origins: &[PathBuf]) -> Option<PathBuf> {
        let project = if self.is_hipblaslt { "hipblaslt" } else { "rocblas" };
        let (beside, below) = (format!("../{project}/library"), format!("{project}/library"));
        let places = ["../../Tensile/library", "library", &beside].into_iter();
        let places = places.chain(self.versioned_folder.as_deref()).chain([&*below]);
        origins.iter().find_map(|origin| {
            places
                .clone()
                .find_map(|place| layout.resolve(origin, place).ok().filter(|path| path.is_dir()))
        })
    }
}

/// A real folder of Tensile files.
pub(super) struct Folder {
    pub(super) path: PathBuf,
    pub(super) names: BTreeSet<String>,
}

impl Folder {
    pub(super) fn open(layout: &Layout, path: PathBuf) -> Self {
        Self { names: layout.list(&path), path }
    }

    pub(super) fn is_hipblaslt(&self) -> bool {
        [MAPPING, EXTENSION_INDEX, TRANSFORM].iter().any(|&name| self.names.contains(name))
            || self.path.iter().rev().take(2).any(|part| part == "hipblaslt")
    }

    /// The real path of a file in it. A dangling link is no file.
    pub(super) fn file(&self, layout: &Layout, name: &str) -> Option<PathBuf> {
        let is_listed = self.names.contains(name) || name.contains('/');
        is_listed.then(|| layout.resolve(&self.path, name).ok().filter(|path| path.is_file()))?
    }

    /// The runtime enters a subfolder named after the processor.
    pub(super) fn for_processor(&self, layout: &Layout, processor: &str) -> Self {
        let below = self
            .names
            .contains(processor)
            .then(|| layout.resolve(&self.path, processor).ok())
            .flatten();
        match below.filter(|path| path.is_dir()) {
            Some(path) => Self::open(layout, path),
            None => Self { path: self.path.clone(), names: self.names.clone() },
        }
    }

    /// The processors that its files are named after.
    pub(super) fn targets(&self) -> BTreeSet<Target> {
        let names =
            self.names.iter().filter(|name| is_kernel_file(name) || name.parse::<Target>().is_ok());
        names
            .filter_map(|name| gpu::named_in(name))
            .map(|named| gpu::without_features(named.1))
            .collect()
    }
}

/// A kernel library to check: its folders, of which each GPU takes the first with an index for it.
pub(super) struct KernelLibrary {
    /// The host library that loads it, or else its folder.
    pub(super) owner: String,
    pub(super) folders: Vec<Folder>,
    pub(super) loader: Loader,
}

impl KernelLibrary {
    /// `overrides` are the `--tensile-dir` folders. If both rocBLAS and hipBLASLt are present, each
    /// takes only its own kind.
    pub(super) fn of(
        layout: &Layout,
        owner: &str,
        loader: &Loader,
        origins: &[PathBuf],
        overrides: &[PathBuf],
        kinds: usize,
    ) -> Self {
        let mut folders: Vec<_> =
            overrides.iter().map(|path| Folder::open(layout, path.clone())).collect();
        folders.retain(|folder| kinds == 1 || folder.is_hipblaslt() == loader.is_hipblaslt);
        if folders.is_empty() {
            folders.extend(
                loader.default_folder(layout, origins).map(|path| Folder::open(layout, path)),
            );
        }
        Self { owner: owner.to_owned(), folders, loader: loader.clone() }
    }

    /// Kernel files with no host library among the paths, as in a data package.
    pub(super) fn unowned<'a>(
        layout: &Layout,
        files: impl Iterator<Item = &'a Path>,
        overrides: &[PathBuf],
    ) -> Vec<Self> {
        let top = |file: &'a Path| {
            let folder = file.parent()?;
            let is_for_one_gpu = file_name(folder).parse::<Target>().is_ok()
                && layout.tree_of(folder.parent()?).is_some();
            Some(if is_for_one_gpu { folder.parent()? } else { folder }.to_owned())
        };
        let paths: BTreeSet<_> = if overrides.is_empty() {
            files.filter_map(top).collect()
        } else {
            overrides.iter().cloned().collect()
        };
        let (hipblaslt, rocblas): (Vec<_>, Vec<_>) = paths
            .into_iter()
            .map(|path| Folder::open(layout, path))
            .partition(Folder::is_hipblaslt);
        let library = |folders: Vec<Folder>| {
            Some(Self {
                owner: layout.name(&folders.first()?.path),
                folders,
                loader: Loader::default(),
            })
        };
        [rocblas, hipblaslt].into_iter().filter_map(library).collect()
    }

    pub(super) fn targets(&self) -> BTreeSet<Target> {
        self.folders.iter().flat_map(Folder::targets).collect()
    }
}

/// How many of rocBLAS and hipBLASLt are among these.
pub(super) fn kinds<'a>(loaders: impl Iterator<Item = &'a Loader>) -> usize {
    loaders.map(|loader| loader.is_hipblaslt).collect::<BTreeSet<_>>().len()
}
