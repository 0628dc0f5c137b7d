//! One source, pinned by its content.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use gfxforge_recipe::{Source, hide_logins};
use gfxforge_store::{At, Inputs};
use walkdir::WalkDir;

use super::fetch::{Fetcher, file_name};
use super::{Tree, list};
use crate::Result;
use crate::error::refuse;
use crate::system::program;

#[derive(Debug)]
pub(crate) struct Origin {
    /// Only names and content count, so a mirror's address or a moved checkout is the same source.
    pub inputs: Arc<Inputs>,
    place: Place,
}

#[derive(Debug)]
enum Place {
    Local { folder: PathBuf, tree: Tree },
    Url { url: String, sha256: String },
    Git { url: String, commit: String, submodules: bool },
}

impl Origin {
    /// Fails if the program that fetches `source` is missing.
    pub(crate) fn check_tools(source: &Source) -> Result<()> {
        match source {
            Source::Url { .. } => program("curl").map(drop),
            Source::Git { .. } => program("git").map(drop),
            Source::Path { .. } => Ok(()),
        }
    }

    /// `select` makes the tree of a local source from its folder and all that is listed in it.
    pub(crate) fn read(
        source: &Source,
        label: &str,
        recipe: &Path,
        select: impl FnOnce(&Path, Vec<PathBuf>) -> Result<Tree>,
    ) -> Result<Self> {
        let one = |value: String| Inputs::from([(label.to_owned(), value)]);
        let (inputs, place) = match source.clone() {
            Source::Url { url, sha256 } => {
                let name = file_name(&hide_logins(&url)).display().to_string();
                (one(format!("{name} with sha256 {sha256}")), Place::Url { url, sha256 })
            }
            Source::Git { url, commit, submodules } => {
                let parts = if submodules { " with submodules" } else { "" };
                (one(format!("commit {commit}{parts}")), Place::Git { url, commit, submodules })
            }
            Source::Path { path, include } => {
                let (folder, files) = list_local(&path, &include, recipe)?;
                let tree = select(&folder, files)?;
                (tree.inputs(label, &folder), Place::Local { folder, tree })
            }
        };
        Ok(Self { inputs: inputs.into(), place })
    }

    /// Its folder, if it is on this machine.
    pub(crate) fn folder(&self) -> Option<&Path> {
        if let Place::Local { folder, .. } = &self.place { Some(folder) } else { None }
    }

    /// Makes a private copy in `into`, and returns the folder of it that stands for the source.
    pub(super) fn copy(&self, fetcher: &Fetcher<'_>, into: &Path) -> Result<PathBuf> {
        match &self.place {
            Place::Local { folder, tree } => return tree.copy(folder, into),
            Place::Url { url, sha256 } => fetcher.url(url, sha256, into)?,
            Place::Git { url, commit, submodules } => {
                fetcher.git(url, commit, *submodules, into)?
            }
        }
        // With one time for all, no rule of Make's depends on the order of copying.
        let time = SystemTime::now();
        for entry in
            WalkDir::new(into).into_iter().flatten().filter(|each| each.file_type().is_file())
        {
            File::open(entry.path())
                .and_then(|file| file.set_modified(time))
                .at("touch", entry.path())?;
        }
        Ok(into.to_owned())
    }

    pub(super) fn fill_in(&self, into: &Path) -> Result<()> {
        let Place::Local { folder, tree } = &self.place else { return Ok(()) };
        tree.fill_in(folder, into)
    }
}

fn list_local(path: &Path, include: &[PathBuf], recipe: &Path) -> Result<(PathBuf, Vec<PathBuf>)> {
    let path = path.canonicalize().at("find the source", path)?;
    let folder = if path.is_file() { path.with_file_name("") } else { path.clone() };
    let mut files = Vec::new();
    if include.is_empty() {
        list(&path, &orchestration_files(recipe, &folder)?, &mut files)?;
    }
    for part in include.iter().map(|part| path.join(part).components().collect::<PathBuf>()) {
        if !part.exists() {
            refuse!("`include` names {}, which does not exist", part.display());
        }
        let listed = files.len();
        list(&part, &[], &mut files)?;
        if files.len() == listed {
            files.push(part);
        }
    }
    Ok((folder, files))
}

/// A project that holds its own recipes must not be rebuilt for a change to its matrix or lock file.
fn orchestration_files(recipe: &Path, source: &Path) -> Result<Vec<PathBuf>> {
    let recipes = recipe.canonicalize().at("find", recipe)?.with_file_name("");
    Ok(if recipes == source {
        ["matrix.toml", "matrix.lock", "site.toml"].map(|name| source.join(name)).into()
    } else {
        vec![recipes]
    })
}
