//! The libraries that every install may take for granted.

use crate::names::library_family;

/// What even the smallest system has.
const C_RUNTIME: &str = "c m dl rt pthread util resolv anl mvec gcc_s stdc++";

/// The rest of the base system, and what comes with NVIDIA's driver or toolkit.
const SYSTEM: &str = "\
    crypt z zstd tinfo numa elf drm drm_amdgpu \
    atomic gomp gfortran quadmath c++ c++abi unwind omp \
    cuda cudart cupti nvrtc nvJitLink";

/// The parts of ROCm's runtime, which work only with others of their release.
const ROCM_RUNTIME: &str = "\
    amdhip64 hsa-runtime64 hsakmt amd_comgr hiprtc hiprtc-builtins roctx64 roctracer64 \
    rocprofiler-register rocprofiler-sdk";

/// Whether an install is expected to take it from outside.
pub(crate) fn is_platform_library(name: &str) -> bool {
    is_c_runtime(name) || is_among(SYSTEM, name) || is_rocm_runtime(name)
}

pub(crate) fn is_c_runtime(name: &str) -> bool {
    is_dynamic_loader(name) || is_among(C_RUNTIME, name)
}

/// Whether its data need not be searched for kernels, or for signs that it loads some. The runtime's
/// own copy kernels cover only the GPUs that need them, and its compiler has 100 MB with none.
pub(crate) fn embeds_no_kernels(name: &str) -> bool {
    const COMPILER_PARTS: [&str; 4] = ["libLLVM", "libclang-cpp.", "libicudata.", "libz3."];
    is_platform_library(name) || COMPILER_PARTS.iter().any(|start| name.starts_with(start))
}

pub(crate) fn is_dynamic_loader(name: &str) -> bool {
    name.starts_with("ld-") || name.starts_with("ld64.")
}

pub(crate) fn is_rocm_runtime(name: &str) -> bool {
    is_among(ROCM_RUNTIME, name)
}

pub(crate) fn is_hip_runtime(name: &str) -> bool {
    library_family(name) == "amdhip64"
}

fn is_among(families: &str, name: &str) -> bool {
    let family = library_family(name);
    name.starts_with("lib") && families.split(' ').any(|known| known == family)
}
