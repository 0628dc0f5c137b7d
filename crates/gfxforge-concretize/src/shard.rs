//! Splits cells evenly, keeping those that share work together.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use gfxforge_recipe::{AMDGPU_TARGET, BACKEND, CUDA_ARCH};

use crate::Graph;

/// Names for the work that cells can share: each build, and each target's device passes.
pub fn shared_work(cell: &Graph) -> Vec<String> {
    let nodes = &cell.nodes;
    let build = |index: usize| {
        let below = cell.below(index).into_iter().chain([index]);
        below.map(|each| nodes[each].to_string()).collect::<Vec<_>>().join(" ^")
    };
    let passes = nodes.iter().flat_map(|node| {
        let targets = [AMDGPU_TARGET, CUDA_ARCH, BACKEND].map(|variant| node.values(variant));
        let targets = targets.into_iter().find(|values| !values.is_empty()).unwrap_or_default();
        targets.into_iter().map(|target| format!("{} for {target}", node.name))
    });
    (0..nodes.len()).map(build).chain(passes).collect()
}

/// Splits cells into `shards` lists of indexes whose lengths differ by one at most.
///
/// `work[i]` names what cell `i` builds. Work that few cells share binds them more tightly than
/// work that most do, which several shards will repeat in any case.
pub fn split<K: Ord>(work: &[Vec<K>], shards: usize) -> Vec<Vec<usize>> {
    let mut users: BTreeMap<&K, BTreeSet<usize>> = BTreeMap::new();
    for (cell, items) in work.iter().enumerate() {
        for item in items {
            users.entry(item).or_default().insert(cell);
        }
    }
    users.retain(|_, cells| cells.len() > 1);
    let weight = |item: &K| users.get(item).map_or(0, |cells| work.len() / cells.len());
    let ties: Vec<usize> = work.iter().map(|items| items.iter().map(weight).sum()).collect();
    // The most tightly bound first, and else in the matrix's order.
    let rank = |cell: usize| (std::cmp::Reverse(ties[cell]), cell);
    let mut left: BTreeSet<_> = (0..work.len()).map(rank).collect();

    let mut all = Vec::new();
    for shard in 0..shards {
        let size = left.len().div_ceil(shards - shard);
        let (mut cells, mut built) = (Vec::new(), BTreeSet::new());
        let mut pull = BTreeMap::new();
        let mut nearest = BinaryHeap::new();
        while cells.len() < size {
            let mut related = std::iter::from_fn(|| nearest.pop()).map(|(_, rank)| rank);
            // With nothing related left, a loose cell fills the place and no group is torn.
            let unrelated = if cells.is_empty() { left.first() } else { left.last() };
            let Some(next) = related.find(|rank| left.contains(rank)).or(unrelated.copied()) else {
                break;
            };
            left.remove(&next);
            cells.push(next.1);
            for item in work[next.1].iter().filter(|&item| built.insert(item)) {
                for &user in users.get(item).into_iter().flatten() {
                    let pull = pull.entry(user).or_insert(0);
                    *pull += weight(item);
                    nearest.push((*pull, rank(user)));
                }
            }
        }
        cells.sort_unstable();
        all.push(cells);
    }
    all.sort_by_key(|cells| cells.first().copied().unwrap_or(usize::MAX));
    all
}
