//! A local source, file by file. What a build can read is exactly what its key covers.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gfxforge_store::{At, Inputs, digest_stream, relative_path};
use rayon::prelude::*;

use crate::Result;
use crate::error::refuse;

const PLACEHOLDER: &str = "compile_error!(\"gfxforge left this file out: the package being built does not depend on its crate\");\n";

/// Files by their absolute paths.
#[derive(Debug, Default)]
pub(crate) struct Tree {
    pub files: BTreeMap<PathBuf, File>,
    /// What else the files pin, such as published crates.
    pub pins: Inputs,
}

#[derive(Debug)]
pub(crate) enum File {
    Plain {
        digest: String,
        executable: bool,
        keyed: Keyed,
    },
    /// A link that leads nowhere or in a circle. Others are followed, as their target is an input.
    Link(PathBuf),
    EmptyFolder,
    /// Outside the key. Cargo only needs the Rust files of other members to exist.
    Placeholder,
}

/// How much of a file is in the key.
#[derive(Debug)]
pub(crate) enum Keyed {
    Whole,
    /// The part that matters, whose digest this is.
    Part(String),
    /// Nothing, but a tool that looks at a whole workspace needs it.
    Not,
}

impl File {
    pub(crate) fn read(path: &Path, keyed: Keyed) -> Result<Self> {
        let metadata = match path.metadata() {
            Ok(metadata) if metadata.is_file() => metadata,
            _ => return Ok(fs::read_link(path).map_or(Self::EmptyFolder, Self::Link)),
        };
        let executable = metadata.permissions().mode() & 0o111 != 0;
        Ok(Self::Plain { digest: gfxforge_store::digest_file(path)?, executable, keyed })
    }
}

impl Tree {
    pub(crate) fn of(paths: Vec<PathBuf>) -> Result<Self> {
        let read = |path: PathBuf| File::read(&path, Keyed::Whole).map(|file| (path, file));
        let files: Vec<_> = paths.into_par_iter().map(read).collect::<Result<_>>()?;
        Ok(Self { files: files.into_iter().collect(), pins: Inputs::new() })
    }

    /// The keyed files, named from `folder` and after `label`, with what stands for their content.
    pub(crate) fn inputs(&self, label: &str, folder: &Path) -> Inputs {
        let input = |(path, file): (&PathBuf, &File)| {
            let name = format!("{label} {}", relative_path(folder, path).display());
            Some(match file {
                File::Plain { keyed: Keyed::Not, .. } | File::Placeholder => return None,
                File::Plain { keyed: Keyed::Part(digest), .. }
                | File::Plain { digest, executable: false, .. } => (name, digest.clone()),
                File::Plain { digest, .. } => (name, format!("{digest} executable")),
                File::Link(target) => (name, format!("link to {}", target.display())),
                File::EmptyFolder => (format!("empty {name}"), "a folder".to_owned()),
            })
        };
        self.files.iter().filter_map(input).chain(self.pins.clone()).collect()
    }

    /// Where each path goes in a copy. Files outside `folder` keep their place relative to it.
    fn places(&self, folder: &Path, into: &Path) -> impl Fn(&Path) -> PathBuf + Sync + use<> {
        let holds_all = |top: &&Path| self.files.keys().all(|path| path.starts_with(top));
        let (top, into) =
            (folder.ancestors().find(holds_all).unwrap_or(folder).to_owned(), into.to_owned());
        move |path| into.join(path.strip_prefix(&top).unwrap_or(path)).components().collect()
    }

    /// Copies the files into `into`, and returns the copy of `folder`.
    pub(crate) fn copy(&self, folder: &Path, into: &Path) -> Result<PathBuf> {
        let place = self.places(folder, into);
        let folders: BTreeSet<&Path> =
            self.files.keys().filter_map(|path| path.parent()).chain([folder]).collect();
        for copy in folders.into_iter().map(&place) {
            fs::create_dir_all(&copy).at("create", &copy)?;
        }
        // With one time for all, no rule of Make's depends on the order of copying.
        let time = SystemTime::now();
        let files: Vec<_> = self.files.iter().collect();
        files.into_par_iter().try_for_each(|(path, file)| -> Result<()> {
            let copy = place(path);
            match file {
                File::Link(target) => symlink(target, &copy).at("create", &copy)?,
                File::EmptyFolder => fs::create_dir_all(&copy).at("create", &copy)?,
                // Were it merely empty, `include_str!` would take it without a word.
                File::Placeholder if path.extension().is_some_and(|ending| ending == "rs") => {
                    fs::write(&copy, PLACEHOLDER).at("write", &copy)?;
                }
                File::Placeholder => {}
                File::Plain { digest, executable, .. } => {
                    if copy_and_digest(path, &copy, *executable, time).at("copy", path)? != *digest
                    {
                        refuse!(
                            "{} changed after this run had read it; run the command again",
                            path.display()
                        );
                    }
                }
            }
            Ok(())
        })?;
        Ok(place(folder))
    }

    /// Gives the placeholders of a copy their content, which tests may need.
    pub(crate) fn fill_in(&self, folder: &Path, into: &Path) -> Result<()> {
        let place = self.places(folder, into);
        let mut left_out = self
            .files
            .iter()
            .filter(|(path, file)| matches!(file, File::Placeholder) && path.is_file());
        left_out.try_for_each(|(path, _)| copy_writable(path, &place(path)))
    }
}

fn copy_and_digest(
    from: &Path,
    to: &Path,
    executable: bool,
    time: SystemTime,
) -> io::Result<String> {
    struct Tee<'a>(fs::File, &'a fs::File);
    impl Read for Tee<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let length = self.0.read(buffer)?;
            self.1.write_all(&buffer[..length]).map(|()| length)
        }
    }
    let copy = fs::File::create(to)?;
    let digest = digest_stream(Tee(fs::File::open(from)?, &copy))?;
    copy.set_permissions(Permissions::from_mode(if executable { 0o755 } else { 0o644 }))?;
    copy.set_modified(time).map(|()| digest)
}

/// The original may be read-only; patches and generators must still be able to edit the copy.
fn copy_writable(from: &Path, to: &Path) -> Result<()> {
    fs::copy(from, to).at("copy", from)?;
    let executable = to.metadata().at("read", to)?.permissions().mode() & 0o111 != 0;
    let mode = if executable { 0o755 } else { 0o644 };
    Ok(fs::set_permissions(to, Permissions::from_mode(mode)).at("write", to)?)
}

/// Copies a file or folder as it is, links as links, on top of whatever is at `to`.
pub(crate) fn copy_all(from: &Path, to: &Path) -> Result<()> {
    if let Some(parent) = to.parent() {
        fs::create_dir_all(parent).at("create", parent)?;
    }
    if to.is_symlink() {
        fs::remove_file(to).at("replace", to)?;
    }
    if let Ok(target) = fs::read_link(from) {
        return Ok(symlink(target, to).at("create", to)?);
    }
    if !from.is_dir() {
        return copy_writable(from, to);
    }
    fs::create_dir_all(to).at("create", to)?;
    for entry in fs::read_dir(from).at("list", from)? {
        let name = entry.at("list", from)?.file_name();
        copy_all(&from.join(&name), &to.join(&name))?;
    }
    Ok(())
}
