//! All the sources of one build: the main one, its resources and its patches.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use gfxforge_recipe::{Patch, Resource};
use gfxforge_store::{At, Key, digest_bytes};

use super::{Fetcher, Origin, copy_all};
use crate::Result;
use crate::error::refuse;
use crate::system::program;

#[derive(Debug)]
pub(crate) struct Sources {
    pub main: Arc<Origin>,
    pub subdir: Option<PathBuf>,
    pub resources: Vec<(Resource, Arc<Origin>)>,
    /// Each with the text that is keyed, whatever becomes of its file.
    pub patches: Vec<(Patch, Vec<u8>)>,
}

/// Where the private copies are.
pub(crate) struct Layout {
    pub source: PathBuf,
    /// The project's folder in the source.
    pub project: PathBuf,
    pub resources: BTreeMap<String, PathBuf>,
}

impl Sources {
    pub(crate) fn add_to(&self, key: &mut Key) {
        key.share(self.main.inputs.clone());
        if let Some(subdir) = &self.subdir {
            key.set("recipe subdir", subdir.to_string_lossy());
        }
        self.resources.iter().for_each(|(_, origin)| key.share(origin.inputs.clone()));
        for (number, (patch, text)) in (1..).zip(&self.patches) {
            let name = patch.file.file_name().unwrap_or_default().display();
            key.set(format!("patch {number} {name}"), digest_bytes(text));
        }
    }

    /// Puts copies into `private`, fetched and patched.
    pub(crate) fn lay_out(&self, fetcher: &Fetcher<'_>, private: &Path) -> Result<Layout> {
        let source = self.main.copy(fetcher, &private.join("source"))?;
        let mut resources = BTreeMap::new();
        for (at, (resource, origin)) in self.resources.iter().enumerate() {
            let mut folder = origin.copy(fetcher, &private.join(format!("resource-{at}")))?;
            if let Some(destination) = &resource.destination {
                let destination = source.join(destination);
                require_inside(&destination, private)?;
                copy_all(&folder, &destination)?;
                folder = destination;
            }
            resources.insert(resource.name.clone(), folder);
        }
        let project = self.subdir.as_ref().map_or(source.clone(), |subdir| source.join(subdir));
        if !project.is_dir() {
            let subdir = self.subdir.as_ref().unwrap_or(&project);
            refuse!("the source has no folder {}; check `subdir` in the recipe", subdir.display());
        }
        for (patch, text) in &self.patches {
            let copy = private.join("patches").join(patch.file.file_name().unwrap_or_default());
            gfxforge_store::write_atomically(&copy, text.as_slice())?;
            let mut command = Command::new(program("patch")?);
            command.env_clear().args(["--batch", "--forward", "--no-backup-if-mismatch"]);
            command.arg(format!("--strip={}", patch.strip)).arg("--input").arg(&copy);
            fetcher.log.run(command.current_dir(&source))?;
        }
        Ok(Layout { source, project, resources })
    }

    /// Adds the files that only tests may see to the copy in `private`.
    pub(crate) fn fill_in(&self, private: &Path) -> Result<()> {
        self.main.fill_in(&private.join("source"))
    }

    pub(crate) fn read_patch(patch: &Patch) -> Result<(Patch, Vec<u8>)> {
        Ok((patch.clone(), fs::read(&patch.file).at("read", &patch.file)?))
    }
}

/// A fetched source may hold a link to anywhere, and nothing is written through one.
pub(crate) fn require_inside(path: &Path, folder: &Path) -> Result<()> {
    let real = path.ancestors().find_map(|existing| existing.canonicalize().ok());
    if !real.is_some_and(|real| real.starts_with(folder)) {
        refuse!("{} leads out of the build's folder through a link", path.display());
    }
    Ok(())
}
