//! Files that a library loads for each GPU, beside the code inside it. Each kind is one module.

mod aotriton;
mod kind;
mod miopen;
mod rccl;
mod tensile;

use rayon::prelude::*;

pub(crate) use kind::{GpuData, Scene};

use crate::install::FileId;
use crate::{Error, Finding};

type Finder = fn(&Scene<'_>) -> Result<Vec<Box<dyn GpuData>>, Error>;

const KINDS: &[Finder] = &[tensile::find, aotriton::find];

/// Checks of what a library needs on every GPU alike, and does not link to.
const AIDS: &[fn(&Scene<'_>, FileId) -> Option<Finding>] = &[miopen::check, rccl::check];

pub(crate) fn missing_aids(scene: &Scene<'_>) -> Vec<Finding> {
    let subjects: Vec<_> = scene.install.subjects().map(|(id, _)| id).collect();
    let of_file = |id| AIDS.iter().filter_map(move |check| check(scene, id));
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
