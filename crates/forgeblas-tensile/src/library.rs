//! `generate`: the sources and index files of a kernel library, and the list of what to compile.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::files::write_file;
use crate::instruction::Instruction;
use crate::logic::Logic;
use crate::shard::{Shard, shards};
use crate::target::{Family, Target};
use crate::{index, model, source};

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
