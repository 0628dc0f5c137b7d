//! Tests for GPUs that the machine lacks, and the stack's own host code on the stand-in runtime.

use serde_json::Value;

use crate::project::{Project, items, succeed};
use crate::stack::{compile_solve, empty_folder, store};

/// Launches its kernel with as many threads as its argument says.
const PROGRAM: &str = r#"
#define __global__ __attribute__((global))
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);
extern "C" int atoi(const char*);
__global__ void nothing() {}
int main(int, char** words) {
    return hipLaunchKernel((const void*)nothing, {1, 1, 1}, {unsigned(atoi(words[1])), 1, 1}, 0, 0, 0);
}
"#;

/// GPUs that no machine with these tests is likely to have.
const MATRIX: &str = "format = 1\n[[cell]]\nspec = 'app amdgpu_target=gfx803,gfx900'";

fn project_with(test: &str) -> Project {
    let project = Project::new();
    project.write("app/main.cpp", PROGRAM);
    project.write(
        "app/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(app CXX)\nadd_executable(app main.cpp)\n\
         target_compile_options(app PRIVATE -xhip -nogpuinc -nogpulib --offload-arch=gfx803 --offload-arch=gfx900)\n\
         target_link_libraries(app amdhip64)\ninstall(TARGETS app)",
    );
    project.write("recipes/matrix.toml", MATRIX);
    set_test(&project, test);
    project
}

fn set_test(project: &Project, test: &str) {
    let tables = format!("[variants.amdgpu_target]\nauto = ['gfx900']\n[test]\n{test}");
    project.recipe("app", "cmake", &tables);
}

/// The outcome and the detail of the one test.
fn tested(project: &Project, status: i32) -> (String, String) {
    let report = project.json(&["matrix", "--test"], status);
    let text = |key: &str| report["cells"][0]["tests"][0][key].as_str().unwrap().to_owned();
    (text("outcome"), text("detail"))
}

#[test]
fn a_test_is_rehearsed_or_wrapped_where_it_would_be_skipped() {
    let project = project_with("command = ['app', '64']\nrehearse = true");
    project
        .run(&["matrix", "--test", "--verbose", "--report", "junit=tests.xml"])
        .expect(0)
        .says(&["complete, rehearsed", "rehearsed on gfx803", "rehearsed on gfx900"]);
    assert!(project.read("tests.xml").contains("<skipped"));

    for (test, status, outcome, words) in [
        ("gpu = true", 0, "skipped", "no gfx803 or gfx900 GPU"),
        ("rehearse = ['app', '1']", 0, "rehearsed", "launches: 1"),
        ("rehearse = ['app', '2048']", 1, "failed", "2048 threads"),
        ("rehearse = ['absent']", 1, "failed", "cannot run `absent`"),
        ("rehearse = ['true']", 2, "unchecked", "launched no kernel"),
    ] {
        set_test(&project, &format!("command = ['app', '64']\n{test}"));
        let found = tested(&project, status);
        assert!(found.0 == outcome && found.1.contains(words), "{test}: {found:?}");
    }

    set_test(&project, "command = ['app', '64']\nrehearse = true");
    project.script("emulate", "[ \"$*\" = '--gpu=gfx900 app 64' ]");
    let wrapper = "format = 1\n[test_wrapper]\ncommand = ['../emulate', '--gpu={target}']";
    for (targets, status, outcome) in [
        ("targets = ['gfx900', 'MI250X']", 0, "passed"),
        ("targets = ['gfx942']", 0, "rehearsed"),
        ("", 1, "failed"),
    ] {
        project.write("recipes/site.toml", &format!("{wrapper}\n{targets}"));
        assert_eq!(tested(&project, status).0, outcome, "{targets}");
    }
    project.write("recipes/site.toml", &format!("{wrapper}\ntargets = ['gfx9000']"));
    project.run(&["matrix", "--test"]).expect(2).says(&["site.toml:4", "unknown target"]);
}

const SOLVE: &str = r#"
#include <forgesolver-mixed.h>
#include <forgesolver.h>
int hipMalloc(void*, unsigned long);
int main(void) {
    enum { n = 300 };
    double *a, *b, *x, one = 1;
    int *pivots, steps, info;
    rocblas_handle h;
    const rocblas_operation none = rocblas_operation_none;
    return hipMalloc(&a, 8 * n * n) || hipMalloc(&b, 8 * n * n) || hipMalloc(&x, 8 * n * n) ||
           hipMalloc(&pivots, 4 * n + 4) || rocblas_create_handle(&h) ||
           rocblas_dgemm(h, none, none, n, n, n, &one, a, n, b, n, &one, x, n) ||
           forgesolver_dgetrf(h, n, n, a, n, pivots, pivots + n) ||
           forgesolver_dgetrs(h, none, n, 1, a, n, pivots, b, n) ||
           forgesolver_dpotrf(h, rocblas_fill_lower, n, a, n, pivots) ||
           forgesolver_dgeqrf(h, n, n, a, n, x) ||
           forgesolver_mixed_dgesv(h, rocblas_datatype_f16_r, n, 1, a, n, b, n, x, n, &steps, &info);
}
"#;

/// Builds `./solve` on the stack for gfx90a.
fn solver_on(options: &[&str]) -> Project {
    let project = empty_folder();
    let build = ["build", "--target", "gfx90a", "--store", store()];
    let report = project.json(&[&build, options].concat(), 0);
    let packages = ["forgesolver-mixed", "forgesolver", "forgeblas"];
    succeed(compile_solve(&project, &report, SOLVE, &packages).arg("-lamdhip64"));
    project
}

/// Cargo's own LD_LIBRARY_PATH leads to solvers for the CPU.
fn rehearse(project: &Project, target: &str, status: i32) -> Value {
    project
        .run(&["rehearse", "--format=json", "--target", target, "--", "env", "-i", "./solve"])
        .expect(status)
        .json()
}

fn launches_from(report: &Value, file: &str) -> bool {
    items(&report["kernels"]).iter().any(|kernel| kernel["file"].as_str().unwrap().contains(file))
}

#[test]
fn forgeblas_and_the_solvers_would_run_on_the_gpu_that_they_were_built_for_and_no_other() {
    let project = solver_on(&["--no-tensile"]);
    let report = rehearse(&project, "gfx90a", 0);
    assert_eq!(items(&report["findings"]), [Value::Null; 0]);
    for library in ["libforgeblas.so", "libforgesolver.so", "libforgesolver_mixed.so"] {
        assert!(launches_from(&report, library), "{library}: {:#}", report["kernels"]);
    }
    let report = rehearse(&project, "gfx1030", 1);
    let first = &report["findings"][0];
    assert!(
        first["code"] == "missing-target" && first["file"].to_string().contains("libforgeblas"),
        "{first}"
    );
}

#[test]
#[ignore = "full tier: builds the kernel library for gfx90a"]
fn the_kernel_library_is_loaded_and_launched() {
    let report = rehearse(&solver_on(&[]), "gfx90a", 0);
    assert_eq!(items(&report["findings"]), [Value::Null; 0]);
    assert!(launches_from(&report, "rocblas/library/"), "{:#}", report["kernels"]);
}

#[test]
#[ignore = "full tier: compiles the solvers' tests"]
fn the_solvers_own_recipes_are_rehearsed() {
    let project = empty_folder();
    project.write("cell.toml", "format = 1\n[[cell]]\nspec = '~tensile amdgpu_target=gfx906'");
    let report = project.json(&["matrix", "--file=cell.toml", "--test", "--store", store()], 0);
    let outcomes = items(&report["cells"][0]["tests"]).iter().map(|test| &test["outcome"]);
    assert_eq!(Vec::from_iter(outcomes), ["rehearsed"; 2]);
}
