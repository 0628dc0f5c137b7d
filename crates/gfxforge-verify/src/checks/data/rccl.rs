//! RCCL. Its kernels are inside it, but a build with MSCCL also reads a folder of algorithms.

use std::collections::BTreeSet;

use gfxforge_target::{Architecture, Target};

use super::kind::Scene;
use crate::checks::device::gpu;
use crate::install::FileId;
use crate::{Code, Finding};

const PLACES: [&str; 2] = ["msccl-algorithms", "../share/rccl/msccl-algorithms"];

/// It is a warning, as only a node of fully linked Instinct GPUs turns MSCCL on by itself.
pub(super) fn algorithms(
    scene: &Scene<'_>,
    id: FileId,
    asked: &BTreeSet<Target>,
) -> Option<Finding> {
    let file = &scene.install.files[id];
    let is_instinct = |target: &Target| {
        matches!(target, Target::Amd(id)
            if (Architecture::Cdna2..=Architecture::Cdna3).contains(&id.processor.architecture()))
    };
    file.objects().filter_map(|object| gpu::built_for(&object.target)).find(is_instinct)?;
    (asked.is_empty() || asked.iter().any(is_instinct)).then_some(())?;
    scene.library_with(id, PLACES[0])?;
    scene.folder_beside(id, &PLACES).is_none().then(|| {
        let message = format!(
            "{} finds neither {}, and so makes no communicator where MSCCL is on",
            file.name(),
            PLACES.join(" nor ")
        );
        Finding::new(Code::MissingFile, message).file(file.name()).library(PLACES[1])
    })
}
