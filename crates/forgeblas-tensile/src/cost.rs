//! The cost model: how long a solution takes on any size. forgeblas's `cost.h` evaluates the same
//! formula to choose a solution for each call.

use std::fmt;
use std::str::FromStr;

use anyhow::{Error, Result, bail};

use crate::division::{Division, LARGEST_CLUSTER, rounds};
use crate::fit::Fit;
use crate::instruction::Instruction;
use crate::problem::Size;
use crate::solution::{Kernel, Solution, Transfer};
use crate::target::Family;

pub(crate) const COEFFICIENTS: usize = 19;
/// An index holds each coefficient in millionths, in 31 bits.
const LARGEST: f64 = 2000.0;

/// A little less than a handle's workspace grows to.
const WORKSPACE_MEGABYTES: f64 = 240.0;

/// The splits that forgeblas considers.
const SPLITS: [u32; 15] = [1, 2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128];

/// One kernel's coefficients, in microseconds and megabytes. `Cost::microseconds` names them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cost(pub(crate) [f64; COEFFICIENTS]);

/// What a solution has to do on one size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Load {
    /// The rounds of whole tiles, which come first, and the steps of each.
    whole_rounds: f64,
    whole_steps: f64,
    /// The rest, on the busiest compute unit: its full rounds, and the blocks of its last one.
    full_rounds: f64,
    last_blocks: f64,
    steps: f64,
    resident: f64,
    /// A tile's rows, as a share of the most.
    height: f64,
    /// What the average compute unit reads, and the part of it that straddles lines of the cache.
    read: f64,
    ragged_share: f64,
    /// Megabytes: all four matrices, the partial sums in the workspace, and the aligned copies.
    matrices: f64,
    partials: f64,
    copies: f64,
    in_cluster: f64,
    reads_c: f64,
    is_d_unaligned: f64,
}

fn flag(is: bool) -> f64 {
    f64::from(u8::from(is))
}

/// The time of two things that run side by side, but not perfectly.
fn overlapped(first: f64, second: f64) -> f64 {
    (first * first + second * second).sqrt()
}

impl Load {
    /// For matrices with no padding.
    pub(crate) fn of(solution: Solution, fit: &Fit, size: Size, units: u32) -> Self {
        let Kernel { kind, block, depth, cluster, resident, .. } = solution.kernel;
        let d = Division::of(solution, fit, size, units.into());
        let [m, n, k, batch] = [size.m, size.n, size.k, size.batch].map(f64::from);
        let bytes = kind.input.bytes();
        let megabytes = f64::from(bytes) / 1e6;

        let [column_a, column_b] = size.columns(kind.transposes);
        let is_copied = |column: u32, vector: u32| !column.is_multiple_of(vector);
        let (copies_a, copies_b) =
            (is_copied(column_a, fit.a.vector), is_copied(column_b, fit.b.vector));
        let raggedness = |column: u32, is_copied| match column % 128 * bytes % 128 {
            _ if is_copied => 0.0,
            0 => 0.0,
            32 | 64 | 96 => 0.5,
            _ => 1.0,
        };
        let lines_a = (d.rows as f64).min(m) / d.across as f64;
        let lines_b = f64::from(block.n).min(n) / d.down as f64;
        let ragged =
            lines_a * raggedness(column_a, copies_a) + lines_b * raggedness(column_b, copies_b);

        let blocks = (d.tiles - d.whole_tiles).saturating_mul(d.parts * u64::from(cluster));
        let (full_rounds, last_blocks) = rounds(blocks, units.into(), resident.into(), d.cluster());
        let all_steps = (d.whole_tiles * d.steps) as f64 + blocks as f64 * d.steps_each as f64;
        let sums = m * n * batch * f64::from(kind.input.sum_bytes()) / 1e6;
        let reads_c = flag(size.is_update());
        Self {
            whole_rounds: (d.whole_tiles / u64::from(units * resident)) as f64,
            whole_steps: d.steps as f64,
            full_rounds: full_rounds as f64,
            last_blocks: last_blocks as f64,
            steps: d.steps_each as f64,
            resident: resident.into(),
            height: d.rows as f64 / f64::from(block.m),
            read: all_steps * (lines_a + lines_b) * f64::from(depth) * megabytes / f64::from(units),
            ragged_share: ragged / (lines_a + lines_b),
            matrices: ((m + n) * k + m * n * (1.0 + reads_c)) * batch * megabytes,
            partials: flag(d.parts > 1 && !d.in_cluster) * d.parts as f64 * sums,
            copies: (flag(copies_a) * m + flag(copies_b) * n) * k * batch * megabytes,
            in_cluster: flag(d.in_cluster),
            reads_c,
            is_d_unaligned: flag(!size.m.is_multiple_of(16 / kind.input.sum_bytes())),
        }
    }
}

impl Cost {
    pub(crate) fn microseconds(&self, load: &Load) -> f64 {
        #[rustfmt::skip]
        let [
            host, launch,
            step, ragged_step, step_latency,
            tile, tile_with_c, tile_unaligned, round_latency,
            read, ragged_read, memory, cache,
            cluster, tile_in_cluster,
            reduction, per_partial, realignment, per_copy,
        ] = self.0;
        let step = step * load.height + ragged_step * load.ragged_share;
        let tile = tile + tile_with_c * load.reads_c + tile_unaligned * load.is_d_unaligned;
        // While one block waits, the others on its compute unit work.
        let round = |blocks: f64, steps: f64, tile: f64| {
            let work = blocks * (steps * step + tile * load.height);
            overlapped(work, steps * step_latency + round_latency)
        };
        let split_tile = tile + tile_in_cluster * load.in_cluster;
        let computing = load.whole_rounds * round(load.resident, load.whole_steps, tile)
            + load.full_rounds * round(load.resident, load.steps, split_tile)
            + round(load.last_blocks, load.steps, split_tile);
        let reading = load.read * (read + ragged_read * load.ragged_share);
        let moving = overlapped(reading, memory * (load.matrices - cache).max(0.0));

        let products = 1.0 + flag(load.whole_rounds > 0.0);
        let (reduces, realigns) = (flag(load.partials > 0.0), flag(load.copies > 0.0));
        let on_device = overlapped(computing, moving)
            + launch * products
            + cluster * load.in_cluster
            + (reduction * reduces + per_partial * load.partials)
            + (realignment * realigns + per_copy * load.copies);
        overlapped(on_device, host * (products + reduces + realigns))
    }

    /// A first guess, from what is published of the family's GPUs.
    pub(crate) fn guess(kernel: &Kernel, family: Family) -> Self {
        let figures = family.figures();
        let Kernel { kind, block, depth, instruction, .. } = *kernel;
        let (area, bytes) = (f64::from(block.m * block.n), f64::from(kind.input.bytes()));
        let [single, double, matrix_single, matrix_double, matrix_half] = figures.products;
        let peak = match (instruction, kind.input.real().bytes()) {
            (Instruction::Fma, 8) => double,
            (Instruction::Fma, _) => single,
            (Instruction::Matrix(_), 8) => matrix_double,
            (Instruction::Matrix(_), 4) => matrix_single,
            (Instruction::Matrix(_), _) => matrix_half,
            (Instruction::Wgmma, _) => 2048.0 * 2.0 / bytes,
        };
        let products = area * f64::from(depth);
        let mut cycles = products * f64::from(kind.input.real_products()) / peak;
        if kernel.transfer != Transfer::Bulk {
            // A lane or wave with a larger tile reads less of shared memory for each product, which
            // moves 128 bytes in a cycle. In a cycle, 64 lanes can start to read global memory.
            let owner = kernel.thread.unwrap_or(kernel.wave);
            let shared = products * bytes * f64::from(owner.m + owner.n)
                / f64::from(owner.m * owner.n * if kernel.thread.is_some() { 512 } else { 128 });
            let reads = f64::from((block.m + block.n) * depth) / f64::from(kernel.vector);
            cycles = overlapped(cycles, shared) + reads / 64.0;
        }
        let step = cycles / figures.megahertz;
        // The cache gives a compute unit 64 bytes in a cycle, and takes half as many.
        let read = 1e6 / 64.0 / figures.megahertz;
        let tile = area * f64::from(kind.input.sum_bytes()) / 1e6 * read * 1.5;
        let latency = 400.0 / figures.megahertz / f64::from(kernel.stages.max(2) - 1);
        let memory = 1.0 / figures.terabytes_per_second;
        #[rustfmt::skip]
        let guess = [
            3.0, 1.5,
            step, step / 20.0, latency,
            tile, tile / 2.0, tile / 2.0, 1.5,
            read, read / 2.0, memory, figures.cache_megabytes / 2.0,
            1.0, tile,
            2.0, 2.0 * memory, 2.0, 2.5 * memory,
        ];
        Self::within_bounds(guess)
    }

    pub(crate) fn within_bounds(coefficients: [f64; COEFFICIENTS]) -> Self {
        Self(coefficients.map(|coefficient| coefficient.clamp(1e-6, LARGEST)))
    }
}

/// Each way to run a kernel that forgeblas considers, with its load.
pub(crate) fn ways(kernel: Kernel, fit: &Fit, size: Size, units: u32) -> Vec<(Solution, Load)> {
    let wave = u64::from(units * kernel.resident);
    let considered = |solution: &Solution| {
        let d = Division::of(*solution, fit, size, units.into());
        let blocks = (d.tiles - d.whole_tiles).saturating_mul(d.parts);
        let is_new = !fit.splits_in_cluster || d.in_cluster || d.parts > LARGEST_CLUSTER.into();
        let is_worthwhile = kernel.cluster == 1 && d.steps_each >= 2 && blocks <= 2 * wave;
        solution.split == 1 || (is_new && is_worthwhile && 2 * d.parts > solution.split.into())
    };
    let solutions = SPLITS.into_iter().map(|split| Solution { kernel, split }).filter(considered);
    let ways = solutions.map(|solution| (solution, Load::of(solution, fit, size, units)));
    ways.filter(|(_, load)| load.copies + load.partials < WORKSPACE_MEGABYTES).collect()
}

impl fmt::Display for Cost {
    /// Four digits are more than a measurement holds.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = |value: f64| (3.0 - value.log10().floor()).clamp(0.0, 6.0) as usize;
        f.write_str(&self.0.map(|value| format!("{value:.*}", digits(value))).join(","))
    }
}

impl FromStr for Cost {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |word: &str| word.parse().ok().filter(|n| (0.0..=LARGEST).contains(n));
        match text.split(',').map(number).collect::<Option<Vec<f64>>>().map(TryInto::try_into) {
            Some(Ok(coefficients)) => Ok(Self(coefficients)),
            _ => bail!("a cost is {COEFFICIENTS} numbers from 0 to {LARGEST}, between commas"),
        }
    }
}
