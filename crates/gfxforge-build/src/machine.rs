//! What this machine has: GPUs and memory.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use gfxforge_target::Processor;

const KFD_TOPOLOGY: &str = "/sys/class/kfd/kfd/topology";

/// Makes the runtime take every GPU for another. With `_N` after it, it is for node N alone.
const OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";

/// The AMD GPUs that the kernel's KFD driver lists, as the runtime would name them.
/// `GFXFORGE_KFD_TOPOLOGY` stands in for the driver's folder.
pub fn amd_gpus() -> Vec<Processor> {
    let topology = env::var_os("GFXFORGE_KFD_TOPOLOGY").map_or(KFD_TOPOLOGY.into(), PathBuf::from);
    let nodes = fs::read_dir(topology.join("nodes")).into_iter().flatten().flatten();
    // A CPU node has version 0, and a GPU that a container may not use cannot be read.
    let processor = |node: fs::DirEntry| {
        let version = number_after(&node.path().join("properties"), "gfx_target_version")?;
        let of_node = env::var(format!("{OVERRIDE}_{}", node.file_name().display()));
        let renamed = of_node.or_else(|_| env::var(OVERRIDE)).ok().filter(|_| version != 0);
        let renamed = renamed.and_then(|value| Processor::from_override(&value));
        renamed.or_else(|| Processor::from_kfd_version(version.try_into().ok()?))
    };
    nodes.filter_map(processor).collect::<BTreeSet<_>>().into_iter().collect()
}

/// The variables that a program needs in order to see the GPUs that [`amd_gpus`] gives.
pub(crate) fn gpu_overrides() -> impl Iterator<Item = (OsString, OsString)> {
    env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(OVERRIDE.as_bytes()))
}

/// Whether NVIDIA's driver has a GPU to offer.
pub(crate) fn has_nvidia_gpu() -> bool {
    Path::new("/dev/nvidiactl").exists()
}

/// The bytes that builds may use: what is available now, within this process's cgroup limits.
pub fn available_memory() -> u64 {
    let free = number_after(Path::new("/proc/meminfo"), "MemAvailable:").map(|kib| kib << 10);
    let membership = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let group = membership.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default();
    let limits = Path::new(group).ancestors().filter_map(|group| {
        let file = Path::new("/sys/fs/cgroup").join(group).join("memory.max");
        fs::read_to_string(file).ok()?.trim().parse().ok()
    });
    limits.chain(free).min().unwrap_or(u64::MAX)
}

fn number_after(file: &Path, label: &str) -> Option<u64> {
    let text = fs::read_to_string(file).ok()?;
    text.split_whitespace().skip_while(|word| *word != label).nth(1)?.parse().ok()
}
