//! Hands the CMake package `ForgeRuntime`, which is in `native/`, to build scripts.
//!
//! A crate with kernels of its own takes this one as a build dependency, and configures its CMake
//! project with `-DForgeRuntime_ROOT=`[`ROOT`].

use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};

/// The package's folder. The headers are in `include/forge` under it.
pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/native");

/// What CMake and the package read from the environment on a first run.
const TOOLCHAIN_VARIABLES: [&str; 11] = [
    "CMAKE_CXX_COMPILER_LAUNCHER",
    "CMAKE_GENERATOR",
    "CUDAARCHS",
    "CUDACXX",
    "CUDAFLAGS",
    "CUPTI_ROOT",
    "CXX",
    "FORGE_PROFILER",
    "GPU_TARGETS",
    "ROCPROFILER_SDK_ROOT",
    "ROCTRACER_ROOT",
];

/// Tells Cargo to run the build script again when the package or the toolchain changes, and returns
/// a name for the build folder. CMake keeps its first toolchain for ever, so each gets its own.
pub fn track_toolchain() -> String {
    println!("cargo::rerun-if-changed={ROOT}");
    let mut toolchain = DefaultHasher::new();
    ROOT.hash(&mut toolchain);
    for name in TOOLCHAIN_VARIABLES {
        println!("cargo::rerun-if-env-changed={name}");
        env::var_os(name).hash(&mut toolchain);
    }
    format!("{:x}", toolchain.finish())
}
