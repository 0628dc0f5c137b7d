//! What each kind of per-GPU data must tell.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use gfxforge_inspect::elf::Elf;
use gfxforge_target::Target;

use crate::checks::device::Assessment;
use crate::checks::device::gpu::Device;
use crate::checks::loader::Process;
use crate::install::{FileId, Install, embeds_no_kernels};
use crate::{FileReport, Finding, Options};

/// Where per-GPU data is looked for.
pub(crate) struct Scene<'a> {
    pub(crate) install: &'a Install,
    pub(crate) processes: &'a [Process],
    /// The subjects, and all that they load.
    pub(crate) in_play: &'a BTreeSet<FileId>,
    pub(crate) options: &'a Options,
}

impl Scene<'_> {
    /// The folders that a library may be loaded from, and so look for its data from.
    pub(super) fn origins(&self, id: FileId) -> Vec<PathBuf> {
        let members = self.processes.iter().flat_map(|process| &process.members);
        let loaded = members.filter(|member| member.file == id);
        let folders = self.install.files[id].folders();
        loaded.flat_map(|member| member.origins.clone()).chain(folders).collect()
    }

    /// The first of `places` that is a folder, as seen from where a library lies.
    pub(super) fn folder_beside(&self, id: FileId, places: &[&str]) -> Option<PathBuf> {
        let layout = &self.install.layout;
        self.origins(id).iter().find_map(|origin| {
            let mut found = places.iter().filter_map(|place| layout.resolve(origin, place).ok());
            found.find(|path| path.is_dir())
        })
    }

    /// A file's content, if it is a library with a string that ends in `sign`.
    pub(super) fn library_with(&self, id: FileId, sign: &'static str) -> Option<Elf<'_>> {
        let file = &self.install.files[id];
        let binary = file.binary.as_ref().filter(|binary| !binary.linkage.is_program)?;
        let elf = binary.elf().filter(|_| !embeds_no_kernels(&file.soname()))?;
        elf.strings_from(sign).any(|string| string == sign.as_bytes()).then_some(elf)
    }
}

/// One library's per-GPU files.
pub(crate) trait GpuData {
    /// The library that loads them, if it is among the files.
    fn host(&self) -> Option<FileId>;

    /// The row of the grid that they count towards: the host's name, or else their folder's.
    fn name(&self) -> &str;

    /// The real folders that hold them.
    fn folders(&self) -> Vec<&Path>;

    /// The GPUs that they are named for.
    fn targets(&self) -> BTreeSet<Target>;

    /// The GPUs whose files cannot be left out if those of `target` are to stay.
    fn companions(&self, _target: Target) -> Vec<Target> {
        Vec::new()
    }

    /// Real paths of code among them that is judged like any loose file.
    fn loose_files(&self, _install: &Install) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Checks them for each device, none of which is a generic family.
    fn follow(&self, install: &Install, devices: &[Device]) -> Vec<Followed>;

    /// The finding for a host that has no such files at all, where no GPU was asked for.
    fn absence(&self) -> Finding;
}

/// What one GPU's files came to.
#[derive(Clone)]
pub(crate) struct Followed {
    pub(crate) assessment: Assessment,
    /// The index entries that were followed to their kernel.
    pub(crate) solutions: usize,
    /// The code files that were read, by real path.
    pub(crate) files: Vec<(PathBuf, FileReport)>,
}
