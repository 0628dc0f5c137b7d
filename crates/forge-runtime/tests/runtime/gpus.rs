//! What the kernel language takes each AMD GPU to be.

use std::collections::BTreeMap;
use std::process::Command;

use gfxforge_target::Processor;

use crate::{native, program, run};

fn check_wave_size(compiler: &str, lanes: u32) -> Command {
    let mut command = Command::new(compiler);
    command.args(["-x", "hip", "-std=c++17", "-nogpuinc", "-nogpulib", "--cuda-device-only"]);
    command.args(["-fsyntax-only", &format!("-DLANES={lanes}"), "-I"]).arg(native("include"));
    command.arg(program("wave_size.cpp"));
    command
}

#[test]
fn the_header_and_the_table_of_gpus_agree_on_wave_sizes() {
    let mut list = Command::new("clang++-22");
    list.args(["--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus"]);
    let known = String::from_utf8(list.output().unwrap().stderr).unwrap();
    let is_known = |gpu: &Processor| known.split_whitespace().any(|name| name == gpu.name());
    let mut by_lanes = BTreeMap::<_, Vec<_>>::new();
    for gpu in Processor::all().filter(is_known) {
        by_lanes.entry(gpu.wave_size()).or_default().push(format!("--offload-arch={gpu}"));
    }
    assert!(by_lanes[&32].len() > 20 && by_lanes[&64].len() > 20, "{known}");
    for (lanes, gpus) in by_lanes {
        run(check_wave_size("clang++-22", lanes).args(gpus));
    }
    run(check_wave_size("hipcc", 64).arg("--offload-arch=gfx90a"));
    run(check_wave_size("hipcc", 32).arg("--offload-arch=gfx1030"));
}

#[test]
fn an_unknown_gpu_is_a_compile_error() {
    let mut compile = check_wave_size("clang++-22", 32);
    compile.args(["--offload-arch=gfx1201", "-U__GFX12__", "-D__GFX99__"]);
    let output = compile.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && errors.contains("unknown AMD GPU"), "{errors}");
}
