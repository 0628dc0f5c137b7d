//! Tensile kernel libraries. Each library that has one is a module, which `signs` lists.

mod convention;
mod extras;
mod folder;
mod follow;
mod hipblaslt;
mod hipsparselt;
mod kernels;
mod library;
mod modes;
mod rocblas;
mod signs;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use gfxforge_target::Target;
use rayon::prelude::*;

use super::kind::{Followed, GpuData, Scene};
use crate::checks::device::gpu::Device;
use crate::install::kernel_files::TRANSFORM;
use crate::install::{Entry, FileId, Install, embeds_no_kernels};
use crate::{Code, Error, Finding};
use library::KernelLibrary;
use signs::Signs;

struct Tensile {
    host: Option<FileId>,
    library: KernelLibrary,
}

pub(super) fn find(scene: &Scene<'_>) -> Result<Vec<Box<dyn GpuData>>, Error> {
    let Scene { install, in_play, options, .. } = scene;
    let layout = &install.layout;
    let overrides = layout.option_folders(&options.tensile_dir)?;
    let with_signs = |&id: &FileId| {
        let file = &install.files[id];
        (!embeds_no_kernels(&file.soname())).then(|| Some((id, Signs::of(file)?)))?
    };
    let hosts: Vec<_> = in_play.par_iter().filter_map(with_signs).collect();
    let kinds: BTreeSet<_> = hosts.iter().map(|host| host.1.convention.project).collect();
    let hosted = |&(id, ref signs): &(FileId, Signs)| {
        let default = match layout.folders_in(signs.convention.variable) {
            Some(set_by_image) => set_by_image.into_iter().next(),
            None => scene.folder_beside(id, &signs.places()),
        };
        let name = install.files[id].name();
        let library = KernelLibrary::of(layout, name, signs, default, &overrides, kinds.len() == 1);
        Tensile { host: Some(id), library }
    };
    let mut all: Vec<_> = hosts.iter().map(hosted).collect();

    // A package whose kernel files no library leads to, such as a data package, answers for them.
    let folders = all.iter().flat_map(GpuData::folders).map(|folder| install.entry(folder));
    let hosts = hosts.iter().map(|host| install.files[host.0].entry.clone());
    let reached: BTreeSet<_> = folders.chain(hosts).map(|entry| install.owner(&entry)).collect();
    for package in (0..install.packages.len()).filter(|&at| !reached.contains(&Some(at))) {
        let is_own = |entry: &&Entry| install.owner(entry) == Some(package);
        let files = install.kernel_files.values().filter(is_own).map(|entry| entry.path.as_path());
        let overrides = if reached.is_empty() { &overrides[..] } else { &[] };
        let unhosted = KernelLibrary::unowned(layout, files, overrides).into_iter();
        all.extend(unhosted.map(|library| Tensile { host: None, library }));
    }
    Ok(all.into_iter().map(|each| Box::new(each) as _).collect())
}

impl GpuData for Tensile {
    fn host(&self) -> Option<FileId> {
        self.host
    }

    fn name(&self) -> &str {
        &self.library.owner
    }

    fn folders(&self) -> Vec<&Path> {
        self.library.folders.iter().map(|folder| folder.path.as_path()).collect()
    }

    fn targets(&self) -> BTreeSet<Target> {
        self.library.targets()
    }

    fn loose_files(&self, install: &Install) -> Vec<PathBuf> {
        let folders = self.library.folders.iter();
        folders.filter_map(|folder| folder.file(&install.layout, TRANSFORM)).collect()
    }

    fn follow(&self, install: &Install, devices: &[Device]) -> Vec<Followed> {
        let outcomes = modes::follow_each(install, &self.library, devices).into_iter();
        let followed = |kernels::Outcome { assessment, solutions, files, .. }| Followed {
            assessment,
            solutions,
            files,
        };
        outcomes.map(followed).collect()
    }

    fn absence(&self) -> Finding {
        let message = format!("{} loads Tensile files, and none are where it looks", self.name());
        Finding::new(Code::MissingKernelLibrary, message).file(self.name())
    }
}
