//! The CMake project on its other backends and variants. No GPU is used.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::{flags_for, gcc, program, run, scratch, source};

fn configure(folder: &Path, defines: &[&str]) -> Command {
    let mut cmake = Command::new("cmake");
    cmake.args(["-G", "Ninja", "-S"]).arg(source("native")).arg("-B").arg(folder.join("build"));
    cmake.args(defines.iter().map(|define| format!("-D{define}")));
    cmake.env_remove("GPU_TARGETS").env_remove("CUDAARCHS");
    cmake
}

pub(crate) fn install(folder: &Path, defines: &[&str]) -> PathBuf {
    let (build, prefix) = (folder.join("build"), folder.join("préfix with spaces"));
    run(&mut configure(folder, defines));
    run(Command::new("cmake").arg("--build").arg(&build));
    run(Command::new("cmake").arg("--install").arg(&build).arg("--prefix").arg(&prefix));
    prefix
}

pub(crate) fn exports(prefix: &Path) -> Vec<String> {
    exports_of(&prefix.join("lib/libforgeblas.so"))
}

/// A library's symbols, sorted.
pub(crate) fn exports_of(library: &Path) -> Vec<String> {
    let listing = run(Command::new("nm")
        .args(["-D", "--defined-only", "--just-symbols"])
        .arg(library)
        .env("LC_ALL", "C"));
    listing.lines().map(str::to_owned).collect()
}

fn assert_says_there_is_no_gpu(prefix: &Path, vendor: &str) {
    let executable = prefix.join("no_gpu");
    run(gcc(&executable).arg(program("no_gpu.c")).args(flags_for(prefix)));
    let hidden = [
        ("ROCR_VISIBLE_DEVICES", ""),
        ("HIP_VISIBLE_DEVICES", "-1"),
        ("CUDA_VISIBLE_DEVICES", "-1"),
    ];
    let answer = run(Command::new(executable).envs(hidden));
    assert!(answer.starts_with(&format!("0 devices\nno {vendor} GPU")), "{answer}");
}

/// Events go with a call's first and last kernel, and are recorded apart only in a graph.
fn assert_launches_carry_the_events(prefix: &Path) {
    let executable = prefix.join("mock_hip");
    run(gcc(&executable).arg(program("mock_hip.c")).args(flags_for(prefix)));
    let expected = "\
        untimed: launch(1) 0\n\
        timed: launch(1 start stop) 0\n\
        three grids: launch(65535 start -) launch(65535) launch(1 - stop) 0\n\
        captured: record(start) launch(1) record(stop) 0\n\
        captured with a workspace: record(start) launch(4) launch(1) record(stop) 0\n";
    assert_eq!(run(&mut Command::new(executable)), expected);
}

#[test]
fn without_the_fallback_there_is_everything_but_gemm_and_trsm() {
    let folder = scratch();
    let prefix = install(
        folder.path(),
        &[
            "FORGE_BACKEND=rocm",
            "CMAKE_CXX_COMPILER=hipcc",
            "GPU_TARGETS=gfx90a",
            "FORGEBLAS_FALLBACK=OFF",
        ],
    );
    let mut expected = exports(Path::new(crate::PREFIX));
    expected.retain(|name| !name.contains("gemm") && !name.contains("trsm"));
    assert_eq!(exports(&prefix), expected);
    assert_says_there_is_no_gpu(&prefix, "AMD");
}

#[test]
fn a_configuration_that_cannot_work_is_refused() {
    let refusals: [(&[&str], &str); 6] = [
        (&["FORGE_BACKEND=rocm"], "set GPU_TARGETS"),
        (&["FORGE_BACKEND=cuda"], "CMAKE_CUDA_ARCHITECTURES"),
        (&["FORGE_BACKEND=metal"], "use rocm, cuda or cpu"),
        (&["FORGEBLAS_TENSILE=ON", "FORGEBLAS_FALLBACK=OFF"], "needs FORGEBLAS_FALLBACK"),
        (&["FORGEBLAS_DROPIN=ON", "FORGEBLAS_FALLBACK=OFF"], "needs FORGEBLAS_FALLBACK"),
        (&["FORGEBLAS_DROPIN=ON", "FORGEBLAS_ROCM_RELEASE=5"], "use 6 or 7"),
    ];
    for (defines, advice) in refusals {
        let output = configure(scratch().path(), defines).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && stderr.contains(advice), "{stderr}");
    }
}

#[test]
#[ignore = "full tier: compiles the fallback for four AMD targets"]
fn amd_builds_launch_with_events_and_hold_the_requested_targets_without_scratch_memory() {
    for (compiler, targets) in
        [("hipcc", ["gfx1030", "gfx90a:xnack-"]), ("clang++-22", ["gfx1201", "gfx942"])]
    {
        let folder = scratch();
        let (compiler, list) = (
            format!("CMAKE_CXX_COMPILER={compiler}"),
            format!("GPU_TARGETS={}", targets.join(";")),
        );
        let prefix = install(folder.path(), &["FORGE_BACKEND=rocm", &compiler, &list]);
        assert_says_there_is_no_gpu(&prefix, "AMD");
        assert_launches_carry_the_events(&prefix);

        let library = prefix.join("lib/libforgeblas.so");
        let (listing, bytes) = (
            run(Command::new("llvm-readobj-22").arg("--offloading").arg(&library)),
            fs::read(&library).unwrap(),
        );
        let mut kernels = BTreeMap::new();
        for entry in
            listing.lines().filter_map(|line| line.strip_prefix("hipv4-amdgcn-amd-amdhsa--"))
        {
            let (offset, size) =
                entry.split_once("#offset=").unwrap().1.split_once("&size=").unwrap();
            let code = prefix.join("code.co");
            fs::write(&code, &bytes[offset.parse().unwrap()..][..size.parse().unwrap()]).unwrap();
            let notes = run(Command::new("llvm-readobj-22").arg("--notes").arg(&code));
            let scratch_sizes: Vec<_> = notes
                .lines()
                .filter_map(|line| line.trim().strip_prefix(".private_segment_fixed_size:"))
                .map(str::trim)
                .collect();
            assert!(scratch_sizes.iter().all(|size| *size == "0"), "{entry}: {scratch_sizes:?}");
            let target = entry.split_whitespace().next().unwrap();
            *kernels.entry(target).or_insert(0) += scratch_sizes.len();
        }
        assert_eq!(kernels, targets.map(|target| (target, 25)).into());
    }
}

#[test]
#[ignore = "full tier: needs nvcc"]
fn a_cuda_build_has_the_same_symbols_and_loads_with_no_driver() {
    let folder = scratch();
    let nvcc = format!("CMAKE_CUDA_COMPILER={}", env::var("CUDACXX").unwrap_or("nvcc".into()));
    let prefix =
        install(folder.path(), &["FORGE_BACKEND=cuda", &nvcc, "CMAKE_CUDA_ARCHITECTURES=90"]);
    assert_eq!(exports(&prefix), exports(Path::new(crate::PREFIX)));
    assert_says_there_is_no_gpu(&prefix, "NVIDIA");
}
