//! Kernels that do nothing on one GPU. Libraries keep such kernels on purpose, for a fast path on a
//! few GPUs, so only those that look forgotten are told of.

use std::collections::BTreeSet;

use gfxforge_inspect::device::{Bundle, CodeObject, CodeTarget};
use gfxforge_target::Processor;

/// The positions of the kernels that are hollow in `object`, and that work on a GPU of the same
/// architecture, or on at least half of the bundle's GPUs.
pub(crate) fn forgotten(bundle: &Bundle, object: &CodeObject) -> Vec<u32> {
    let mut hollow = bundle.hollow_only_in(object);
    let Some(own) = processor(object).filter(|_| !hollow.is_empty()) else { return Vec::new() };
    let all: BTreeSet<Processor> = bundle.objects.iter().filter_map(processor).collect();
    hollow.retain(|at| {
        let has = |list: &[u32]| list.binary_search(at).is_ok();
        let working =
            bundle.objects.iter().filter(|other| !has(&other.hollow) && !has(&other.lacks));
        let working: BTreeSet<Processor> = working.filter_map(processor).collect();
        working.len() * 2 >= all.len()
            || working.iter().any(|other| other.architecture() == own.architecture())
    });
    hollow
}

fn processor(object: &CodeObject) -> Option<Processor> {
    let CodeTarget::Amd(id) = object.target else { return None };
    Some(id.processor)
}
