//! The paths that the user gave: folders, single files, and archives to unpack.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use gfxforge_archive::{Wanted, is_archive, is_image_folder, is_wheel, starts_as_archive};
use walkdir::WalkDir;

use super::archives::{Archives, Source, Unpacked};
use super::layout::{Layout, Tree};
use crate::names::file_name;
use crate::{Error, Options, Origin, Promise};

/// A file that was given by itself.
pub(super) struct Single {
    /// The given name, which may be a link, in its real folder.
    pub(super) link: PathBuf,
    pub(super) real: PathBuf,
    /// How reports spell it.
    pub(super) name: PathBuf,
}

pub(super) struct Inputs {
    pub(super) layout: Layout,
    pub(super) singles: Vec<Single>,
    pub(super) unpacked: Unpacked,
}

impl Inputs {
    pub(super) fn open(
        promises: &[Promise],
        options: &Options,
        is_wanted: Wanted<'_>,
    ) -> Result<Self, Error> {
        let mut paths: Vec<_> = promises.iter().flat_map(|promise| &promise.files).collect();
        let externals = promises.iter().filter(|promise| promise.is_external());
        let externals: Vec<_> = externals.flat_map(|promise| &promise.files).collect();
        if promises.iter().all(|promise| promise.files.is_empty() && !promise.is_external()) {
            return Err(Error::Usage("no path to check was given".to_owned()));
        }
        if is_one_install(promises) {
            // The order of the arguments never changes a verdict.
            paths.sort();
        }
        let packed_root = options.root.as_deref().and_then(Source::of_option);
        let root = options.root.as_deref().filter(|_| packed_root.is_none());
        let root = root.map(|root| Layout::default().folder(root)).transpose()?;
        let in_place = promises.iter().all(|promise| promise.origin != Origin::Given);
        let mut layout = Layout { trees: Vec::new(), root, in_place, ..Layout::default() };
        let (mut folders, mut archives, mut files) = (Vec::new(), Vec::new(), Vec::new());
        for &given in &paths {
            if externals.contains(&given) && !given.is_dir() {
                continue;
            }
            let real = layout.locate(given)?;
            if real.is_dir() && !in_place && is_image_folder(&real) {
                archives.push((given, real));
            } else if real.is_dir() {
                folders.push((given, real));
            } else if !real.is_file() {
                return Err(read_error(given, io::Error::other("it is not a regular file")));
            } else if is_archive(given) || starts_as_archive(&real) {
                archives.push((given, real));
            } else {
                files.push((given, real));
            }
        }
        for (given, real) in &folders {
            let is_alone = paths.len() == 1;
            let label = if is_alone { PathBuf::new() } else { label(given, real, &folders) };
            let is_external = externals.contains(given);
            layout.trees.push(Tree { path: real.clone(), label, unpacked: false, is_external });
        }
        let source = |(given, real): &(&PathBuf, PathBuf)| Source {
            given: if is_wheel(given) { given.to_path_buf() } else { real.clone() },
            real: real.clone(),
            name: archive_name(given, &archives),
        };
        let archives = Archives {
            given: archives.iter().map(source).collect(),
            root: packed_root,
            searched: options.search.iter().filter_map(|path| Source::of_option(path)).collect(),
        };
        let unpacked = archives.unpack(&mut layout, &options.unpacking, is_wanted)?;
        layout.labels = layout.trees.iter().map(|tree| tree.label.clone()).collect();
        layout.trees = layout.trees.into_iter().flat_map(super::artifacts::stages_of).collect();
        let single = |(given, real): &(&PathBuf, PathBuf)| {
            let link = layout
                .locate(&given.with_file_name("."))?
                .join(given.file_name().unwrap_or_default());
            Ok(Single { link, real: real.clone(), name: label(given, real, &files) })
        };
        let singles: Vec<_> = files.iter().map(single).collect::<Result<_, Error>>()?;
        layout.labels.extend(singles.iter().map(|single| single.name.clone()));
        Ok(Self { layout, singles, unpacked })
    }
}

/// Whether the user named the paths, and not a recipe or a collection.
pub(crate) fn is_one_install(promises: &[Promise]) -> bool {
    matches!(promises, [only] if only.origin == Origin::Given)
}

/// Its last component as it was given, or all of it if another's is the same.
fn archive_name(given: &Path, all: &[(&PathBuf, PathBuf)]) -> String {
    let is_shared =
        all.iter().any(|other| other.0 != given && other.0.file_name() == given.file_name());
    if is_shared || given.file_name().is_none() {
        given.display().to_string()
    } else {
        file_name(given)
    }
}

impl Layout {
    /// The real path of one that the user gave.
    pub(crate) fn locate(&self, given: &Path) -> Result<PathBuf, Error> {
        let absolute = std::path::absolute(given).map_err(|cause| read_error(given, cause))?;
        // A link inside `--root` is resolved there, but `..` in a given path may leave it.
        let plain = fs::canonicalize(given).map_err(|cause| read_error(given, cause));
        if absolute.iter().any(|part| part == "..") {
            return plain;
        }
        self.resolve(Path::new("/"), absolute).or(plain)
    }

    /// The real path of a folder that the user gave.
    pub(crate) fn folder(&self, given: &Path) -> Result<PathBuf, Error> {
        let real = self.locate(given)?;
        if real.is_dir() {
            Ok(real)
        } else {
            Err(read_error(given, io::ErrorKind::NotADirectory.into()))
        }
    }

    /// The real paths of folders named in options. One that this machine lacks may be in the
    /// install or under `--root`, as it must be for an archive.
    pub(crate) fn option_folders(&self, given: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
        let find = |path: &PathBuf| {
            let inside = || self.anchor(path).into_iter().find(|real| real.is_dir());
            let in_image = (self.image.is_some() && path.is_absolute()).then(inside).flatten();
            in_image.map_or_else(|| self.folder(path).or_else(|error| inside().ok_or(error)), Ok)
        };
        given.iter().map(find).collect()
    }

    /// The real folders of `--search`. An archive stands for each of its folders that has a library.
    pub(crate) fn search_folders(&self, given: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
        let plain = given.iter().filter(|path| Source::of_option(path).is_none());
        let mut folders = self.option_folders(&Vec::from_iter(plain.cloned()))?;
        for tree in self.trees.iter().filter(|tree| tree.is_searched()) {
            let entries = WalkDir::new(&tree.path).into_iter().flatten();
            let libraries = entries.filter(|entry| file_name(entry.path()).contains(".so"));
            let holders = libraries.filter_map(|entry| Some(entry.path().parent()?.to_owned()));
            folders.extend(holders.collect::<BTreeSet<_>>());
        }
        Ok(folders)
    }
}

fn read_error(path: &Path, cause: io::Error) -> Error {
    Error::Read { path: path.to_owned(), cause }
}

/// A given path's last component, or all of it if another's is the same.
fn label(given: &Path, real: &Path, all: &[(&PathBuf, PathBuf)]) -> PathBuf {
    let is_shared =
        all.iter().any(|other| other.1 != real && other.1.file_name() == real.file_name());
    if is_shared { given.to_owned() } else { file_name(real).into() }
}
