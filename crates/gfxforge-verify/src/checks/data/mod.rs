//! Files that a library loads for each GPU, beside the code inside it. Each kind is one module.

mod kind;
mod tensile;

pub(crate) use kind::{GpuData, Scene};

use crate::Error;

type Finder = fn(&Scene<'_>) -> Result<Vec<Box<dyn GpuData>>, Error>;

const KINDS: &[Finder] = &[tensile::find];

/// All per-GPU data that the files in play load, or that lies among them.
pub(crate) fn find(scene: &Scene<'_>) -> Result<Vec<Box<dyn GpuData>>, Error> {
    let mut all = Vec::new();
    for find in KINDS {
        all.extend(find(scene)?);
    }
    Ok(all)
}
