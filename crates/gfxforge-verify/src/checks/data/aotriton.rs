//! aotriton, which has PyTorch's attention kernels. Its library names each pack that it opens.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gfxforge_inspect::aotriton::check_pack;
use gfxforge_target::{Processor, Target};
use rayon::prelude::*;

use super::kind::{Followed, GpuData, Scene};
use crate::checks::device::Assessment;
use crate::checks::device::gpu::Device;
use crate::install::{FileId, Install, map};
use crate::names::text;
use crate::{Code, Coverage, Error, Finding, Severity};

/// Beside the library. It has a subfolder for each GPU or series, such as `amd-gfx110x`.
const IMAGES: &str = "aotriton.images";

struct Images {
    host: FileId,
    name: String,
    /// The real path of [`IMAGES`].
    folder: Option<PathBuf>,
    /// The subfolders that are there.
    present: BTreeSet<String>,
    /// The packs that the library names, by subfolder.
    named: BTreeMap<String, BTreeSet<String>>,
}

pub(super) fn find(scene: &Scene<'_>) -> Result<Vec<Box<dyn GpuData>>, Error> {
    let layout = &scene.install.layout;
    let images = |&host: &FileId| {
        let file = &scene.install.files[host];
        let elf = scene.library_with(host, IMAGES)?;
        let mut named = BTreeMap::<_, BTreeSet<_>>::new();
        for path in elf.strings_from("amd-gfx").map(text) {
            // Before it had zip files, the library added the extension itself.
            let end = if path.ends_with(".zip") || path.ends_with(".aks2") { "" } else { ".aks2" };
            if let Some((subfolder, _)) =
                path.split_once('/').filter(|(_, rest)| rest.contains('/'))
            {
                named.entry(subfolder.to_owned()).or_default().insert(format!("{path}{end}"));
            }
        }
        if named.is_empty() && !file.soname().contains("aotriton") {
            return None;
        }
        let folder = scene.folder_beside(host, &[IMAGES]);
        let present = folder.as_deref().map(|folder| layout.list(folder)).unwrap_or_default();
        Some(Images { host, name: file.name().to_owned(), folder, present, named })
    };
    let all: Vec<_> = scene.in_play.par_iter().filter_map(images).collect();
    Ok(all.into_iter().map(|each| Box::new(each) as _).collect())
}

/// The GPUs that a subfolder is for. An `x` stands for any one character.
fn gpus_of(subfolder: &str) -> impl Iterator<Item = Target> {
    let pattern = subfolder.strip_prefix("amd-gfx").unwrap_or_default();
    let fits = move |gpu: &Processor| {
        let number = gpu.name().trim_start_matches("gfx");
        number.len() == pattern.len()
            && number
                .bytes()
                .zip(pattern.bytes())
                .all(|(own, wanted)| wanted == own || wanted == b'x')
    };
    Processor::all().filter(fits).map(|gpu| Target::Amd(gpu.into()))
}

impl Images {
    fn assess(&self, install: &Install, device: &Device) -> Assessment {
        let mut assessment = Assessment::new(Default::default());
        let (name, processor) = (&self.name, device.processor());
        let is_for_it =
            |subfolder: &&String| gpus_of(subfolder).any(|gpu| gpu.to_string() == processor);
        let lack = |why: String| {
            let message = format!("{name} has no kernel images for {processor}: {why}");
            Finding::new(Code::MissingKernelLibrary, message).file(name).target(device.target)
        };
        let Some(subfolder) = self.named.keys().find(is_for_it) else {
            let is_served = self.named.is_empty() && self.present.iter().any(|at| is_for_it(&at));
            if !is_served && matches!(device.target, Target::Amd(_)) {
                // It supports few GPUs, and on the others PyTorch takes a slower way.
                let finding = lack("it was not built for that GPU".to_owned());
                assessment.add(Coverage::Partial, finding.severity(Severity::Warning));
            }
            return assessment;
        };
        let Some(folder) = self.folder.as_ref().filter(|_| self.present.contains(subfolder)) else {
            assessment
                .add(Coverage::Missing, lack(format!("{IMAGES}/{subfolder} is not beside it")));
            return assessment;
        };
        let fault = |pack: &String| {
            let Ok(path) = install.layout.resolve(folder, pack) else {
                let path = install.layout.name(&folder.join(pack));
                let message = format!("{path} is absent, and {name} loads it on {}", device.target);
                return Some((
                    Coverage::Missing,
                    Finding::new(Code::MissingKernelFile, message).file(path),
                ));
            };
            let problem = map(&path).and_then(|data| check_pack(&data)).err()?;
            Some((
                Coverage::from(&problem),
                Finding::of_problem(&install.entry(&path).name, &problem),
            ))
        };
        for (coverage, finding) in
            self.named[subfolder].par_iter().filter_map(fault).collect::<Vec<_>>()
        {
            assessment.add(coverage, finding.library(name).target(device.target));
        }
        assessment
    }
}

impl GpuData for Images {
    fn host(&self) -> Option<FileId> {
        Some(self.host)
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn folders(&self) -> Vec<&Path> {
        self.folder.as_deref().into_iter().collect()
    }

    fn targets(&self) -> BTreeSet<Target> {
        let is_used =
            |subfolder: &&String| self.named.is_empty() || self.named.contains_key(*subfolder);
        self.present.iter().filter(is_used).flat_map(|subfolder| gpus_of(subfolder)).collect()
    }

    fn companions(&self, target: Target) -> Vec<Target> {
        let series = self.present.iter().map(|subfolder| Vec::from_iter(gpus_of(subfolder)));
        series.filter(|gpus| gpus.contains(&target)).flatten().collect()
    }

    fn follow(&self, install: &Install, devices: &[Device]) -> Vec<Followed> {
        let followed = |device| Followed {
            assessment: self.assess(install, device),
            solutions: 0,
            files: Vec::new(),
        };
        devices.iter().map(followed).collect()
    }

    fn absence(&self) -> Finding {
        let message =
            format!("{} loads its kernels from {IMAGES} beside it, and finds none", self.name);
        Finding::new(Code::MissingKernelLibrary, message).file(&self.name)
    }
}
