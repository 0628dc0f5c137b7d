//! The given paths as one install: its files, and those outside that it loads.

mod discover;
mod file;
mod layout;
mod split;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::{fs, io};

use rayon::prelude::*;
use tempfile::TempDir;

pub(crate) use discover::{Discovery, Entry};
pub(crate) use file::{Binary, Depth, File, Unit, unreadable};
pub(crate) use layout::Layout;
use layout::Tree;

use crate::globs::Globs;
use crate::{Code, Error, Finding, Options};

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
        if options.paths.is_empty() {
            return Err(Error::Usage("no path to check was given".to_owned()));
        }
        let exclude = Globs::new(&options.exclude, "--exclude")?;
        let root =
            options.root.as_deref().map(|root| Layout::default().folder(root)).transpose()?;
        let mut layout = Layout { trees: Vec::new(), root, in_place: options.loader_only };
        let (mut folders, mut archives, mut singles) = (Vec::new(), Vec::new(), Vec::new());
        for given in &options.paths {
            let real = layout.locate(given)?;
            match () {
                () if real.is_dir() => folders.push((given, real)),
                () if !real.is_file() => {
                    return Err(read_error(given, io::Error::other("it is not a regular file")));
                }
                () if gfxforge_archive::is_archive(given) => archives.push((given, real)),
                () => singles.push((given, real)),
            }
        }
        for (given, real) in &folders {
            let label = if options.paths.len() == 1 {
                PathBuf::new()
            } else {
                label(given, real, &folders)
            };
            layout.trees.push(Tree { path: real.clone(), label, unpacked: false });
        }
        let mut findings = Vec::new();
        let unpacked = (!archives.is_empty())
            .then(|| unpack(&archives, &mut layout, &mut findings))
            .transpose()?;

        let as_link = |(given, real): &(&PathBuf, PathBuf)| {
            let folder = layout.locate(&given.with_file_name("."));
            let link = folder.ok().zip(given.file_name()).map(|(folder, name)| folder.join(name));
            (link.unwrap_or_else(|| real.clone()), label(given, real, &singles))
        };
        let found =
            Discovery::run(&layout, &exclude, &singles.iter().map(as_link).collect::<Vec<_>>());
        findings.extend(found.findings);
        let given_files: Vec<_> = singles.into_iter().map(|single| single.1).collect();
        let (kernel_files, others): (Vec<_>, Vec<_>) =
            found.entries.into_iter().partition(|entry| {
                depth == Depth::Judge
                    && crate::gpu::tensile::is_kernel_file(&file_name(entry.name.as_ref()))
                    && !given_files.contains(&entry.path)
            });
        let files: Vec<_> = others
            .into_par_iter()
            .with_max_len(1)
            .filter_map(|entry| File::find(entry, &layout, depth))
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
) -> Result<TempDir, Error> {
    let no_room = |cause| {
        Error::Usage(format!(
            "cannot make a folder in {}: {cause}; set TMPDIR",
            std::env::temp_dir().display()
        ))
    };
    let mut builder = tempfile::Builder::new();
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    let folder = builder.prefix("gfxforge-").permissions(private).tempdir().map_err(no_room)?;
    let path = fs::canonicalize(folder.path()).map_err(no_room)?.join("install");
    fs::create_dir(&path).map_err(no_room)?;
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
    layout.trees.push(Tree { path, label: PathBuf::new(), unpacked: true });
    Ok(folder)
}

pub(crate) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Whether a name is like `libx.so.1.2`.
fn is_versioned_library_name(name: &str) -> bool {
    let is_version = |text: &str| text.split('.').all(|part| part.parse::<u64>().is_ok());
    name.starts_with("lib") && name.rsplit_once(".so.").is_some_and(|split| is_version(split.1))
}
