//! Sources: what stands for them in a key, and how a build gets its private copy.

mod fetch;
mod tree;
mod workspace;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gfxforge_recipe::Source;
use gfxforge_store::{At, Key, Memo};

pub(crate) use self::fetch::Fetcher;
use self::tree::Tree;
pub(crate) use self::tree::copy_all;
use self::workspace::Workspace;
pub(crate) use self::workspace::{metadata, read_table};
use crate::Result;
use crate::error::refuse;
use crate::tools::Rust;

/// A source, pinned by its content.
#[derive(Clone, Debug)]
pub(crate) enum Origin {
    Local(Arc<Local>),
    Url { url: String, sha256: String },
    Git { url: String, commit: String, submodules: bool },
}

#[derive(Debug)]
pub(crate) struct Local {
    folder: PathBuf,
    tree: Tree,
    /// For a Cargo package, the published crates that it is locked to.
    crates: BTreeMap<String, String>,
}

/// The Cargo package that a source is read for.
pub(crate) struct CargoProject<'a> {
    pub memo: &'a Memo<'a>,
    pub rust: &'a Rust,
    pub package: &'a str,
    pub subdir: Option<&'a Path>,
    pub is_consumer: bool,
}

impl Origin {
    pub(crate) fn read(
        source: &Source,
        recipe: &Path,
        cargo: Option<CargoProject<'_>>,
    ) -> Result<Self> {
        Ok(match source.clone() {
            Source::Url { url, sha256 } => Self::Url { url, sha256 },
            Source::Git { url, commit, submodules } => Self::Git { url, commit, submodules },
            Source::Path { path, include } => {
                Self::Local(Local::read(&path, &include, recipe, cargo)?.into())
            }
        })
    }

    /// Only names and content count, so a mirror's address or a moved checkout is the same source.
    pub(crate) fn add_to(&self, key: &mut Key, label: &str) {
        match self {
            Self::Url { url, sha256 } => {
                key.set(label, format!("{} with sha256 {sha256}", fetch::file_name(url).display()));
            }
            Self::Git { commit, submodules, .. } => {
                let parts = if *submodules { " with submodules" } else { "" };
                key.set(label, format!("commit {commit}{parts}"));
            }
            Self::Local(local) => {
                for (file, content) in local.tree.inputs(&local.folder) {
                    key.set(format!("{label} {file}"), content);
                }
                for (name, pin) in &local.crates {
                    key.set(format!("crate {name}"), pin);
                }
            }
        }
    }

    /// Makes a private copy in `into`, and returns the folder of it that stands for the source.
    pub(crate) fn copy(
        &self,
        fetcher: &Fetcher<'_>,
        into: &Path,
        for_tests: bool,
    ) -> Result<PathBuf> {
        match self {
            Self::Local(local) => return local.tree.copy(&local.folder, into, for_tests),
            Self::Url { url, sha256 } => fetcher.url(url, sha256, into)?,
            Self::Git { url, commit, submodules } => fetcher.git(url, commit, *submodules, into)?,
        }
        Ok(into.to_owned())
    }
}

impl Local {
    fn read(
        path: &Path,
        include: &[PathBuf],
        recipe: &Path,
        cargo: Option<CargoProject<'_>>,
    ) -> Result<Self> {
        let path = path.canonicalize().at("find the source", path)?;
        let folder = if path.is_file() { path.with_file_name("") } else { path.clone() };
        let left_out = orchestration_files(recipe, &folder)?;
        let mut files = Vec::new();
        if include.is_empty() {
            tree::list(&path, &left_out, &mut files)?;
        }
        for part in include.iter().map(|part| path.join(part).components().collect::<PathBuf>()) {
            if !part.exists() {
                refuse!("`include` names {}, which does not exist", part.display());
            }
            tree::list(&part, &[], &mut files)?;
        }

        let Some(cargo) = cargo else {
            let mut tree = Tree::default();
            files.into_iter().try_for_each(|file| tree.add(file))?;
            return Ok(Self { folder, tree, crates: BTreeMap::new() });
        };
        let project: PathBuf =
            folder.join(cargo.subdir.unwrap_or(Path::new(""))).components().collect();
        let workspace = Workspace::load(cargo.memo, cargo.rust, &project)?;
        let (tree, crates) = workspace.tree_of(cargo.package, cargo.is_consumer, &folder, files)?;
        Ok(Self { folder, tree, crates })
    }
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
