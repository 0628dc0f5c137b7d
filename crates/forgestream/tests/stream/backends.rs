//! The GPU backends, on a machine whose GPUs are hidden.

use std::env;
use std::path::Path;

use crate::{Build, assert_fails, command};

fn assert_says_there_is_no_gpu(program: &Path, message: &str) {
    for arguments in ["-s 100", "--list"] {
        let hidden = [
            ("ROCR_VISIBLE_DEVICES", ""),
            ("HIP_VISIBLE_DEVICES", "-1"),
            ("CUDA_VISIBLE_DEVICES", "-1"),
        ];
        assert_fails(command(program, arguments).envs(hidden), 2, message);
    }
}

#[test]
#[ignore = "full tier: compiles with hipcc"]
fn the_rocm_build_says_when_there_is_no_gpu() {
    let defines = ["FORGE_BACKEND=rocm", "CMAKE_CXX_COMPILER=hipcc", "GPU_TARGETS=gfx90a"];
    assert_says_there_is_no_gpu(&Build::configure("rocm", &defines).compile(), "no AMD GPU");
}

#[test]
#[ignore = "full tier: needs nvcc"]
fn the_cuda_build_says_when_there_is_no_gpu() {
    let nvcc = format!("CMAKE_CUDA_COMPILER={}", env::var("CUDACXX").unwrap_or("nvcc".into()));
    let defines = ["FORGE_BACKEND=cuda", &nvcc, "CMAKE_CUDA_ARCHITECTURES=90"];
    assert_says_there_is_no_gpu(&Build::configure("cuda", &defines).compile(), "no NVIDIA GPU");
}
