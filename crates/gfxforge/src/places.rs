//! Where a command finds its store and its recipes.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gfxforge_recipe::Repository;
use gfxforge_store::{Store, digest_bytes};

use crate::global::{Global, OwnRecipes};

impl Global {
    pub(crate) fn store_root(&self) -> Result<PathBuf> {
        let default = || Some(gfxforge_build::user_cache()?.join("store"));
        self.store
            .clone()
            .or_else(|| path_variable("GFXFORGE_STORE"))
            .or_else(default)
            .context("there is no home folder for the store; set GFXFORGE_STORE")
    }

    pub(crate) fn open_store(&self) -> Result<Store> {
        Ok(Store::open(&self.store_root()?)?)
    }

    pub(crate) fn repository(&self) -> Result<Repository> {
        Ok(Repository::load(&self.recipe_folders()?)?)
    }

    /// Earlier folders win.
    pub(crate) fn recipe_folders(&self) -> Result<Vec<PathBuf>> {
        let mut folders = self.folders_on_disk();
        if let Some(OwnRecipes::Archive(archive)) = self.own_recipes
            && !Path::new("recipes").is_dir()
        {
            folders
                .push(unpack_once(archive, &self.store_root()?.join("builtin"))?.join("recipes"));
        }
        Ok(folders)
    }

    /// The recipe folders other than the built-in one.
    pub(crate) fn folders_on_disk(&self) -> Vec<PathBuf> {
        let own = match &self.own_recipes {
            Some(OwnRecipes::Folder(folder)) => Some(folder.clone()),
            _ => Some(PathBuf::from("recipes")).filter(|folder| folder.is_dir()),
        };
        self.recipes.iter().cloned().chain(own).collect()
    }
}

/// CI engines turn a setting that is left out into an empty variable.
fn path_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn unpack_once(archive: &[u8], parent: &Path) -> Result<PathBuf> {
    let folder = parent.join(&digest_bytes(archive)[..16]);
    let unpack = || -> Result<()> {
        fs::create_dir_all(parent)?;
        let scratch = tempfile::tempdir_in(parent)?;
        let (file, unpacked) =
            (scratch.path().join("builtin.tar"), scratch.path().join("unpacked"));
        fs::write(&file, archive)?;
        gfxforge_archive::unpack(&file, &unpacked)?;
        // Another process may have been quicker.
        fs::rename(unpacked, &folder)
            .or_else(|error| if folder.is_dir() { Ok(()) } else { Err(error.into()) })
    };
    if !folder.is_dir() {
        unpack().with_context(|| {
            format!("cannot unpack the built-in recipes into {}", parent.display())
        })?;
    }
    Ok(folder)
}
