//! Where compilers are looked for, in the order in which they are preferred.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

use gfxforge_spec::Version;

use super::{Candidate, tree};
use crate::installed_nvcc;
use crate::paths::is_system;

/// The versioned names that are looked for, such as `clang++-22`.
const CLANG_VERSIONS: std::ops::RangeInclusive<u32> = 15..=30;
const ROCM_COMPILERS: [(&str, &str); 2] = [("hipcc", "hipcc"), ("amdclang", "amdclang++")];
const USUAL_ROCM: &str = "/opt/rocm";

/// With these, a module or `spack load` says where ROCm's parts are.
const ROCM_PLACES: [&str; 9] = [
    "ROCM_PATH",
    "HIP_PATH",
    "HIP_CLANG_PATH",
    "HIP_DEVICE_LIB_PATH",
    "DEVICE_LIB_PATH",
    "HSA_PATH",
    "ROCMINFO_PATH",
    "LLVM_PATH",
    "COMGR_PATH",
];

pub(super) fn detect() -> Vec<Candidate> {
    let on_path = |name: &str| which::which(name).ok();
    let cuda = variable("CUDA_HOME").or_else(|| variable("CUDA_PATH"));
    let cuda = cuda.unwrap_or_else(|| "/usr/local/cuda".into());
    let clangs = CLANG_VERSIONS.rev().map(|version| on_path(&format!("clang++-{version}")));
    let nvccs =
        [variable("CUDACXX"), on_path("nvcc"), Some(cuda.join("bin/nvcc")), Some(installed_nvcc())];
    let others = [
        ("gcc", vec![on_path("g++")]),
        ("clang", clangs.chain([on_path("clang++")]).collect()),
        ("nvcc", nvccs.into()),
    ];
    let others = (others.into_iter())
        .flat_map(|(name, paths)| paths.into_iter().flatten().map(move |path| (name, path)));

    let mut seen = BTreeSet::new();
    (rocm_compilers().into_iter().chain(others))
        .filter(|(name, path)| path.canonicalize().is_ok_and(|real| seen.insert((*name, real))))
        .map(|(name, compiler)| Candidate {
            name: name.to_owned(),
            env: loaded_variables(&compiler),
            compiler,
            ..Candidate::default()
        })
        .collect()
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

/// What the user has loaded comes first, then the system's, then whatever else is installed.
fn rocm_compilers() -> Vec<(&'static str, PathBuf)> {
    let path = env::var_os("PATH").unwrap_or_default();
    let (system, loaded): (Vec<_>, Vec<_>) =
        env::split_paths(&path).filter(|bin| bin.is_absolute()).partition(|bin| is_system_bin(bin));
    let named = variable("ROCM_PATH");
    let beside = named.iter().map(PathBuf::as_path).chain([Path::new(USUAL_ROCM)]);
    let installed = beside.flat_map(releases_beside).map(|root| root.join("bin"));
    let named_bin = named.iter().map(|root| root.join("bin"));
    let groups = [loaded.into_iter().chain(named_bin).collect(), system, installed.collect()];

    let mut found = Vec::new();
    for folders in &groups {
        for (name, program) in ROCM_COMPILERS {
            found.extend(folders.iter().map(|folder| (name, folder.join(program))));
        }
    }
    found
}

fn is_system_bin(folder: &Path) -> bool {
    folder.parent().is_some_and(is_system)
}

/// `root`, then each `rocm-VERSION` in the same folder, from the newest down.
fn releases_beside(root: &Path) -> Vec<PathBuf> {
    let release = |entry: fs::DirEntry| {
        let name = entry.file_name();
        let number = name.to_str()?.strip_prefix("rocm-")?;
        let version: Version = number.parse().ok()?;
        number.starts_with(|c: char| c.is_ascii_digit()).then(|| (Reverse(version), entry.path()))
    };
    let entries = root.parent().into_iter().flat_map(fs::read_dir).flatten().flatten();
    let mut releases: Vec<_> = entries.filter_map(release).collect();
    releases.sort();
    [root.to_owned()].into_iter().chain(releases.into_iter().map(|(_, path)| path)).collect()
}

/// The variables of this process that say where ROCm's parts are, if they are about `compiler`.
///
/// They are if they name its install. Those left over from another ROCm would mix the two.
pub fn loaded_variables(compiler: &Path) -> BTreeMap<String, String> {
    let Ok(real) = compiler.canonicalize() else { return BTreeMap::new() };
    let mut homes = ["ROCM_PATH", "HIP_PATH", "HIP_CLANG_PATH"]
        .into_iter()
        .filter_map(|name| variable(name)?.canonicalize().ok());
    // Spack installs hipcc by itself, and it then knows no ROCm but theirs.
    let stands_alone = compiler.ends_with("hipcc")
        && !real.parent().is_some_and(is_system_bin)
        && !tree::is_trampoline(compiler)
        && tree::around(compiler).is_none();
    if !stands_alone && !homes.any(|home| !is_system(&home) && real.starts_with(home)) {
        return BTreeMap::new();
    }
    let value = |name: &str| Some((name.to_owned(), variable(name)?.to_str()?.to_owned()));
    ROCM_PLACES.into_iter().filter_map(value).collect()
}
