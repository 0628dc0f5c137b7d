//! Passes are shared between target lists, and what is put together is what the compiler writes.

use crate::project::{CLANG, KERNELS, ONE_TARGET, Project, stderr};

on_each_compiler!(
    target_lists_share_passes,
    each_source_registers_its_own_bundle,
    sources_of_one_name_link_together,
    a_source_without_kernels,
    device_only_compiles_share_the_device_passes,
    xnack_modes_are_targets_of_their_own,
    debug_information_and_sections,
);

fn target_lists_share_passes(compiler: &str) {
    let project = Project::new(KERNELS);
    let check =
        |targets| project.check(&format!("{compiler} {targets} -cuid=1 -O2 -c a.cpp -o a.o"));
    assert_eq!(check("--offload-arch=gfx90a"), (2, 0));
    assert_eq!(check("--offload-arch=gfx1030"), (1, 1));
    // The bundle is sorted as strings, whatever the order here.
    assert_eq!(check("--offload-arch=gfx90a --offload-arch=gfx1030 -DUNUSED -Iunused"), (0, 3));
}

fn found(project: &Project, library: &str) -> usize {
    let output = project.registrations(library);
    let listing = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{listing}{}", stderr(&output));
    listing.lines().count()
}

fn each_source_registers_its_own_bundle(compiler: &str) {
    let project = Project::new("");
    for name in ["a", "b"] {
        project.write(format!("{name}.cpp"), KERNELS.replace("NAME", name));
        let targets = "--offload-arch=gfx906 --offload-arch=gfx90a";
        project.launch(&format!("{compiler} {targets} -O1 -fPIC -c {name}.cpp -o {name}.o"));
    }
    assert_eq!(project.passes(), (6, 0));
    project.run("g++ -shared a.o b.o -o both.so");
    // Two sources, each with three kernels and two variables, on two targets.
    assert_eq!(found(&project, "both.so"), 2 * 5 * 2);
}

#[test]
fn the_registration_check_notices_a_missing_kernel() {
    let project = Project::with_kernel("#ifndef __gfx906__", "}\n#endif\nvoid other() {");
    project.launch(&format!("{CLANG} -fPIC --offload-arch=gfx906 {ONE_TARGET}"));
    project.run("g++ -shared a.o -o a.so");
    assert_eq!(project.registrations("a.so").status.code(), Some(1));
}

fn sources_of_one_name_link_together(compiler: &str) {
    let mut project = Project::new("");
    for folder in ["left", "right"] {
        project.enter(folder);
        project.write("a.cpp", KERNELS.replace("NAME", folder));
        project.launch(&format!("{compiler} --offload-arch=gfx90a -O1 -fPIC -c a.cpp -o a.o"));
    }
    // The driver's own ID would change with the output's name.
    project.launch(&format!("{compiler} --offload-arch=gfx90a -O1 -fPIC -c a.cpp -o again.o"));
    assert_eq!(project.passes(), (4, 2));
    project.run("g++ -shared ../left/a.o again.o -o both.so");
    assert_eq!(found(&project, "both.so"), 2 * 5);
}

fn a_source_without_kernels(compiler: &str) {
    let project = Project::new("int answer() { return 42; }\n");
    assert_eq!(project.check(&format!("{compiler} {ONE_TARGET}")), (2, 0));
    assert_eq!(project.check(&format!("{compiler} {ONE_TARGET}")), (0, 2));
}

fn device_only_compiles_share_the_device_passes(compiler: &str) {
    let project = Project::new(KERNELS);
    let check = |options| project.check(&format!("{compiler} {options} {ONE_TARGET}"));
    assert_eq!(check("--cuda-device-only --no-gpu-bundle-output"), (1, 0));
    assert_eq!(check("--cuda-device-only --offload-arch=gfx906"), (1, 1));
    assert_eq!(check("--cuda-host-only"), (1, 0));
}

fn xnack_modes_are_targets_of_their_own(compiler: &str) {
    let project = Project::new(KERNELS);
    let check =
        |targets| project.check(&format!("{compiler} {targets} -cuid=1 -O1 -c a.cpp -o a.o"));
    assert_eq!(check("--offload-arch=gfx90a"), (2, 0));
    assert_eq!(check("--offload-arch=gfx90a:xnack- --offload-arch=gfx90a:xnack+"), (2, 1));
    assert_eq!(check("--offload-arch=gfx90a:xnack+"), (0, 2));
}

fn debug_information_and_sections(compiler: &str) {
    let project = Project::new(KERNELS);
    let line = format!("{compiler} -g -ffunction-sections -fdata-sections -fPIC {ONE_TARGET}");
    assert_eq!(project.check(&line), (2, 0));
    assert_eq!(project.check(&line), (0, 2));
    project.write("a.cpp", format!("\n{KERNELS}"));
    assert_eq!(project.check(&line), (2, 0));
}

#[test]
fn compression_and_code_object_versions() {
    let mut project = Project::new(KERNELS);
    let compressed = format!("{CLANG} --offload-compress {ONE_TARGET}");
    assert_eq!(project.check(&format!("{CLANG} {ONE_TARGET}")), (2, 0));
    assert_eq!(project.check(&compressed).0, 0);
    project.environment.push(("COMPRESSED_BUNDLE_FORMAT_VERSION", "2".into()));
    assert_eq!(project.check(&compressed).0, 0);
    assert!(project.check(&format!("{CLANG} -mcode-object-version=4 {ONE_TARGET}")).0 >= 1);
}

#[test]
fn host_options_that_bear_on_how_the_bundle_is_laid_out() {
    let project = Project::new(KERNELS);
    for options in ["-Xarch_host -fsanitize=address", "-Xarch_host -mcmodel=large -gz -g"] {
        project.check(&format!("{CLANG} {options} {ONE_TARGET}"));
    }
    // The embedded bitcode would keep the placeholder.
    project.launch(&format!("{CLANG} -Xclang -fembed-bitcode=all {ONE_TARGET}"));
    assert_eq!(project.stats()["passed_through"]["link-time-optimization"], 1);
}

#[test]
fn plain_c_and_cpp_are_single_passes() {
    let project = Project::new("int answer(void) { return ANSWER; }\n");
    for compiler in ["g++ -pipe", "gcc -x c -g", "clang++", "hipcc -x c++"] {
        let check = |defines| project.check(&format!("{compiler} {defines} -O2 -c a.cpp -o a.o"));
        assert_eq!(check("-DANSWER=1"), (1, 0), "{compiler}");
        assert_eq!(check("-DANSWER=1 -DUNUSED"), (0, 1), "{compiler}");
        assert_eq!(check("-DANSWER=2"), (1, 0), "{compiler}");
    }
}
