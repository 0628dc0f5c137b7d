//! The CPU backend's blocks, waves and modules.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{native, program, run, scratch};

fn gxx(output: &Path) -> Command {
    let mut gxx = Command::new("g++");
    gxx.args(["-std=c++17", "-O1", "-fcf-protection=none", "-I"]).arg(native("include"));
    gxx.arg("-o").arg(output);
    gxx
}

/// The program that runs a module's kernels, and a module with waves of that size.
fn build(folder: &Path, wave_size: u32) -> [PathBuf; 2] {
    let (host, module) = (folder.join("host"), folder.join("module.co"));
    if !host.exists() {
        let runtime = ["runtime_cpu.cpp", "scheduler.cpp"].map(|name| native("src").join(name));
        run(gxx(&host).arg(program("fibers_host.cpp")).args(runtime));
    }
    run(gxx(&module)
        .args(["-shared", "-fPIC", &format!("-DFORGE_WAVE_SIZE={wave_size}")])
        .arg(program("fibers_module.cpp")));
    [host, module]
}

#[test]
fn a_loaded_module_has_barriers_lane_exchange_and_indices() {
    let folder = scratch();
    for wave_size in [32, 64] {
        let [host, module] = build(folder.path(), wave_size);
        let first_wave: u32 = (0..wave_size).sum();
        let expected = format!(
            "rotate 3 2\nsum_waves {first_wave} {}\ncount_places 720 {}\nleave_early 36\nrefused 3\n",
            first_wave + (256 - wave_size) * wave_size,
            (0..720).sum::<u32>()
        );
        assert_eq!(run(Command::new(host).arg(module).arg("3")), expected);
    }
}

#[test]
fn the_same_source_links_for_amd_gpus_of_either_wave_size() {
    let folder = scratch();
    for (compiler, target) in [("hipcc", "gfx90a"), ("clang++-22", "gfx1100")] {
        let code = folder.path().join(target);
        run(Command::new(compiler)
            .args(["-x", "hip", "-std=c++17", "-O3", "-nogpuinc", "-nogpulib", "-c"])
            .args([
                "--cuda-device-only",
                "--no-gpu-bundle-output",
                &format!("--offload-arch={target}"),
                "-I",
            ])
            .args([&native("include"), &program("fibers_module.cpp")])
            .arg("-o")
            .arg(&code));
        let assembly = run(Command::new("llvm-objdump-22").arg("-d").arg(&code));
        assert!(assembly.contains("<count_places>:") && assembly.contains("s_barrier"));
    }
}

#[test]
#[ignore = "full tier: needs strace"]
fn switching_lanes_makes_no_system_call() {
    let folder = scratch();
    let [host, module] = build(folder.path(), 32);
    let system_calls = |barriers: &str| {
        let trace = folder.path().join("trace");
        run(Command::new("strace").arg("-fo").args([&trace, &host, &module]).arg(barriers));
        std::fs::read_to_string(trace).unwrap().lines().count()
    };
    assert_eq!(system_calls("1"), system_calls("500"));
}
