//! How a product is divided among a kernel's blocks. forgeblas's `division.h` does the same when it
//! runs one, and has the reasons.

use crate::fit::Fit;
use crate::problem::Size;
use crate::solution::Solution;

/// The most parts that can meet in a cluster.
pub(crate) const LARGEST_CLUSTER: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Division {
    /// Of one block's tile.
    pub(crate) rows: u64,
    /// The blocks that share their reads. Together they count as one tile.
    pub(crate) down: u64,
    pub(crate) across: u64,
    pub(crate) tiles: u64,
    /// The stages that k fills, and those of each part.
    pub(crate) steps: u64,
    pub(crate) steps_each: u64,
    pub(crate) parts: u64,
    pub(crate) in_cluster: bool,
    /// The first tiles, which are not split.
    pub(crate) whole_tiles: u64,
}

/// The blocks that run at once, in clusters of this size.
fn capacity(units: u64, resident: u64, cluster: u64) -> u64 {
    const USABLE: [u64; LARGEST_CLUSTER as usize] = [132, 132, 117, 120, 110, 102, 105, 120];
    let further = if cluster <= 2 { 132 } else { 120 };
    let of_132 = USABLE[cluster as usize - 1] + (resident - 1) * further;
    (units * of_132 / 132 / cluster).max(1) * cluster
}

/// The rounds in which `blocks` fill the GPU before their last, and the most that one compute unit
/// gets in that. Clusters leave some units out, so they double up before each unit has a block.
pub(crate) fn rounds(blocks: u64, units: u64, resident: u64, cluster: u64) -> (u64, u64) {
    let (alone, at_once) = (capacity(units, 1, cluster), capacity(units, resident, cluster));
    let full = (blocks - 1) / at_once;
    match (blocks - full * at_once).saturating_sub(alone) {
        0 => (full, 1),
        further => (full, 1 + (further * (resident - 1)).div_ceil(at_once - alone)),
    }
}

impl Division {
    /// With as much workspace as it wants.
    pub(crate) fn of(solution: Solution, fit: &Fit, size: Size, units: u64) -> Self {
        let Solution { kernel, split } = solution;
        let [m, n, k, batch] = [size.m, size.n, size.k, size.batch].map(u64::from);
        let [block_m, block_n] = [kernel.block.m, kernel.block.n].map(u64::from);
        let cluster = u64::from(kernel.cluster);
        let shares_a = block_m >= block_n && n.div_ceil(block_n).is_multiple_of(2);
        let across = if cluster == 4 || (cluster == 2 && shares_a) { 2 } else { 1 };
        let down = cluster / across;
        let columns = n.div_ceil(block_n * across) * batch;
        let tiles_of = |rows: u64| m.div_ceil(rows * down).saturating_mul(columns);

        let steps = k.div_ceil(kernel.depth.into());
        let steps_each = steps.div_ceil(split.into());
        let parts = steps.div_ceil(steps_each);
        let in_cluster = fit.splits_in_cluster && split <= LARGEST_CLUSTER && parts > 1;
        let (mut rows, tiles) = (block_m, tiles_of(block_m));
        let wave = units * u64::from(kernel.resident);
        let whole_tiles = if in_cluster { (tiles.div_ceil(wave) - 1) * wave } else { 0 };

        if let Some(body) = kernel.body().filter(|_| whole_tiles == 0) {
            let step = if kernel.kind.transposes.a { 16 } else { 32 };
            let blocks = capacity(units, 1, if in_cluster { parts } else { cluster });
            let slots = (blocks / (parts * cluster)).max(1);
            let most_down = tiles.next_multiple_of(slots) / columns;
            let least = m.div_ceil(most_down * down).max((*body.rows.start()).into());
            rows = least.next_multiple_of(step).min(block_m);
        }
        let tiles = tiles_of(rows);
        Self { rows, down, across, tiles, steps, steps_each, parts, in_cluster, whole_tiles }
    }

    pub(crate) fn cluster(&self) -> u64 {
        if self.in_cluster { self.parts } else { self.down * self.across }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clusters_share_a_compute_unit_sooner_than_single_blocks_do() {
        assert_eq!(rounds(108, 132, 2, 1), (0, 1));
        assert_eq!(rounds(108, 132, 2, 6), (0, 2));
        assert_eq!(rounds(102, 132, 2, 6), (0, 1));
        assert_eq!(rounds(4 * 132, 132, 4, 1), (0, 4));
        assert_eq!(rounds(6 * 132 + 1, 132, 4, 1), (1, 3));
    }
}
