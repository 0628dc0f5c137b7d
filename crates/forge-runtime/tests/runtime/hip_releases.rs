//! Where HIP's releases differ, as the runtime layer sees them.

use std::process::Command;

use crate::{native, program, run, scratch};

fn compile_layer() -> Command {
    let mut command = Command::new("g++");
    command.args(["-std=c++17", "-DFORGE_ROCM=1", "-D__HIP_PLATFORM_AMD__", "-I"]);
    command.arg(native("include")).arg(native("src/runtime_rocm.cpp"));
    command
}

#[test]
fn the_timed_launch_has_its_c_name_from_hip_6_1() {
    for (major, minor, is_plain) in [(6, 0, false), (6, 1, true), (7, 0, true)] {
        let version = [("H", 1), ("MAJOR", major), ("MINOR", minor)]
            .map(|(part, value)| format!("-DHIP_VERSION_{part}={value}"));
        let assembly = run(compile_layer().args(version).args(["-S", "-o", "-"]));
        let names = ["\thipExtModuleLaunchKernel", "_Z24hipExtModuleLaunchKernel"];
        assert_eq!(
            names.map(|name| assembly.contains(name)),
            [is_plain, !is_plain],
            "{major}.{minor}"
        );
    }
}

#[test]
fn each_way_to_say_that_no_code_fits_gets_the_hint() {
    let folder = scratch();
    let built = folder.path().join("refused_module");
    run(compile_layer().arg(program("refused_module.cpp")).args(["-lamdhip64", "-o"]).arg(&built));
    let messages = run(&mut Command::new(built));
    let hints: Vec<_> = messages.lines().map(|line| line.contains("amdgpu_target")).collect();
    assert_eq!(hints, [true, true, true, false], "{messages}");
}
