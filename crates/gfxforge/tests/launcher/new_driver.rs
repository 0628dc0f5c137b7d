//! Clang's new offload driver, which links the device code of all targets in one job.

use serde_json::json;

use crate::project::{KERNELS, NEW_DRIVER, ONE_TARGET, Project, stderr};

#[test]
fn each_target_is_a_pass_of_its_own() {
    let mut project = Project::new(KERNELS);
    // The job that is taken apart lists its files with commas, and prints them unquoted.
    project.write("a, b/empty", "");
    project.environment.push(("TMPDIR", project.current.join("a, b").display().to_string()));
    let launch = |targets| {
        project.launch(&format!("{NEW_DRIVER} {targets} -cuid=1 -O2 -c a.cpp -o a.o"));
        project.passes()
    };
    assert_eq!(launch("--offload-arch=gfx90a:xnack+"), (2, 0));
    assert_eq!(launch("--offload-arch=gfx942,gfx1030,gfx90a:xnack+"), (2, 2));
    project.environment.clear();
    let all = "--offload-arch=gfx1030,gfx90a:xnack+,gfx942";
    assert_eq!(project.check(&format!("{NEW_DRIVER} {all} -cuid=1 -O2 -c a.cpp -o a.o")), (0, 4));
}

#[test]
fn options_that_only_the_link_or_the_bundler_sees() {
    let project = Project::new(KERNELS);
    let check = |options| project.check(&format!("{NEW_DRIVER} {options} {ONE_TARGET}"));
    assert_eq!(check(""), (2, 0));
    assert_eq!(check("--offload-compress").0, 0);
    assert_eq!(check("-Xoffload-linker --build-id=sha1").0, 1);
    check("-fno-offload-lto -O0");
    assert!(check("-g -mllvm -amdgpu-early-inline-all=true -mcode-object-version=5").0 >= 1);
}

#[test]
fn the_wrapper_is_asked_again_when_the_environment_edits_its_commands() {
    let mut project = Project::new(KERNELS);
    let line = format!("{NEW_DRIVER} {ONE_TARGET}");
    assert_eq!(project.check(&line), (2, 0));
    // Only the wrapper's own call of clang has this option.
    let edit = "# s/^-Wl,--no-undefined$/-Wl,--build-id=sha1/";
    project.environment.push(("CCC_OVERRIDE_OPTIONS", edit.into()));
    assert_eq!(project.check(&line), (1, 1));
}

#[test]
fn a_link_that_reads_or_writes_more_is_passed_through() {
    let project = Project::new(KERNELS);
    project.compare(&format!("{NEW_DRIVER} -Xoffload-linker -Map=map.txt {ONE_TARGET}"));
    assert_eq!(project.stats()["passed_through"], json!({ "unsupported-option": 1 }));
}

#[test]
fn the_compiler_words_a_failed_device_link() {
    let project = Project::with_kernel("__device__ int absent();", "*x = absent();");
    let output = project.launcher(&format!("{NEW_DRIVER} {ONE_TARGET}")).output().unwrap();
    assert!(!output.status.success() && stderr(&output).contains("absent"), "{}", stderr(&output));
    assert_eq!(project.stats()["passed_through"], json!({ "compiler-error": 1 }));
}
