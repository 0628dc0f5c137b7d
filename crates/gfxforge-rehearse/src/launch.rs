//! The runtime's rules for the sizes of a launch.

use gfxforge_inspect::device::KernelNeeds;

use crate::gpu::{Gpu, LARGEST_GRID, MOST_THREADS, THREADS_ON_A_UNIT};
use crate::protocol::HipError;

/// Which call launches. `native/launch.c` has the same numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    HostFunction,
    Module,
    /// `hipExtModuleLaunchKernel`, whose grid is in threads.
    Threads,
    Cooperative,
}

pub(crate) struct Shape {
    way: Way,
    threads: [u64; 3],
    /// In blocks.
    pub(crate) grid: [u64; 3],
    pub(crate) block: [u64; 3],
    pub(crate) dynamic_shared: u64,
    /// How many of the two ways to pass arguments are used.
    argument_lists: u64,
}

impl Shape {
    pub(crate) fn new(numbers: [u64; 10]) -> Self {
        let [_, way, x, y, z, block @ .., dynamic_shared, argument_lists] = numbers;
        let way =
            [Way::HostFunction, Way::Module, Way::Threads, Way::Cooperative][way as usize % 4];
        let (mut grid, mut threads) = ([x, y, z], [x, y, z]);
        for at in 0..3 {
            match way {
                Way::Threads => grid[at] = threads[at].div_ceil(block[at].max(1)),
                _ => threads[at] = grid[at].saturating_mul(block[at]),
            }
        }
        Self { way, threads, grid, block, dynamic_shared, argument_lists }
    }

    /// Whether it is past the grid that HIP reports as the largest, which not every call enforces.
    pub(crate) fn is_past_reported_grid(&self) -> bool {
        self.way != Way::Threads && self.grid.iter().zip(LARGEST_GRID).any(|(&n, most)| n > most)
    }

    /// Why the runtime refuses it, as the end of a sentence, with the error that it returns.
    pub(crate) fn fault(
        &self,
        kernel: &KernelNeeds,
        gpu: Gpu,
        hip_major: Option<u32>,
    ) -> Option<(HipError, String)> {
        use HipError::{InvalidConfiguration, InvalidValue, LaunchFailure};
        let (grid, block) = (spelled(self.grid), spelled(self.block));
        let threads = self.block.into_iter().fold(1, u64::saturating_mul);
        let blocks = self.grid.into_iter().fold(1, u64::saturating_mul);
        let (shared, most_shared) = (self.shared_bytes(kernel), gpu.shared_bytes());
        let enforces_grid = match self.way {
            Way::Module => hip_major.is_none_or(|major| major > 5),
            _ => gpu.version().0 >= 12,
        };
        let is_ragged = |(&all, &block): (&u64, &u64)| all > block && all % block != 0;
        let resident = || occupancy(kernel, gpu, threads, self.dynamic_shared) * gpu.board().0;
        Some(if threads == 0 || blocks == 0 {
            (
                InvalidConfiguration,
                format!("a grid of {grid} and a block of {block} hold no thread"),
            )
        } else if threads > MOST_THREADS {
            let why = format!("its block has {threads} threads, and the most is {MOST_THREADS}");
            (InvalidConfiguration, why)
        } else if self.threads.iter().any(|&count| count > u32::MAX.into()) {
            let why = format!("a grid of {grid} blocks of {block} is 2^32 or more threads across");
            (InvalidConfiguration, why)
        } else if enforces_grid && self.is_past_reported_grid() {
            let most = spelled(LARGEST_GRID);
            (InvalidConfiguration, format!("its grid is {grid} blocks, and the most is {most}"))
        } else if shared > most_shared {
            let why = format!(
                "it needs {shared} bytes of shared memory, {} of them static, and a block has {most_shared}",
                kernel.shared_bytes
            );
            (InvalidValue, why)
        } else if let Some(bound) = kernel.most_threads.filter(|&bound| threads > bound) {
            let why = format!("its block has {threads} threads, and its launch bounds are {bound}");
            (LaunchFailure, why)
        } else if kernel.needs_whole_blocks && self.threads.iter().zip(&self.block).any(is_ragged) {
            let all = spelled(self.threads);
            (
                InvalidValue,
                format!("its grid of {all} threads is no multiple of its block, {block}"),
            )
        } else if self.argument_lists > 1 {
            (InvalidValue, "it is given both `kernelParams` and `extra`".to_owned())
        } else if self.argument_lists == 0 && kernel.takes_arguments {
            (InvalidValue, "it takes arguments, and is given none".to_owned())
        } else if self.way == Way::Cooperative && blocks > resident() {
            let why = format!(
                "a cooperative grid of {blocks} blocks is more than the {} that fit",
                resident()
            );
            (HipError::CooperativeLaunchTooLarge, why)
        } else {
            return None;
        })
    }

    pub(crate) fn shared_bytes(&self, kernel: &KernelNeeds) -> u64 {
        kernel.shared_bytes.saturating_add(self.dynamic_shared)
    }
}

pub(crate) fn spelled([x, y, z]: [u64; 3]) -> String {
    format!("{x}x{y}x{z}")
}

/// The blocks that fit on a compute unit by their threads and shared memory. Registers may allow fewer.
pub(crate) fn occupancy(kernel: &KernelNeeds, gpu: Gpu, threads: u64, dynamic_shared: u64) -> u64 {
    if !(1..=MOST_THREADS).contains(&threads) {
        return 0;
    }
    let lanes = threads.next_multiple_of(gpu.target.processor.wave_size().into());
    let shared = kernel.shared_bytes.saturating_add(dynamic_shared);
    (THREADS_ON_A_UNIT / lanes).min(gpu.shared_bytes() / shared.max(1))
}

/// The value of each `hipFunction_attribute`, as `int`s.
pub(crate) fn attributes(kernel: &KernelNeeds, gpu: Gpu) -> Vec<u8> {
    let KernelNeeds { shared_bytes, private_bytes, registers, .. } = *kernel;
    let threads = kernel.most_threads.unwrap_or(MOST_THREADS);
    let version = gpu.version().0 * 10 + gpu.version().1;
    let dynamic = gpu.shared_bytes().saturating_sub(shared_bytes);
    let all = [threads, shared_bytes, 0, private_bytes, registers, version, version, 0, dynamic, 0];
    all.map(|value| (value as u32).to_ne_bytes()).concat()
}
