//! Lays a kernel out on a GPU, or says why it does not fit.

use anyhow::{Context, Result, ensure};

use crate::instruction::Instruction;
use crate::solution::{Kernel, Tile, Transfer};
use crate::target::Family;

/// The most registers that a lane can name, on every GPU.
const MOST_REGISTERS: u32 = 255;

/// The shared memory of a Hopper compute unit, and what the system takes of it for each block.
const HOPPER_UNIT_BYTES: u32 = 228 * 1024;
const HOPPER_BLOCK_BYTES: u32 = 1024;

/// How one operand passes through shared memory.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Operand {
    /// Whether neighbours in shared memory differ in k.
    pub(crate) along_k: bool,
    /// Elements after each line, which spread its reads over the banks.
    pub(crate) padding: u32,
    pub(crate) vector: u32,
    bytes: u32,
    /// How many accesses each thread makes to copy a tile.
    passes: u32,
}

/// All that follows from a kernel's parameters on one family of GPUs.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fit {
    pub(crate) threads: u32,
    pub(crate) a: Operand,
    pub(crate) b: Operand,
    pub(crate) vector_d: u32,
    pub(crate) padding_sums: u32,
    /// The columns of sums that shared memory holds at once, on their way out.
    pub(crate) slice_n: u32,
    pub(crate) ring_bytes: u32,
    pub(crate) shared_bytes: u32,
    /// Whether the blocks of a cluster can add up a split tile among themselves.
    pub(crate) splits_in_cluster: bool,
    /// An estimate, for one lane.
    pub(crate) registers: u32,
}

impl Fit {
    pub(crate) fn of(kernel: &Kernel, family: Family) -> Result<Self> {
        check_parameters(kernel, family)?;
        let fit = match kernel.instruction {
            Instruction::Wgmma => warpgroup(kernel)?,
            _ => tiled(kernel, family)?,
        };
        // Each of a compute unit's four parts has its own registers, and whole waves.
        let lanes = (fit.threads * kernel.resident).next_multiple_of(4 * family.wave_size());
        let registers = (family.register_file() / lanes).min(MOST_REGISTERS);
        ensure!(
            fit.registers <= registers || family == Family::Cpu,
            "it needs about {} registers, and a lane can have {registers}",
            fit.registers
        );
        let shared = family.shared_bytes() / kernel.resident;
        ensure!(
            fit.shared_bytes <= shared,
            "it needs {} bytes of shared memory, and a block can have {shared}",
            fit.shared_bytes
        );
        Ok(fit)
    }
}

/// What the compiler needs for addresses, counters and the like, in registers.
fn bookkeeping(family: Family) -> u32 {
    if family.is_nvidia() { 16 } else { 56 }
}

fn check_parameters(kernel: &Kernel, family: Family) -> Result<()> {
    let Kernel { kind, instruction, block, wave, depth, vector, stages, transfer, .. } = *kernel;
    ensure!(
        instruction.exists(family, kind.input),
        "this target has no {instruction} for {}",
        kind.input
    );
    let thread = kernel.thread.unwrap_or(Tile { m: 1, n: 1 });
    let sides = [block.m, block.n, wave.m, wave.n, thread.m, thread.n, depth, vector];
    ensure!(
        instruction == Instruction::Wgmma || sides.iter().all(|side| side.is_power_of_two()),
        "tiles, depth and vector must be powers of two"
    );
    ensure!(wave.m <= block.m && wave.n <= block.n, "the wave's tile is larger than the block's");
    ensure!(
        depth <= 256 && (1..=16).contains(&kernel.resident),
        "depth is at most 256, and resident from 1 to 16"
    );
    ensure!(vector <= kind.input.widest_vector(), "a vector is at most 16 bytes");
    ensure!(
        kernel.thread.is_some() == (instruction == Instruction::Fma),
        "`thread` goes with fma, and only with fma"
    );
    ensure!(
        (transfer == Transfer::Bulk) == (instruction == Instruction::Wgmma),
        "bulk transfers and wgmma go together"
    );
    ensure!(
        transfer != Transfer::Async || family.has_async_copy(),
        "this target has no async transfers"
    );
    let allowed = if transfer == Transfer::Registers { 1..=2 } else { 2..=16 };
    ensure!(
        allowed.contains(&stages),
        "transfer={transfer} takes {} to {} stages",
        allowed.start(),
        allowed.end()
    );
    ensure!(kernel.cluster == 1 || transfer == Transfer::Bulk, "a cluster needs bulk transfers");
    Ok(())
}

fn warpgroup(kernel: &Kernel) -> Result<Fit> {
    let Kernel { kind, block, wave, depth, vector, stages, cluster, .. } = *kernel;
    let bytes = kind.input.bytes();
    ensure!(bytes == 2 || (kind.transposes.a && !kind.transposes.b), "wgmma takes i8 only as TN");
    ensure!(
        [block.m, block.n].iter().all(|side| matches!(side, 64 | 128 | 192 | 256))
            && wave == Tile { m: block.m, n: 64 },
        "with wgmma a block's sides are 64, 128, 192 or 256, and a wave has 64 columns and all rows"
    );
    ensure!(
        depth * bytes == 128 && vector * bytes == 16,
        "with bulk transfers the depth is 128 bytes, and the vector 16"
    );
    ensure!(matches!(cluster, 1 | 2 | 4), "a cluster is 1, 2 or 4 blocks");
    let warps = block.n / 16;
    let operand = Operand { vector, ..Operand::default() };
    let (outboxes, barriers) = (warps * 4096, 256);
    // The ring takes what is left, as a tile that is cut down has room for more stages.
    let room = HOPPER_UNIT_BYTES / kernel.resident - HOPPER_BLOCK_BYTES;
    let spare = room.saturating_sub(outboxes + barriers) / 1024 * 1024;
    let ring_bytes = spare.max(stages * (block.m + block.n) * depth * bytes);
    Ok(Fit {
        // One more warp starts the copies.
        threads: 32 * (warps + 1),
        a: operand,
        b: operand,
        vector_d: 4,
        ring_bytes,
        shared_bytes: ring_bytes + outboxes + barriers,
        splits_in_cluster: cluster == 1 && (block.m + 8) * block.n * 4 <= ring_bytes + outboxes,
        registers: block.m / 2 + 24,
        ..Fit::default()
    })
}

fn tiled(kernel: &Kernel, family: Family) -> Result<Fit> {
    let Kernel { kind, block, wave, depth, .. } = *kernel;
    let lanes = family.wave_size();
    let threads = (block.m / wave.m) * (block.n / wave.n) * lanes;
    ensure!(threads <= 1024, "it needs {threads} threads, and a block can have 1024");
    let sum_words = kind.input.sum_bytes() / 4;

    let (step, operand_registers) = if let Some(matrix) = kernel.instruction.matrix() {
        let [m, n, k] = matrix.shape;
        ensure!(wave.m >= m && wave.n >= n, "the wave's tile is smaller than the instruction's");
        let copies = if family == Family::Rdna3 { 2 } else { 1 };
        (k, (wave.m + wave.n) * k * kind.input.bytes() * copies / (4 * lanes))
    } else {
        let thread = kernel.thread.context("fma needs `thread`")?;
        ensure!(
            (wave.m / thread.m) * (wave.n / thread.n) == lanes && wave.n > thread.n,
            "the wave's tile must be {lanes} thread tiles, in two or more columns"
        );
        (1, (thread.m + thread.n) * sum_words)
    };
    ensure!(depth >= 2 * step, "depth must be at least {}, two steps of the instruction", 2 * step);

    let a = operand(kernel, family, threads, block.m, kind.transposes.a).context("A")?;
    let b = operand(kernel, family, threads, block.n, !kind.transposes.b).context("B")?;
    // Each read that is under way holds a mask in two of an AMD wave's hundred scalar registers.
    ensure!(
        family.is_nvidia() || family == Family::Cpu || a.passes + b.passes <= 16,
        "a lane would make more than 16 reads for each stage"
    );
    let vector_d = kernel.vector.min(4 / sum_words);
    ensure!(block.m / vector_d <= threads, "there are too few threads to write a column of D");

    let ring = kernel.stages * (a.bytes + b.bytes);
    let padding_sums = match (kernel.thread.is_none(), family.is_nvidia()) {
        // AMD's lanes go down a column. Padding would take a block past half of a compute unit.
        (true, false) => 0,
        _ if sum_words == 4 => 1,
        // Lanes that are 4 apart write to neighbouring columns on NVIDIA's matrix cores.
        (true, true) => 8,
        (false, _) => 4,
    };
    let sums_bytes = |columns: u32| (block.m + padding_sums) * columns * kind.input.sum_bytes();
    let mut slice_n = block.n;
    // A cluster meets twice for each slice. Elsewhere, more blocks at once are worth more.
    let room = if family == Family::Hopper {
        ring.max(HOPPER_UNIT_BYTES / kernel.resident - HOPPER_BLOCK_BYTES)
    } else {
        ring
    };
    // AMD's matrix kernels can also write a part of a wave's columns.
    let narrowest = if kernel.is_steady(family) && !kind.input.is_complex() { 64 } else { wave.n };
    while slice_n > wave.n.min(narrowest) && sums_bytes(slice_n) > room {
        slice_n /= 2;
    }
    let held =
        |operand: Operand| operand.passes * (operand.vector * kind.input.bytes()).div_ceil(4);
    let in_transit = if kernel.transfer == Transfer::Registers { held(a) + held(b) } else { 0 };
    Ok(Fit {
        threads,
        a,
        b,
        vector_d,
        padding_sums,
        slice_n,
        ring_bytes: ring,
        shared_bytes: ring.max(sums_bytes(slice_n)),
        splits_in_cluster: family == Family::Hopper,
        registers: wave.m * wave.n / lanes * sum_words
            + 2 * operand_registers
            + in_transit
            + bookkeeping(family),
    })
}

/// Lays out an operand whose tile has `extent` rows or columns.
fn operand(
    kernel: &Kernel,
    family: Family,
    threads: u32,
    extent: u32,
    global_along_k: bool,
) -> Result<Operand> {
    let bytes = kernel.kind.input.bytes();
    let elements = extent * kernel.depth;
    ensure!(elements >= threads, "the tile has fewer elements than the block has threads");
    // Matrix instructions read either layout, so theirs is that of global memory.
    let is_matrix = kernel.thread.is_none();
    let along_k = is_matrix && global_along_k;
    let (line, lines) = if along_k { (kernel.depth, extent) } else { (extent, kernel.depth) };
    let global_line = if global_along_k { kernel.depth } else { extent };
    let mut vector = kernel.vector.min(elements / threads).min(global_line);
    if kernel.transfer == Transfer::Async {
        if along_k != global_along_k {
            vector = 1;
        }
        ensure!(vector * bytes >= 4, "an async transfer moves at least 4 bytes");
    }
    ensure!(
        global_line / vector <= threads,
        "there are too few threads to read a line of the tile"
    );
    let padding = match (is_matrix, family.is_nvidia()) {
        (true, true) if bytes == 16 && !along_k => 2,
        (true, true) if bytes >= 8 => 4,
        (true, false) if bytes == 16 => 1,
        (true, false) if !along_k => 16,
        _ => 16 / bytes,
    };
    Ok(Operand {
        along_k,
        padding,
        vector,
        bytes: (line + padding) * lines * bytes,
        passes: elements / threads / vector,
    })
}
