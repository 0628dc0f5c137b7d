//! The libraries that every install may take for granted.

/// The base system and the GPU runtimes, which an install is expected to take from outside.
const PLATFORM_LIBRARIES: &str = "\
    c m dl rt pthread util resolv anl mvec crypt z zstd tinfo numa elf drm drm_amdgpu \
    gcc_s stdc++ atomic gomp gfortran quadmath c++ c++abi unwind omp \
    amdhip64 hsa-runtime64 hsakmt amd_comgr hiprtc hiprtc-builtins roctx64 roctracer64 \
    rocprofiler-register rocprofiler-sdk cuda cudart cupti nvrtc nvJitLink";

pub(crate) fn is_platform_library(name: &str) -> bool {
    let stem = name.strip_prefix("lib").and_then(|rest| rest.split(".so").next());
    name.starts_with("ld-")
        || name.starts_with("ld64.")
        || PLATFORM_LIBRARIES.split(' ').any(|known| Some(known) == stem)
}
