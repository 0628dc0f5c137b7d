//! The promised files as one install, with those outside that it loads. Facts only.

mod archives;
mod artifacts;
mod conflicts;
mod discover;
mod file;
mod inputs;
pub(crate) mod kernel_files;
mod layout;
mod mapping;
mod package;
mod platform;
mod prefixes;
mod shelf;
mod split;
mod toolkit;
mod wheels;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use gfxforge_archive::{Scratch, Wanted, is_archive};
use rayon::prelude::*;

use archives::Unpacked;
use discover::Discovery;
pub(crate) use discover::Entry;
pub(crate) use file::{Binary, Depth, File, Unit};
use inputs::Inputs;
pub(crate) use inputs::is_one_install;
use kernel_files::IndexedFolders;
pub(crate) use layout::{Layout, Tree};
pub(crate) use mapping::{map, read_settings};
pub(crate) use package::{Package, list};
pub(crate) use platform::{
    embeds_no_kernels, is_c_runtime, is_dynamic_loader, is_hip_runtime, is_platform_library,
    is_rocm_runtime,
};
pub(crate) use prefixes::sole_folder;
use shelf::Reading;
pub(crate) use shelf::Shelf;
pub use split::split_bundle;
pub(crate) use toolkit::Releases;
pub use toolkit::Toolkit;
pub use wheels::lay_out_wheels;

use crate::globs::Globs;
use crate::names::file_name;
use crate::{Code, Error, Finding, Options, Promise};

/// A file's place in [`Install::files`].
pub(crate) type FileId = usize;

pub(crate) struct Install {
    pub(crate) layout: Layout,
    /// One for each promise.
    pub(crate) packages: Vec<Package>,
    pub(crate) files: Vec<File>,
    /// The Tensile files, by real path. They are read when an index leads to them.
    pub(crate) kernel_files: BTreeMap<PathBuf, Entry>,
    /// The files that are neither binaries nor kernel files.
    pub(crate) plain_files: Vec<Entry>,
    /// The files that were given one by one, by real path.
    pub(crate) given_files: Vec<PathBuf>,
    /// What went wrong in unpacking and listing.
    pub(crate) findings: Vec<Finding>,
    shelf: Shelf,
    by_path: HashMap<PathBuf, Option<FileId>>,
    _unpacked: Option<Scratch>,
}

impl Install {
    /// Unpacks, lists and reads the promised files, less those of externals.
    pub(crate) fn open(
        promises: &[Promise],
        options: &Options,
        depth: Depth,
    ) -> Result<Self, Error> {
        Self::open_with(promises, options, depth, Shelf::default(), &|_, _| true)
    }

    pub(crate) fn open_with(
        promises: &[Promise],
        options: &Options,
        depth: Depth,
        shelf: Shelf,
        is_wanted: Wanted<'_>,
    ) -> Result<Self, Error> {
        let exclude = Globs::new(&options.exclude, "--exclude")?;
        let Inputs { mut layout, singles, unpacked } = Inputs::open(promises, options, is_wanted)?;
        let Unpacked { scratch, mut findings, mut overlaps } = unpacked;
        layout.setting = options.setting.clone();
        let places: Vec<_> =
            singles.iter().map(|single| (single.link.clone(), single.name.clone())).collect();
        let found = Discovery::run(&layout, &exclude, &places);
        findings.extend(found.findings);
        if is_one_install(promises) {
            overlaps.extend(conflicts::overlaps(&layout, &found.entries, &singles));
            let named = promises[0].files.iter().chain(&options.root).chain(&options.search);
            let opened: Vec<_> = named.flat_map(|path| path.canonicalize()).collect();
            let others = found.entries.iter().filter(|entry| !opened.contains(&entry.path));
            findings.extend(others.filter_map(passed_over));
        }
        findings.extend(conflicts::findings(&layout, &overlaps, &exclude));
        let packages = Package::all(promises, &layout, found.linked_folders);
        let given_files: Vec<_> = singles.into_iter().map(|single| single.real).collect();
        let indexed = IndexedFolders::among(&found.entries);
        let (kernel_files, mut others): (Vec<_>, Vec<_>) = (found.entries.into_iter())
            .partition(|entry| indexed.hold(entry) && !given_files.contains(&entry.path));
        if depth != Depth::Judge {
            others.extend_from_slice(&kernel_files);
        }
        let (files, plain_files): (Vec<_>, Vec<_>) =
            others.into_par_iter().with_max_len(1).partition_map(|entry| {
                let is_given = given_files.contains(&entry.path);
                let read = || File::find(entry.clone(), &layout, depth, is_given);
                match shelf.get(&entry, Reading::Found, read) {
                    Some(file) => rayon::iter::Either::Left(file),
                    None => rayon::iter::Either::Right(entry),
                }
            });
        if is_one_install(promises) {
            findings.extend(conflicts::of_sonames(&layout, &files, &given_files, &findings));
        }
        let paths = files
            .iter()
            .enumerate()
            .flat_map(|(id, file)| file.entry.paths().map(move |path| (path.clone(), Some(id))));
        Ok(Self {
            by_path: paths.collect(),
            kernel_files: kernel_files
                .into_iter()
                .map(|entry| (entry.path.clone(), entry))
                .collect(),
            layout,
            packages,
            files,
            plain_files,
            given_files,
            findings,
            shelf,
            _unpacked: scratch,
        })
    }

    pub(crate) fn subjects(&self) -> impl Iterator<Item = (FileId, &File)> {
        self.files.iter().enumerate().filter(|(_, file)| file.is_subject)
    }

    /// The promise that answers for a file. One that lies in no package is its link's.
    pub(crate) fn owner(&self, entry: &Entry) -> Option<usize> {
        let holder = |path: &PathBuf| {
            let depths = self.packages.iter().map(|package| package.depth_of(path)).enumerate();
            depths.filter_map(|(at, depth)| Some((depth?, at))).max().map(|(_, at)| at)
        };
        entry.paths().find_map(holder)
    }

    /// Whether a file is part of the install or of `--root`, and not merely this machine's.
    pub(crate) fn is_shipped(&self, file: &File) -> bool {
        let path = &file.entry.path;
        file.is_subject
            || self.layout.tree_of(path).is_some()
            || self.layout.root.as_ref().is_some_and(|root| path.starts_with(root))
    }

    /// The file at a real path, which is read now if it is no subject.
    pub(crate) fn load(&mut self, path: &Path) -> Option<FileId> {
        if let Some(&known) = self.by_path.get(path) {
            return known;
        }
        let (depth, reading) = if is_platform_library(&file_name(path)) {
            (Depth::Symbols, Reading::Linked)
        } else {
            (Depth::Judge, Reading::Loaded)
        };
        let entry = self.entry(path);
        let read = || path.is_file().then(|| File::read(entry.clone(), &self.layout, depth))?;
        let file = self.shelf.get(&entry, reading, read);
        let id = file.is_some().then_some(self.files.len());
        self.files.extend(file.map(|file| File { is_subject: false, ..file }));
        self.by_path.insert(path.to_owned(), id);
        id
    }

    /// A real path, with the name that reports give it.
    pub(crate) fn entry(&self, path: &Path) -> Entry {
        let subject = self.by_path.get(path).copied().flatten().map(|id| &self.files[id].entry);
        let known = subject.or_else(|| self.kernel_files.get(path)).cloned();
        known.unwrap_or_else(|| {
            let name = self.layout.name(path);
            let depth = self.layout.depth_in_input(name.as_ref());
            Entry { path: path.to_owned(), name, depth, links: Vec::new() }
        })
    }
}

/// An archive or image among the files, other than the packs that aotriton reads.
fn passed_over(Entry { name, .. }: &Entry) -> Option<Finding> {
    let path = Path::new(name);
    let is_packed = is_archive(path) || path.ends_with("oci-layout");
    (is_packed && !name.contains("aotriton.images/")).then(|| {
        let what = if is_archive(path) { "is an archive that" } else { "is part of an image that" };
        Finding::new(Code::PassedOver, format!("{name} {what} was not opened")).file(name)
    })
}
