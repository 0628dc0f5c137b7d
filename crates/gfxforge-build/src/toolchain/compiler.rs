//! What is known of a compiler.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gfxforge_recipe::hide_credentials;
use gfxforge_store::{Key, Store};
use gfxforge_target::{Processor, Target};
use serde::{Deserialize, Serialize};

use super::runtime::Pairing;
use crate::paths::is_system;
use crate::secrets::disguised;
use crate::shell::quoted;
use crate::{Error, Result};

/// What clang's errors mention without them: the libraries, their functions, or what HIP's headers
/// would have given, had they not been left out too.
const NO_DEVICE_LIBRARIES: [&str; 8] = [
    "ROCm device library",
    "__ockl_",
    "__ocml_",
    "/include/hip/",
    "'__global__'",
    "'__device__'",
    "'threadIdx'",
    "'blockIdx'",
];

/// How a compiler is driven.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Kind {
    Hipcc,
    Clang,
    Nvcc,
    Gcc,
}

/// A compiler that was found or declared, before it is asked anything.
#[derive(Clone, Debug, Default)]
pub(crate) struct Candidate {
    pub name: String,
    pub compiler: PathBuf,
    pub version: Option<String>,
    pub flags: Vec<String>,
    pub env: BTreeMap<String, String>,
}

/// What a compiler says about itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Facts {
    pub kind: Kind,
    pub version: String,
    /// The ROCm or CUDA install that it uses.
    pub root: PathBuf,
    /// What holds a build to `root`, where that is a ROCm install other than the system's.
    pub variables: BTreeMap<String, String>,
    /// The compiler that a wheel's script on PATH starts.
    pub behind_script: Option<PathBuf>,
    /// The folder of the GPU runtime that it links.
    pub runtime_folder: Option<PathBuf>,
    /// The C compiler of the same make.
    pub c_compiler: Option<PathBuf>,
    /// The clang behind hipcc, and the flags with which that finds ROCm.
    pub clang: PathBuf,
    pub rocm_flags: Vec<String>,
    /// The folder of that clang's real program, where its LLVM has its tools under their plain names.
    pub llvm_folder: Option<PathBuf>,
    /// The processors or `sm_` architectures that it can build.
    pub devices: Vec<String>,
    /// Those among them for which it has ROCm's device libraries.
    pub with_device_libraries: Vec<String>,
    /// What decides the formats of its device code, if the HIP runtime's version is known.
    pub pairing: Option<Pairing>,
    /// Why it builds no device code, though it could.
    pub lacks: Option<String>,
}

/// A compiler that works.
#[derive(Clone, Debug)]
pub struct Toolchain {
    /// What `%` calls it.
    pub name: String,
    /// Its version; for hipcc, HIP's.
    pub version: String,
    /// The program to run.
    pub compiler: PathBuf,
    pub(crate) flags: Vec<String>,
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) facts: Facts,
    /// A digest of its programs, their libraries, the device libraries and the runtime.
    pub(crate) fingerprint: String,
}

impl Toolchain {
    /// Whether it can build code for `target`.
    pub fn builds(&self, target: Target) -> bool {
        let device = match target {
            Target::Cpu => return matches!(self.facts.kind, Kind::Gcc | Kind::Clang),
            Target::Amd(id) => id.processor.name().to_owned(),
            Target::Cuda(architecture) => format!("sm_{}", architecture.number),
        };
        // hipcc has no use without ROCm's headers, and those call the device libraries.
        self.facts.devices.contains(&device)
            && (self.facts.kind != Kind::Hipcc || !self.lacks_device_libraries(target))
    }

    /// Whether it knows the AMD GPU `target`, but has no device libraries for it.
    pub(crate) fn lacks_device_libraries(&self, target: Target) -> bool {
        let Target::Amd(id) = target else { return false };
        let is_in = |names: &[String]| names.iter().any(|name| name == id.processor.name());
        is_in(&self.facts.devices) && !is_in(&self.facts.with_device_libraries)
    }

    /// Names the cause, if a build failed for want of device libraries.
    pub(crate) fn explain(&self, error: Error, targets: &[Target], log: &Path) -> Error {
        let bare = targets.iter().filter(|target| self.lacks_device_libraries(**target));
        let bare: Vec<String> = bare.map(ToString::to_string).collect();
        if bare.is_empty() || !matches!(error, Error::Command { .. }) {
            return error;
        }
        let log = fs::read(log).unwrap_or_default();
        let is_sign = |line: &str| {
            line.contains("error: ") && NO_DEVICE_LIBRARIES.iter().any(|sign| line.contains(sign))
        };
        if !String::from_utf8_lossy(&log).lines().any(is_sign) {
            return error;
        }
        Error::Refused(format!(
            "%{} has no ROCm device libraries for {}, and this project needs them\n  \
             install or load a ROCm that has; `gfxforge doctor` lists what each toolchain lacks",
            self.label(),
            bare.join(", ")
        ))
    }

    /// The GPUs that it can build for, but has no device libraries for.
    pub fn without_device_libraries(&self) -> Vec<String> {
        let is_bare = |name: &&String| !self.facts.with_device_libraries.contains(name);
        let devices = self.facts.devices.iter().filter(|_| self.facts.kind == Kind::Clang);
        devices.filter(is_bare).cloned().collect()
    }

    /// The ROCm or CUDA install that it uses.
    pub fn root(&self) -> &Path {
        &self.facts.root
    }

    /// Where CMake finds HIP and what that needs, unless they are the system's.
    pub(crate) fn rocm_prefixes(&self) -> Vec<PathBuf> {
        let parts = ["HSA_PATH", "COMGR_PATH", "LLVM_PATH"].map(|name| self.env.get(name));
        let own = self.facts.variables.get("ROCM_PATH");
        let prefixes = [own].into_iter().chain(parts).flatten().map(PathBuf::from);
        prefixes.filter(|prefix| !is_system(prefix)).collect()
    }

    /// The names of the targets that it can build.
    pub fn targets(&self) -> Vec<String> {
        let cpu = self.builds(Target::Cpu).then(|| Target::Cpu.to_string());
        let devices = match self.facts.kind {
            Kind::Hipcc => &self.facts.with_device_libraries,
            _ => &self.facts.devices,
        };
        cpu.into_iter().chain(devices.iter().cloned()).collect()
    }

    /// What it lacks to build device code, if anything.
    pub fn lacks(&self) -> Option<&str> {
        self.facts.lacks.as_deref()
    }

    /// Its name and version, as a spec has them.
    pub fn label(&self) -> String {
        format!("{}@{}", self.name, self.version)
    }

    /// Its place counts too, since a build finds its headers and libraries from there.
    pub(crate) fn add_to(&self, key: &mut Key, label: &str, store: &Store) -> Result<()> {
        let flags = quoted(&self.flags);
        let shown = hide_credentials(&flags);
        if shown != flags {
            key.set(format!("{label} credentials"), store.salted(&flags)?);
        }
        key.set(label, format!("{} {} {shown}", self.label(), &self.fingerprint[..16]).trim_end());
        key.set(format!("{label} path"), self.compiler.to_string_lossy());
        for (name, value) in &self.env {
            key.set(format!("{label} environment {name}"), disguised(value, store)?);
        }
        Ok(())
    }

    /// The compiler and further flags for CMake's HIP language, which refuses hipcc.
    pub(crate) fn for_hip_language(&self, processors: &[Processor]) -> (&Path, Vec<String>) {
        let has_libraries = |processor: &Processor| {
            self.facts.with_device_libraries.iter().any(|name| name == processor.name())
        };
        let flags = if processors.iter().all(has_libraries) {
            self.facts.rocm_flags.clone()
        } else {
            vec!["-nogpuinc".to_owned(), "-nogpulib".to_owned()]
        };
        (&self.facts.clang, flags)
    }
}

/// The compilers of one package.
#[derive(Clone, Debug)]
pub(crate) struct Compilers {
    pub host: Arc<Toolchain>,
    /// For a package with GPU targets.
    pub device: Option<Arc<Toolchain>>,
}

impl Compilers {
    pub(crate) fn main(&self) -> &Toolchain {
        self.device.as_ref().unwrap_or(&self.host)
    }
}
