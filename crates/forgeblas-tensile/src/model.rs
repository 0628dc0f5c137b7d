//! Untuned logic, from a model of occupancy and reuse, for GPUs that nobody has measured.

use crate::fit::Fit;
use crate::instruction::Instruction;
use crate::logic::{Logic, Row};
use crate::problem::{Kind, Size};
use crate::solution::Solution;
use crate::target::{Family, Target};
use crate::{candidates, choose};

const SIZES: [Size; 9] = [
    Size::cube(256),
    Size::cube(1024),
    Size::cube(4096),
    Size::new(8192, 8192, 256),
    Size::new(256, 256, 65536),
    Size::cube(64).times(1024),
    Size::cube(255),
    Size::cube(1025),
    Size::new(255, 255, 65535),
];

/// What a compute unit reads in a cycle from the cache and from shared memory, in bytes.
const CACHE_BYTES: f64 = 32.0;
const SHARED_BYTES: f64 = 128.0;
/// How many lanes of a compute unit can start a read in a cycle.
const READS: f64 = 16.0;
/// The cycles that a read from memory takes, and that a second launch takes.
const LATENCY: f64 = 600.0;
const LAUNCH: f64 = 6000.0;

pub(crate) fn logic(target: &Target) -> Logic {
    let family = target.family;
    let mut estimates = Vec::new();
    for kind in Kind::all() {
        for kernel in candidates::kernels(family, kind) {
            for size in SIZES {
                for solution in candidates::solutions(family, kernel, size) {
                    let microseconds = cycles(family, solution, size);
                    estimates.push(Row {
                        kind,
                        size: Some(size),
                        solution: Some(solution),
                        microseconds,
                    });
                }
            }
        }
    }
    // Build time is what people turn the library off for, so a guess gets few kernels.
    let most_kernels = if family == Family::Cpu { 1 } else { 2 };
    let mut rows = choose::best_rows(&estimates, most_kernels);
    rows.iter_mut().for_each(|row| row.microseconds = None);
    Logic { target: target.clone(), device: None, rows }
}

/// The multiply-adds that a compute unit does in a cycle.
fn peak(solution: Solution) -> f64 {
    let bytes = solution.kernel.kind.input.bytes();
    match solution.kernel.instruction {
        Instruction::Fma if bytes == 8 => 32.0,
        Instruction::Fma => 64.0,
        Instruction::Matrix(_) if bytes >= 4 => 128.0,
        Instruction::Matrix(_) => 512.0,
        Instruction::Wgmma => 4096.0,
    }
}

/// How long the busiest compute unit works.
fn cycles(family: Family, solution: Solution, size: Size) -> Option<f64> {
    let Solution { kernel, split } = solution;
    let fit = Fit::of(&kernel, family).ok()?;
    let blocks =
        (kernel.tiles(size) * u64::from(split)).div_ceil(family.compute_units().into()) as f64;
    let together = f64::from(fit.occupancy(family)).min(blocks);

    // Reuse: a larger tile reads less for each product.
    let area = f64::from(kernel.block.m * kernel.block.n);
    let elements = f64::from((kernel.block.m + kernel.block.n) * kernel.depth);
    let arithmetic = area * f64::from(kernel.depth) / peak(solution);
    let reading = elements * f64::from(kernel.kind.input.bytes()) / CACHE_BYTES;
    let addressing = elements / f64::from(kernel.vector) / READS;
    // Likewise in shared memory, for the tile of a lane or of a wave.
    let owner = kernel.thread.unwrap_or(kernel.wave);
    let shared_elements =
        area * f64::from(kernel.depth * (owner.m + owner.n)) / f64::from(owner.m * owner.n);
    let sharing = shared_elements * f64::from(kernel.kind.input.bytes()) / SHARED_BYTES;
    // These three overlap, though not perfectly.
    let longest = arithmetic.max(reading).max(sharing);
    let stage = 0.75 * longest + 0.25 * (arithmetic + reading + sharing) + addressing;
    // Occupancy: while one block waits for its reads, the others on the unit work.
    let stage = stage.max(LATENCY / together);

    let stages = f64::from(size.k.div_ceil(split).div_ceil(kernel.depth));
    let writing =
        area * f64::from(kernel.kind.input.sum_bytes()) / CACHE_BYTES + 2.0 * LATENCY / together;
    Some(
        blocks * (stages * stage + writing)
            + if split > 1 { LAUNCH + blocks * writing } else { 0.0 },
    )
}
