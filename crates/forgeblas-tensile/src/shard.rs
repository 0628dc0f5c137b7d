//! How a logic's solutions are numbered, and dealt out among code objects.

use std::collections::{BTreeMap, BTreeSet};

use crate::logic::Logic;
use crate::problem::Type;
use crate::solution::{Kernel, Solution};

/// Lower indices are the fallback's.
pub(crate) const FIRST_INDEX: u32 = 100;

/// One code object and its index file.
pub(crate) struct Shard {
    pub(crate) stem: String,
    pub(crate) input: Type,
    /// The first shard of a type also holds what belongs to no kernel.
    pub(crate) is_first: bool,
    pub(crate) kernels: Vec<Kernel>,
    pub(crate) solutions: BTreeMap<Solution, u32>,
}

/// The index of each solution, as `rocblas_gemm_ex` takes it.
pub(crate) fn indices(logic: &Logic) -> BTreeMap<Solution, u32> {
    logic.solutions().into_iter().zip(FIRST_INDEX..).collect()
}

pub(crate) fn shards(processor: &str, logic: &Logic, kernels_per_file: usize) -> Vec<Shard> {
    let indices = indices(logic);
    let mut shards = Vec::new();
    for input in Type::ALL {
        // Kernels that share a symbol go into one file.
        let mut named = BTreeSet::new();
        let kernels = indices.keys().map(|solution| solution.kernel);
        let kernels: Vec<_> = kernels
            .filter(|kernel| kernel.kind.input == input && named.insert(kernel.symbol()))
            .collect();
        for (part, kernels) in kernels.chunks(kernels_per_file).enumerate() {
            let names: BTreeSet<_> = kernels.iter().map(Kernel::symbol).collect();
            let mut solutions = indices.clone();
            solutions.retain(|solution, _| {
                solution.kernel.kind.input == input && names.contains(&solution.kernel.symbol())
            });
            let suffix = if part == 0 { String::new() } else { format!("_part{part}") };
            shards.push(Shard {
                stem: format!("TensileLibrary_Type_{input}{suffix}_{processor}"),
                input,
                is_first: part == 0,
                kernels: kernels.to_vec(),
                solutions,
            });
        }
    }
    shards
}
