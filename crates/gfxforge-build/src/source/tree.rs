//! A local source, file by file. What a build can read is exactly what its key covers.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use gfxforge_store::{At, digest_file};

use crate::Result;
use crate::error::refuse;

const PLACEHOLDER: &str = "compile_error!(\"gfxforge left this file out: the package being built does not depend on its crate\");\n";

/// Files by their absolute paths.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tree {
    pub files: BTreeMap<PathBuf, File>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum File {
    Plain {
        digest: String,
        executable: bool,
    },
    /// A link that leads nowhere or in a circle. Others are followed, as their target is an input.
    Link(PathBuf),
    /// Outside the key. Cargo only needs the Rust files of other members to exist.
    Placeholder,
    /// Keyed on the part that matters, which is given here.
    Abridged(String),
    /// Outside the key, and needed whole by a tool that looks at a whole workspace.
    Unkeyed,
}

impl File {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let executable = path.metadata().at("read", path)?.permissions().mode() & 0o111 != 0;
        Ok(Self::Plain { digest: digest_file(path)?, executable })
    }

    fn key(&self) -> Option<String> {
        match self {
            Self::Plain { digest, executable: false } | Self::Abridged(digest) => {
                Some(digest.clone())
            }
            Self::Plain { digest, executable: true } => Some(format!("{digest} executable")),
            Self::Link(target) => Some(format!("link to {}", target.display())),
            Self::Placeholder | Self::Unkeyed => None,
        }
    }
}

/// Lists the files at or under `path`, less version control, build outputs and `left_out`.
pub(crate) fn list(path: &Path, left_out: &[PathBuf], files: &mut Vec<PathBuf>) -> Result<()> {
    fn descend(
        path: &Path,
        left_out: &[PathBuf],
        above: &mut Vec<PathBuf>,
        files: &mut Vec<PathBuf>,
    ) -> Result<()> {
        let real = path.is_dir().then(|| path.canonicalize()).transpose().at("resolve", path)?;
        let Some(real) = real.filter(|real| !above.iter().any(|seen| seen.starts_with(real)))
        else {
            // Sockets and pipes are not sources.
            if path.is_file() || path.is_symlink() {
                files.push(path.to_owned());
            }
            return Ok(());
        };
        let is_output =
            ["CACHEDIR.TAG", "CMakeCache.txt"].iter().any(|tag| path.join(tag).exists());
        if is_output && !above.is_empty() {
            return Ok(());
        }
        above.push(real);
        for entry in fs::read_dir(path).at("list", path)? {
            let child = entry.at("list", path)?.path();
            if !child.ends_with(".git") && !left_out.contains(&child) {
                descend(&child, left_out, above, files)?;
            }
        }
        above.pop();
        Ok(())
    }
    descend(path, left_out, &mut Vec::new(), files)
}

impl Tree {
    pub(crate) fn add(&mut self, path: PathBuf) -> Result<()> {
        let file = match fs::read_link(&path) {
            Ok(target) if !path.is_file() => File::Link(target),
            _ => File::read(&path)?,
        };
        self.files.insert(path, file);
        Ok(())
    }

    /// The keyed files, named from `folder`, with what stands for their content.
    pub(crate) fn inputs(&self, folder: &Path) -> impl Iterator<Item = (String, String)> {
        self.files.iter().filter_map(move |(path, file)| {
            let name = gfxforge_store::relative_path(folder, path);
            Some((name.to_string_lossy().into_owned(), file.key()?))
        })
    }

    /// Copies the files into `into`, and returns the copy of `folder`. Files outside `folder` keep
    /// their place relative to it. With `whole`, placeholders get their content too.
    pub(crate) fn copy(&self, folder: &Path, into: &Path, whole: bool) -> Result<PathBuf> {
        let holds_all = |top: &&Path| self.files.keys().all(|path| path.starts_with(top));
        let top = folder.ancestors().find(holds_all).unwrap_or(folder);
        let place =
            |path: &Path| into.join(path.strip_prefix(top).unwrap_or(path)).components().collect();
        for (path, file) in &self.files {
            let copy: PathBuf = place(path);
            if let Some(parent) = copy.parent() {
                fs::create_dir_all(parent).at("create", parent)?;
            }
            match file {
                File::Link(target) => symlink(target, &copy).at("create", &copy)?,
                File::Placeholder if !whole || !path.is_file() => {
                    // Were it merely empty, `include_str!` would take it without a word.
                    if path.extension().is_some_and(|extension| extension == "rs") {
                        fs::write(&copy, PLACEHOLDER).at("write", &copy)?;
                    }
                }
                _ => copy_writable(path, &copy)?,
            }
            if matches!(file, File::Plain { .. }) && File::read(&copy)? != *file {
                refuse!(
                    "{} changed after this run had read it; run the command again",
                    path.display()
                );
            }
        }
        let copy: PathBuf = place(folder);
        fs::create_dir_all(&copy).at("create", &copy)?;
        Ok(copy)
    }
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
