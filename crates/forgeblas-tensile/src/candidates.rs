//! The solutions worth considering on each family of GPUs.

use crate::fit::Fit;
use crate::instruction::Instruction;
use crate::logic::Logic;
use crate::problem::{Kind, Type};
use crate::solution::{Kernel, Solution, Tile, Transfer};
use crate::target::{Family, Target};

/// A block's rows and columns, a wave's, the depth, the stages, and the resident blocks.
type Shape = [u32; 7];

/// Depths are for 4-byte elements; `scaled` stretches them for narrower ones.
const AMD_MATRIX: &[Shape] = &[
    [128, 256, 64, 128, 16, 1, 2],
    [128, 128, 64, 64, 16, 1, 2],
    [128, 64, 64, 32, 16, 1, 2],
    [64, 64, 32, 32, 16, 1, 2],
    [64, 64, 32, 32, 8, 1, 2],
    [32, 32, 16, 16, 16, 1, 2],
];
const AMD_VECTOR: &[Shape] =
    &[[128, 128, 64, 64, 8, 2, 1], [128, 64, 64, 32, 8, 2, 1], [64, 64, 32, 32, 8, 2, 1]];
const RDNA_MATRIX: &[Shape] =
    &[[128, 128, 64, 32, 16, 2, 1], [64, 64, 32, 16, 16, 2, 1], [64, 64, 32, 16, 8, 2, 1]];
const NARROW_WAVE_VECTOR: &[Shape] =
    &[[128, 128, 64, 32, 8, 2, 1], [128, 64, 64, 16, 8, 2, 1], [64, 64, 32, 16, 8, 2, 1]];
const CPU: &[Shape] = &[[32, 32, 32, 32, 16, 1, 1]];

const NVIDIA_F32: &[Shape] = &[
    [256, 128, 128, 32, 8, 3, 1],
    [128, 128, 64, 32, 16, 3, 2],
    [128, 64, 64, 32, 16, 3, 3],
    [32, 128, 32, 32, 16, 3, 4],
    [64, 64, 64, 32, 8, 3, 6],
    [64, 64, 32, 32, 16, 3, 4],
    [64, 16, 32, 16, 16, 3, 8],
    [32, 32, 32, 16, 16, 3, 8],
    [16, 16, 16, 16, 16, 3, 16],
];
const NVIDIA_F64: &[Shape] = &[
    [128, 128, 64, 32, 16, 4, 1],
    [128, 64, 32, 32, 16, 3, 2],
    [64, 64, 32, 32, 16, 3, 3],
    [64, 64, 32, 32, 8, 4, 4],
    [64, 64, 32, 16, 16, 3, 3],
    [32, 64, 32, 16, 16, 3, 4],
    [32, 32, 16, 16, 16, 4, 5],
    [16, 16, 16, 16, 16, 2, 8],
];
const NVIDIA_NARROW: &[Shape] = &[
    [128, 128, 64, 64, 16, 4, 2],
    [64, 64, 32, 32, 16, 3, 4],
    [32, 32, 16, 16, 16, 3, 8],
    [32, 32, 16, 16, 32, 4, 4],
    [16, 16, 16, 16, 16, 2, 8],
];
const NVIDIA_C32: &[Shape] = &[
    [128, 64, 64, 32, 8, 3, 2],
    [64, 64, 32, 32, 8, 3, 4],
    [64, 32, 32, 32, 8, 3, 6],
    [64, 32, 32, 16, 16, 3, 4],
    [32, 32, 16, 16, 16, 3, 6],
    [32, 16, 16, 16, 16, 3, 8],
];
const NVIDIA_C64: &[Shape] = &[
    [64, 64, 32, 32, 8, 3, 2],
    [64, 32, 16, 16, 16, 3, 2],
    [32, 32, 16, 16, 8, 4, 4],
    [32, 32, 16, 16, 16, 3, 3],
    [32, 16, 8, 16, 16, 3, 5],
];

/// Rows, columns, stages, cluster and resident blocks.
const WGMMA: &[[u32; 5]] = &[
    [256, 128, 4, 1, 1],
    [256, 128, 4, 2, 1],
    [256, 128, 4, 4, 1],
    [256, 64, 5, 1, 1],
    [256, 64, 5, 2, 1],
    [192, 192, 3, 1, 1],
    [192, 192, 3, 2, 1],
    [192, 128, 4, 1, 1],
    [192, 128, 4, 2, 1],
    [192, 128, 4, 4, 1],
    [128, 192, 4, 1, 1],
    [128, 192, 4, 2, 1],
    [128, 128, 6, 1, 1],
    [128, 128, 6, 2, 1],
    [128, 128, 6, 4, 1],
    [128, 64, 8, 1, 1],
    [128, 64, 8, 2, 1],
    [128, 64, 4, 1, 2],
    [64, 64, 3, 1, 3],
    [64, 64, 6, 1, 2],
];

/// Tiles for products with few rows or few columns, and the tile of each of their four waves.
const THIN: [[u32; 4]; 4] =
    [[16, 128, 16, 32], [128, 16, 32, 16], [32, 128, 32, 32], [128, 32, 32, 32]];

/// The kernels that the model and the tuner choose from.
pub(crate) fn kernels(family: Family, kind: Kind) -> Vec<Kernel> {
    let has_matrix = !Instruction::matrices(family, kind.input).is_empty();
    let shapes = match (family, kind.input) {
        (Family::Cpu, _) => CPU,
        (Family::Ampere | Family::Hopper, Type::F32) => NVIDIA_F32,
        (Family::Ampere | Family::Hopper, Type::F64) => NVIDIA_F64,
        (Family::Ampere | Family::Hopper, Type::C32) => NVIDIA_C32,
        (Family::Ampere | Family::Hopper, Type::C64) => NVIDIA_C64,
        (Family::Ampere | Family::Hopper, _) => NVIDIA_NARROW,
        (Family::Rdna3 | Family::Rdna4, _) if has_matrix => RDNA_MATRIX,
        _ if has_matrix => AMD_MATRIX,
        _ if family.wave_size() == 64 => AMD_VECTOR,
        _ => NARROW_WAVE_VECTOR,
    };
    let mut kernels = tiled(family, kind, shapes);
    // An operand that must be transposed is copied element by element unless it passes registers.
    let is_transposing = |kernel: &&Kernel| {
        kernel.instruction == Instruction::Fma
            && kernel.transfer == Transfer::Async
            && kernel.vector > 1
            && kernel.block.m * kernel.block.n >= 128 * 64
            && !kind.input.is_complex()
            && (kind.transposes.a || !kind.transposes.b)
    };
    let through_registers =
        |kernel: &Kernel| Kernel { transfer: Transfer::Registers, stages: 2, ..*kernel };
    kernels.extend(Vec::from_iter(kernels.iter().filter(is_transposing).map(through_registers)));
    kernels.extend(WGMMA.iter().map(|&[m, n, stages, cluster, resident]| Kernel {
        kind,
        instruction: Instruction::Wgmma,
        block: Tile { m, n },
        wave: Tile { m, n: 64 },
        thread: None,
        depth: 128 / kind.input.bytes(),
        vector: kind.input.widest_vector(),
        stages,
        transfer: Transfer::Bulk,
        cluster,
        resident,
    }));
    // The shapes are Hopper's, and Ampere's shared memory holds fewer of them at once.
    for kernel in kernels.iter_mut().filter(|_| family == Family::Ampere) {
        while kernel.resident > 1 && Fit::of(kernel, family).is_err() {
            kernel.resident -= 1;
        }
    }
    kernels.retain(|kernel| Fit::of(kernel, family).is_ok());
    kernels.dedup();
    kernels
}

/// The kernels that are not built beforehand, but that a plan can have compiled.
pub(crate) fn on_demand(family: Family, kind: Kind) -> Vec<Kernel> {
    let stages = if family.has_async_copy() { 3 } else { 2 };
    let shapes = THIN.map(|[m, n, wave_m, wave_n]| [m, n, wave_m, wave_n, 16, stages, 1]);
    let mut kernels = tiled(family, kind, &shapes);
    kernels.retain(|kernel| Fit::of(kernel, family).is_ok());
    kernels
}

/// Both of the above for every kind of problem.
pub(crate) fn listing(target: &Target) -> Logic {
    let all = Kind::all()
        .flat_map(|kind| [kernels(target.family, kind), on_demand(target.family, kind)].concat());
    Logic::listing(target, all.map(|kernel| Solution { kernel, split: 1 }))
}

/// Each shape with the widest accesses, and with single elements for any alignment.
fn tiled(family: Family, kind: Kind, shapes: &[Shape]) -> Vec<Kernel> {
    let mut kernels = Vec::new();
    for &[m, n, wave_m, wave_n, depth, stages, resident] in shapes {
        let wave = Tile { m: wave_m, n: wave_n };
        let instruction = instruction(family, kind.input, wave);
        let is_vector = instruction == Instruction::Fma;
        let depth = if is_vector { depth } else { depth * (4 / kind.input.bytes()).max(1) };
        // Bytes are so slow one by one that whole words get a turn too.
        let word = (family.has_async_copy() && kind.input == Type::I8).then_some(4);
        for vector in [kind.input.widest_vector(), 1].into_iter().chain(word) {
            let is_async = family.has_async_copy() && vector * kind.input.bytes() >= 4;
            kernels.push(Kernel {
                kind,
                instruction,
                block: Tile { m, n },
                wave,
                thread: is_vector.then(|| thread_tile(family, wave)),
                depth,
                vector,
                stages: if is_async { stages } else { stages.min(2) },
                transfer: if is_async { Transfer::Async } else { Transfer::Registers },
                cluster: 1,
                resident,
            });
        }
    }
    kernels
}

/// On AMD GPUs the larger instructions read half as much for each product.
fn instruction(family: Family, input: Type, wave: Tile) -> Instruction {
    let mut all = Instruction::matrices(family, input).into_iter();
    let chosen =
        if family.is_nvidia() || wave.m.min(wave.n) < 32 { all.next() } else { all.next_back() };
    chosen.unwrap_or(Instruction::Fma)
}

/// Eight lanes go down a wave's tile, and the rest across.
fn thread_tile(family: Family, wave: Tile) -> Tile {
    Tile { m: wave.m / 8, n: wave.n / (family.wave_size() / 8) }
}
