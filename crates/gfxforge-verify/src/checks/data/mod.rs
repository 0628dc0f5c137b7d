//! Files that a library loads for each GPU, beside the code inside it. Each kind is one module.

mod aotriton;
mod kind;
mod memo;
mod miopen;
mod rccl;
mod tensile;

use std::collections::BTreeSet;

use gfxforge_target::Target;
use rayon::prelude::*;

pub(crate) use kind::{GpuData, Scene};
pub(crate) use memo::Memo;

use crate::install::FileId;
use crate::{Error, Finding};

type Finder = fn(&Scene<'_>) -> Result<Vec<Box<dyn GpuData>>, Error>;

const KINDS: &[Finder] = &[tensile::find, aotriton::find];

/// Checks one thing that a library needs besides kernels, and does not link to, for these targets.
type Aid = fn(&Scene<'_>, FileId, &BTreeSet<Target>) -> Option<Finding>;

const AIDS: &[Aid] = &[miopen::compiler, miopen::models, rccl::algorithms];

pub(crate) fn missing_aids(
    scene: &Scene<'_>,
    asked_of: impl Fn(FileId) -> BTreeSet<Target> + Sync,
) -> Vec<Finding> {
    let subjects: Vec<_> = scene.install.subjects().map(|(id, _)| id).collect();
    let of_file = |id| {
        let asked = asked_of(id);
        AIDS.iter().filter_map(move |check| check(scene, id, &asked))
    };
    subjects.into_par_iter().flat_map_iter(of_file).collect()
}

/// All per-GPU data that the files in play load, or that lies among them.
pub(crate) fn find(scene: &Scene<'_>) -> Result<Vec<Box<dyn GpuData>>, Error> {
    let mut all = Vec::new();
    for find in KINDS {
        all.extend(find(scene)?);
    }
    Ok(all)
}
