//! Both of CMake's ways to HIP, with real compilers.

use serde_json::Value;

use crate::project::{Project, findings, items, package};

const WITH_HEADERS: &str = "#include <hip/hip_runtime.h>\n";
const WITHOUT_HEADERS: &str = r#"
#define __global__ __attribute__((global))
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);
"#;

fn hip_package(project: &Project, languages: &str, steps: &str, header: &str, build: &str) {
    let lists = format!(
        "cmake_minimum_required(VERSION 3.21)\nproject(blas LANGUAGES {languages})\n\
         add_library(blas SHARED kernel.cpp)\n{steps}\ninstall(TARGETS blas)\n"
    );
    project.write("blas/CMakeLists.txt", &lists);
    project.write(
        "blas/kernel.cpp",
        &format!("{header}__global__ void scale(float* x) {{ *x *= 2; }}\n"),
    );
    project.recipe(
        "blas",
        "cmake",
        &format!("{build}\n[variants.amdgpu_target]\nauto = ['gfx906']"),
    );
}

fn device_code(report: &Value) -> Vec<&str> {
    let files = items(&report["cells"][0]["files"]).iter();
    files
        .flat_map(|file| items(&file["device_code"]))
        .map(|code| code["target"].as_str().unwrap())
        .collect()
}

fn toolchain(report: &Value) -> &str {
    package(report, "blas")["toolchain"].as_str().unwrap()
}

#[test]
fn a_project_that_ignores_the_target_is_caught() {
    let project = Project::new();
    hip_package(
        &project,
        "CXX",
        "target_compile_options(blas PRIVATE -nogpuinc)",
        WITHOUT_HEADERS,
        "",
    );
    let report = project.json(&["build", "--target", "gfx90a"], 1);
    assert_eq!(findings(&report, "missing-target", "target"), ["gfx90a"]);
    assert_eq!(device_code(&report), ["gfx803"]);
}

#[test]
fn hipcc_with_the_hip_package() {
    let project = Project::new();
    hip_package(
        &project,
        "CXX",
        "find_package(hip REQUIRED)\ntarget_link_libraries(blas hip::device)",
        WITH_HEADERS,
        "",
    );
    let report = project.json(&["build", "--target", "gfx90a gfx1030"], 0);
    assert!(toolchain(&report).starts_with("hipcc@"));
    assert_eq!(device_code(&report), ["gfx90a", "gfx1030"]);
}

#[test]
fn the_hip_language_on_each_toolchain() {
    let project = Project::new();
    let steps = "set_source_files_properties(kernel.cpp PROPERTIES LANGUAGE HIP)\nenable_language(C)\n\
                 if(NOT CMAKE_C_COMPILER_ID STREQUAL Clang)\nmessage(FATAL_ERROR mixed)\nendif()";
    hip_package(&project, "HIP", steps, WITH_HEADERS, "language = 'hip'");
    let run = project
        .run(&["build", "--format=json"])
        .expect(0)
        .says(&["auto means gfx906: the recipe's list"]);
    assert_eq!(device_code(&run.json()), ["gfx906"]);

    hip_package(&project, "HIP", steps, WITHOUT_HEADERS, "language = 'hip'");
    let report = project.json(&["build", "%clang@22", "--target", "gfx942:xnack-"], 0);
    assert!(toolchain(&report).starts_with("clang@22"));
    assert_eq!(device_code(&report), ["gfx942:xnack-"]);
    project
        .run(&["build", "%hipcc@5.2", "--target", "gfx942"])
        .expect(2)
        .says(&["cannot build gfx942"]);
}

#[test]
fn a_project_with_its_own_name_for_the_targets() {
    let project = Project::new();
    let steps = "target_compile_options(blas PRIVATE -xhip -nogpuinc -nogpulib --offload-arch=${MY_GPU})\n\
                 target_link_libraries(blas amdhip64)";
    hip_package(&project, "CXX", steps, WITHOUT_HEADERS, "target_variable = 'MY_GPU'");
    assert_eq!(device_code(&project.json(&["build", "--target", "gfx1100"], 0)), ["gfx1100"]);
}

#[test]
fn a_strangers_code_is_in_formats_that_the_linked_runtime_loads() {
    let project = Project::new();
    // It drops the flags that it was given, and compresses its bundles.
    let steps = "set(CMAKE_CXX_FLAGS -Werror)\ntarget_link_libraries(blas amdhip64)\n\
                 target_compile_options(blas PRIVATE -xhip -nogpuinc -nogpulib --offload-compress \
                 --offload-arch=${GPU_TARGETS} ${OWN})";
    let too_new = |build: &str| {
        hip_package(&project, "CXX", steps, WITHOUT_HEADERS, build);
        let run = project.run(&["build", "%clang@22", "--target=gfx90a", "--format=json"]);
        assert_eq!(device_code(&run.json()), ["gfx90a"]);
        findings(&run.json(), "runtime-too-old", "code").len()
    };
    assert_eq!(too_new(""), 0);
    assert_eq!(too_new("defines = { OWN = '-mcode-object-version=6' }"), 1);
    project
        .run(&["build", "--target", "gfx11-generic"])
        .expect(2)
        .says(&["gfx11-generic needs HIP 6.3", "name the GPUs themselves"]);
}
