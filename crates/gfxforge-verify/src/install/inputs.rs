//! The paths that the user gave: folders, single files, and archives to unpack.

use std::path::{Path, PathBuf};
use std::{fs, io};

use gfxforge_archive::Scratch;

use super::layout::{Layout, Tree};
use crate::names::file_name;
use crate::{Code, Error, Finding, Options, Origin, Promise};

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
    /// What went wrong in unpacking.
    pub(super) findings: Vec<Finding>,
    pub(super) unpacked: Option<Scratch>,
}

impl Inputs {
    pub(super) fn open(promises: &[Promise], options: &Options) -> Result<Self, Error> {
        let paths: Vec<_> = promises.iter().flat_map(|promise| &promise.files).collect();
        let externals = promises.iter().filter(|promise| promise.is_external());
        let externals: Vec<_> = externals.flat_map(|promise| &promise.files).collect();
        if promises.iter().all(|promise| promise.files.is_empty() && !promise.is_external()) {
            return Err(Error::Usage("no path to check was given".to_owned()));
        }
        let root =
            options.root.as_deref().map(|root| Layout::default().folder(root)).transpose()?;
        let in_place = promises.iter().all(|promise| promise.origin != Origin::Given);
        let mut layout = Layout { trees: Vec::new(), root, in_place, ..Layout::default() };
        let (mut folders, mut archives, mut files) = (Vec::new(), Vec::new(), Vec::new());
        for &given in &paths {
            if externals.contains(&given) && !given.is_dir() {
                continue;
            }
            let real = layout.locate(given)?;
            if real.is_dir() {
                folders.push((given, real));
            } else if !real.is_file() {
                return Err(read_error(given, io::Error::other("it is not a regular file")));
            } else if gfxforge_archive::is_archive(given) {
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
        let mut findings = Vec::new();
        let unpacked = (!archives.is_empty())
            .then(|| unpack(&archives, &mut layout, &mut findings))
            .transpose()?;
        layout.trees = layout.trees.into_iter().flat_map(super::artifacts::stages_of).collect();
        let single = |(given, real): &(&PathBuf, PathBuf)| {
            let link = layout
                .locate(&given.with_file_name("."))?
                .join(given.file_name().unwrap_or_default());
            Ok(Single { link, real: real.clone(), name: label(given, real, &files) })
        };
        let singles = files.iter().map(single).collect::<Result<_, Error>>()?;
        Ok(Self { layout, singles, findings, unpacked })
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
            self.folder(path).or_else(|error| inside().ok_or(error))
        };
        given.iter().map(find).collect()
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

/// Unpacks all archives over each other, as a package manager would.
fn unpack(
    archives: &[(&PathBuf, PathBuf)],
    layout: &mut Layout,
    findings: &mut Vec<Finding>,
) -> Result<Scratch, Error> {
    let folder = Scratch::new().map_err(|error| Error::Usage(error.to_string()))?;
    let path = folder.path().join("install");
    for (given, real) in archives {
        if let Err(error) = gfxforge_archive::unpack(real, &path) {
            let (name, code) = (
                file_name(given),
                if error.is_damage() { Code::DamagedFile } else { Code::NotChecked },
            );
            findings
                .push(Finding::new(code, format!("{name} cannot be unpacked: {error}")).file(name));
        }
    }
    layout.trees.push(Tree { path, label: PathBuf::new(), unpacked: true, is_external: false });
    Ok(folder)
}
