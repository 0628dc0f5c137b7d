//! The given paths as one install: its files, and those outside that it loads.

mod discover;
mod file;
mod inputs;
mod layout;
mod split;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tempfile::TempDir;

pub(crate) use discover::{Discovery, Entry};
pub(crate) use file::{Binary, Depth, File, Unit, unreadable};
use inputs::Inputs;
pub(crate) use layout::Layout;

use crate::globs::Globs;
use crate::{Error, Finding, Options};

/// A file's place in [`Install::files`].
pub(crate) type FileId = usize;

pub(crate) struct Install {
    pub(crate) layout: Layout,
    pub(crate) files: Vec<File>,
    /// The Tensile files, by real path. They are read when an index leads to them.
    pub(crate) kernel_files: BTreeMap<PathBuf, Entry>,
    /// The files that were given one by one, by real path.
    pub(crate) given_files: Vec<PathBuf>,
    /// What went wrong in unpacking and listing.
    pub(crate) findings: Vec<Finding>,
    by_path: HashMap<PathBuf, Option<FileId>>,
    _unpacked: Option<TempDir>,
}

impl Install {
    /// Unpacks, lists and reads `options.paths`.
    pub(crate) fn open(options: &Options, depth: Depth) -> Result<Self, Error> {
        let exclude = Globs::new(&options.exclude, "--exclude")?;
        let Inputs { layout, singles, mut findings, unpacked } = Inputs::open(options)?;
        let places: Vec<_> =
            singles.iter().map(|single| (single.link.clone(), single.name.clone())).collect();
        let found = Discovery::run(&layout, &exclude, &places);
        findings.extend(found.findings);
        let given_files: Vec<_> = singles.into_iter().map(|single| single.real).collect();
        let indexed = crate::gpu::tensile::IndexedFolders::among(&found.entries);
        let (kernel_files, mut others): (Vec<_>, Vec<_>) = (found.entries.into_iter())
            .partition(|entry| indexed.hold(entry) && !given_files.contains(&entry.path));
        if depth != Depth::Judge {
            others.extend_from_slice(&kernel_files);
        }
        let files: Vec<_> = others
            .into_par_iter()
            .with_max_len(1)
            .filter_map(|entry| {
                let is_given = given_files.contains(&entry.path);
                File::find(entry, &layout, depth, is_given)
            })
            .collect();
        let paths = files.iter().enumerate().flat_map(|(id, file)| {
            [&file.entry.path]
                .into_iter()
                .chain(&file.entry.links)
                .map(move |path| (path.clone(), Some(id)))
        });
        Ok(Self {
            by_path: paths.collect(),
            kernel_files: kernel_files
                .into_iter()
                .map(|entry| (entry.path.clone(), entry))
                .collect(),
            layout,
            files,
            given_files,
            findings,
            _unpacked: unpacked,
        })
    }

    pub(crate) fn subjects(&self) -> impl Iterator<Item = (FileId, &File)> {
        self.files.iter().enumerate().filter(|(_, file)| file.is_subject)
    }

    /// The file at a real path, which is read now if it is no subject.
    pub(crate) fn load(&mut self, path: &Path) -> Option<FileId> {
        if let Some(&known) = self.by_path.get(path) {
            return known;
        }
        let depth = if crate::symbols::is_platform_library(&file_name(path)) {
            Depth::Symbols
        } else {
            Depth::Judge
        };
        let file =
            path.is_file().then(|| File::read(self.entry(path), &self.layout, depth)).flatten();
        let id = file.is_some().then_some(self.files.len());
        self.files.extend(file.map(|file| File { is_subject: false, ..file }));
        self.by_path.insert(path.to_owned(), id);
        id
    }

    /// A real path, with the name that reports give it.
    pub(crate) fn entry(&self, path: &Path) -> Entry {
        let subject = self.by_path.get(path).copied().flatten().map(|id| &self.files[id].entry);
        let known = subject.or_else(|| self.kernel_files.get(path)).cloned();
        known.unwrap_or_else(|| Entry {
            path: path.to_owned(),
            name: self.layout.name(path),
            links: Vec::new(),
        })
    }
}

pub(crate) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Whether a name is like `libx.so.1.2`.
fn is_versioned_library_name(name: &str) -> bool {
    let is_version = |text: &str| text.split('.').all(|part| part.parse::<u64>().is_ok());
    name.starts_with("lib") && name.rsplit_once(".so.").is_some_and(|split| is_version(split.1))
}
