//! What an installed ROCm holds. Nothing of it is run.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use gfxforge_spec::Version;
use gfxforge_target::{Processor, TargetId};
use gfxforge_verify::InspectOptions;

/// ROCm's packages that projects depend on. In `/usr`, nothing but its name marks one.
const PACKAGES: &[&str] = &[
    "hipblas",
    "hipblas-common",
    "hipblaslt",
    "hipcub",
    "hipfft",
    "hiprand",
    "hipsolver",
    "hipsparse",
    "hipsparselt",
    "hiptensor",
    "migraphx",
    "miopen",
    "rccl",
    "rocalution",
    "rocblas",
    "rocfft",
    "rocm-cmake",
    "rocprim",
    "rocrand",
    "rocsolver",
    "rocsparse",
    "rocthrust",
    "rocwmma",
];
/// Where rocm-cmake, which is not named after itself, keeps its modules.
const ROCM_CMAKE: [&str; 2] = ["share/rocmcmakebuildtools/cmake", "share/rocm/cmake"];
const COMPILERS: [(&str, &str); 3] = [
    ("hipcc", "bin/hipcc"),
    ("amdclang", "bin/amdclang++"),
    ("amdclang", "lib/llvm/bin/amdclang++"),
];

pub(super) struct Install {
    pub root: PathBuf,
    /// Packages are numbered by ROCm's release, as in Spack, and not by their own libraries.
    pub release: Version,
    /// Whether no file gave the release, so that HIP's stands for it.
    pub is_release_of_hip: bool,
    /// Its name after `%`, and its path.
    pub compiler: Option<(&'static str, PathBuf)>,
    pub packages: Vec<Package>,
}

pub(super) struct Package {
    pub name: &'static str,
    /// The GPUs that its library has code for.
    pub targets: BTreeSet<String>,
    /// For rocBLAS, whether Tensile's files are there.
    pub tensile: Option<bool>,
}

impl Install {
    pub(super) fn read(folder: &Path) -> Result<Self> {
        // `/opt/rocm` is a link that the next release moves, and the versions would then be wrong.
        let root =
            folder.canonicalize().with_context(|| format!("cannot read {}", folder.display()))?;
        let stated = stated_release(&root);
        let Some(release) = stated.clone().or_else(|| hip_release(&root)) else {
            bail!(
                "{} is no ROCm install: it has neither .info/version nor include/hip/hip_version.h",
                folder.display()
            );
        };
        let multiarch = format!("lib/{}-linux-gnu", std::env::consts::ARCH);
        let libraries = ["lib", "lib64", &multiarch].map(|part| root.join(part));
        let entries: Vec<PathBuf> = (libraries.iter())
            .flat_map(|folder| [folder.clone(), folder.join("cmake")])
            .chain(["include", "share/cmake"].map(|part| root.join(part)))
            .flat_map(|folder| entries_of(&folder))
            .collect();
        let packages =
            PACKAGES.iter().filter_map(|name| package(name, &root, &entries).transpose());
        let mut compilers = COMPILERS.into_iter().map(|(name, part)| (name, root.join(part)));
        Ok(Self {
            release,
            is_release_of_hip: stated.is_none(),
            compiler: compilers.find(|(_, path)| path.is_file()),
            packages: packages.collect::<Result<_>>()?,
            root,
        })
    }
}

fn entries_of(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// The file has a build number too, as in `6.4.1-83`.
fn stated_release(root: &Path) -> Option<Version> {
    let text = fs::read_to_string(root.join(".info/version")).ok()?;
    text.trim_start_matches('\u{feff}').trim().split('-').next()?.parse().ok()
}

/// HIP's third number is a build number, and no part of the release.
fn hip_release(root: &Path) -> Option<Version> {
    let text = fs::read_to_string(root.join("include/hip/hip_version.h")).ok()?;
    let value = |name| text.split_whitespace().skip_while(|word| *word != name).nth(1);
    format!("{}.{}", value("HIP_VERSION_MAJOR")?, value("HIP_VERSION_MINOR")?).parse().ok()
}

fn package(name: &'static str, root: &Path, entries: &[PathBuf]) -> Result<Option<Package>> {
    let file_name =
        |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let library = format!("lib{name}.so");
    let libraries = entries.iter().filter(|path| file_name(path).starts_with(&library));
    let libraries: BTreeSet<PathBuf> = libraries.flat_map(|path| path.canonicalize()).collect();
    let folders: Vec<_> = entries.iter().filter(|path| file_name(path) == name).collect();
    let has_modules =
        name == "rocm-cmake" && ROCM_CMAKE.iter().any(|part| root.join(part).is_dir());
    if libraries.is_empty() && folders.is_empty() && !has_modules {
        return Ok(None);
    }
    // Debian puts a version between the two folders.
    let has_kernels = |folder: &&PathBuf| {
        let mut places = entries_of(folder).into_iter().chain([folder.to_path_buf()]);
        places.any(|place| !entries_of(&place.join("library")).is_empty())
    };
    let tensile = (name == "rocblas").then(|| folders.iter().any(has_kernels));
    Ok(Some(Package { name, targets: targets(libraries)?, tensile }))
}

/// As a spec asks for them: a GPU by its plain name wherever all its modes are served.
fn targets(libraries: BTreeSet<PathBuf>) -> Result<BTreeSet<String>> {
    if libraries.is_empty() {
        return Ok(BTreeSet::new());
    }
    let options = InspectOptions { paths: libraries.into_iter().collect(), ..Default::default() };
    let sizes = gfxforge_verify::inspect(&options)?.sizes;
    let built: Vec<TargetId> = sizes.iter().flat_map(|total| total.target.parse()).collect();
    let is_served = |gpu: &TargetId| {
        gpu.modes().into_iter().all(|mode| built.iter().any(|code| code.runs_on(mode)))
    };
    let gpus = Processor::all().filter(|gpu| !gpu.is_generic()).flat_map(|gpu| gpu.name().parse());
    let whole: Vec<TargetId> = gpus.filter(is_served).collect();
    // One list cannot name a GPU both plainly and with a mode.
    let rest = built.iter().filter(|code| whole.iter().all(|gpu| gpu.processor != code.processor));
    Ok(whole.iter().chain(rest).map(TargetId::to_string).collect())
}
