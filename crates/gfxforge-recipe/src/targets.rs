//! The variants that name GPUs, and the one spelling of their values.

use std::collections::BTreeSet;

use gfxforge_spec::{Spec, Value, swallowed_sigil_hint};
use gfxforge_target::{CudaArch, TargetId};

use crate::{Error, Result};

/// The variant that lists AMD GPUs.
pub const AMDGPU_TARGET: &str = "amdgpu_target";
/// The variant that lists NVIDIA architectures.
pub const CUDA_ARCH: &str = "cuda_arch";
/// The variant that chooses between `rocm`, `cuda` and `cpu`.
pub const BACKEND: &str = "backend";
/// The `amdgpu_target` that stands for the GPUs present, or else the recipe's `auto` list.
pub const AUTO: &str = "auto";

/// Whether the variant called `name` lists GPUs.
pub fn is_target_list(name: &str) -> bool {
    name == AMDGPU_TARGET || name == CUDA_ARCH
}

/// The one spelling of a value of the variant `key`.
pub(crate) fn canonical_value(key: &str, value: &str) -> Result<String> {
    let parsed = match key {
        AMDGPU_TARGET if value.eq_ignore_ascii_case(AUTO) => Ok(AUTO.to_owned()),
        AMDGPU_TARGET => value.parse::<TargetId>().map(|id| id.to_string()),
        CUDA_ARCH => value.parse::<CudaArch>().map(CudaArch::value),
        _ => Ok(value.to_owned()),
    };
    parsed.map_err(|error| {
        let nearest = error.suggestion.map(|nearest| format!("did you mean `{nearest}`?"));
        Error::new(error.problem).about(value).help(swallowed_sigil_hint(key, value).or(nearest))
    })
}

/// Checks the GPU names in a spec, and gives each its one spelling.
pub(crate) fn canonicalise_targets(spec: &mut Spec) -> Result<()> {
    spec.try_for_each_node(&mut |node| {
        for (key, setting) in node.variants.iter_mut().filter(|(key, _)| is_target_list(key)) {
            let Value::Set(values) = &mut setting.value else { continue };
            *values = values.iter().map(|v| canonical_value(key, v)).collect::<Result<_>>()?;
            check_target_mix(values)?;
        }
        Ok(())
    })
}

pub(crate) fn check_target_mix(values: &BTreeSet<String>) -> Result<()> {
    if values.len() < 2 {
        return Ok(());
    }
    if values.contains(AUTO) {
        return Err(Error::new("`auto` cannot be mixed with named targets").about(AUTO));
    }
    let ids: Vec<TargetId> = values.iter().filter_map(|value| value.parse().ok()).collect();
    let mut pairs = ids.iter().flat_map(|a| ids.iter().map(move |b| (a, b)));
    let Some((a, b)) = pairs.find(|(a, b)| a < b && !a.can_share_bundle_with(**b)) else {
        return Ok(());
    };
    Err(Error::new(format!("`{a}` and `{b}` cannot be built into one library"))
        .hint("state a feature in every target of one GPU, or in none"))
}
