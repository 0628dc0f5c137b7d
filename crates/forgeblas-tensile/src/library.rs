//! `generate`: the sources and index files of a kernel library, and the list of what to compile.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::files::write_file;
use crate::instruction::Instruction;
use crate::logic::Logic;
use crate::problem::Type;
use crate::solution::{Kernel, Solution};
use crate::target::{Family, Target};
use crate::{index, model, source};

/// Lower indices are the fallback's.
pub(crate) const FIRST_INDEX: u32 = 100;

pub(crate) struct Options {
    pub(crate) targets: Vec<Target>,
    pub(crate) output: PathBuf,
    /// A folder of `<processor>.logic` files. A processor without one gets the model's logic.
    pub(crate) logic: Option<PathBuf>,
    /// For the target `cpu`: the GPU whose solutions it runs.
    pub(crate) emulate: Option<Target>,
    /// Smaller code objects compile side by side.
    pub(crate) kernels_per_file: usize,
}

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

pub(crate) fn generate(options: &Options) -> Result<()> {
    let mut processors: BTreeMap<&str, Vec<&Target>> = BTreeMap::new();
    for target in &options.targets {
        processors.entry(&target.processor).or_default().push(target);
    }
    let mut manifest = "# Written by forgeblas-generator.\n".to_owned();
    let mut indices = BTreeMap::new();
    for (processor, modes) in &processors {
        let logic = logic_for(modes[0], options)?;
        let shards = shards(processor, &logic, options.kernels_per_file);
        for shard in &shards {
            let Shard { stem, kernels, input, .. } = shard;
            let unit = source::unit(kernels, Some(*input), logic.target.family)?;
            write_file(&options.output.join(format!("{stem}.cpp")), unit)?;
            indices.insert(format!("{stem}.dat"), index::shard(shard, &logic)?);
            for (suffix, target) in code_objects(modes) {
                manifest += &format!("add_code_object({stem}.cpp {stem}{suffix} {target})\n");
            }
        }
        // A GPU only looks for the index with its own name. Its own code beats a generic target's.
        let members = modes[0]
            .members()
            .into_iter()
            .filter(|member| !processors.contains_key(member.as_str()));
        for name in members.chain([(*processor).to_owned()]) {
            indices.insert(root_name(&name), index::root(&name, &logic, &shards)?);
        }
    }
    for (name, content) in indices {
        write_file(&options.output.join(&name), content)?;
        manifest += &format!("add_index({name})\n");
    }
    write_file(&options.output.join("library.cmake"), manifest)
}

/// The index that a GPU looks for first.
pub(crate) fn root_name(processor: &str) -> String {
    format!("TensileLibrary_lazy_{processor}.dat")
}

/// The logic file of a processor in a folder.
pub(crate) fn logic_path(folder: &Path, target: &Target) -> PathBuf {
    folder.join(format!("{}.logic", target.processor))
}

fn logic_for(target: &Target, options: &Options) -> Result<Logic> {
    let emulated = options.emulate.as_ref();
    ensure!(
        emulated.is_none() || target.family == Family::Cpu,
        "only the target cpu can emulate a GPU"
    );
    let gpu = emulated.unwrap_or(target);
    let path =
        options.logic.as_deref().map(|folder| logic_path(folder, gpu)).filter(|path| path.exists());
    let mut logic = match &path {
        Some(path) => Logic::read_for(path, gpu)?,
        None => model::logic(gpu),
    };
    let mut served = BTreeSet::new();
    for (kind, size) in logic.rows.iter().filter_map(|row| Some((row.kind, row.size?))) {
        ensure!(
            served.insert((kind, size)),
            "{} has two rows for {kind} size={size}: keep one",
            path.unwrap_or_default().display()
        );
    }
    if emulated.is_some() {
        logic.rows.retain(|row| {
            row.solution.is_none_or(|solution| solution.kernel.instruction != Instruction::Wgmma)
        });
    }
    Ok(logic)
}

fn shards(processor: &str, logic: &Logic, kernels_per_file: usize) -> Vec<Shard> {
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

/// How each code object's name ends, and the target that it is compiled for.
fn code_objects(modes: &[&Target]) -> BTreeMap<String, String> {
    let file = |target: &&Target| {
        // File names tell xnack modes apart but not sramecc modes, so one file serves both of those.
        let shared = modes
            .iter()
            .any(|other| other.xnack == target.xnack && other.sramecc != target.sramecc);
        let target = Target { sramecc: target.sramecc.filter(|_| !shared), ..(*target).clone() };
        (target.file_suffix(), target.compiler_name())
    };
    modes.iter().map(file).collect()
}
