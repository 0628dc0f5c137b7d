//! The project's own stack, from the recipes that the binary carries, checked with stock tools.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Once;

use serde_json::Value;

use crate::project::{Project, Run, findings, items, package, prefix, succeed, with_status};

const SOLVERS: [(&str, &str); 2] = [
    ("forgesolver", "lib/libforgesolver.so"),
    ("forgesolver-mixed", "lib/libforgesolver_mixed.so"),
];

/// One store for all of these tests, as the stack takes a while to build. It lasts until the binary
/// changes: a driver's code is in no key, so an old prefix would hide a new fault.
pub(crate) fn store() -> &'static str {
    const STORE: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/stack-store");
    static CHECKED: Once = Once::new();
    CHECKED.call_once(|| {
        let digest = succeed(Command::new("sha256sum").arg(env!("CARGO_BIN_EXE_gfxforge")));
        let stamp = Path::new(STORE).with_extension("sha256");
        if fs::read_to_string(&stamp).ok().as_ref() != Some(&digest) {
            if Path::new(STORE).exists() {
                fs::remove_dir_all(STORE).unwrap();
            }
            fs::write(stamp, digest).unwrap();
        }
    });
    STORE
}

pub(crate) fn empty_folder() -> Project {
    let project = Project::new();
    fs::remove_dir(project.path("recipes")).unwrap();
    project
}

fn blas_symbols(library: &Path, which: &str) -> BTreeSet<String> {
    let names = succeed(Command::new("nm").args(["-D", "-j", which]).arg(library));
    names
        .lines()
        .filter(|name| name.starts_with("rocblas_"))
        .filter(|name| name.contains("gemm") || name.contains("trsm"))
        .map(str::to_owned)
        .collect()
}

fn offload_targets(library: &Path) -> BTreeSet<String> {
    let entries = succeed(Command::new("llvm-readobj-22").arg("--offloading").arg(library));
    entries
        .split_whitespace()
        .filter_map(|word| word.split_once("amdhsa--"))
        .map(|(_, id)| id.to_owned())
        .collect()
}

#[test]
fn without_tensile_every_gemm_resolves_and_only_gfx90a_is_built() {
    let report = empty_folder()
        .json(&["build", "--no-tensile", "--target", "gfx90a", "--store", store()], 0);
    assert_eq!(items(&report["cells"][0]["findings"]), [Value::Null; 0]);
    let blas = prefix(&report, "forgeblas").join("lib/libforgeblas.so");
    assert_eq!(blas_symbols(&blas, "--defined-only").len(), 65 + 27);
    assert_eq!(Vec::from_iter(offload_targets(&blas)), ["gfx90a"]);
    assert!(!blas.with_file_name("librocblas.so").exists(), "`dropin` is off unless asked for");

    let mut imports = BTreeSet::new();
    for (name, library) in SOLVERS {
        let library = prefix(&report, name).join(library);
        imports.extend(blas_symbols(&library, "--undefined-only"));
        assert_eq!(Vec::from_iter(offload_targets(&library)), ["gfx90a"]);
        let loaded =
            Run::of(Command::new("/usr/bin/ldd").arg("-r").arg(&library).env_clear()).expect(0);
        let loaded = loaded.stdout + &loaded.stderr;
        assert!(
            loaded.contains("libforgeblas")
                && !loaded.contains("undefined")
                && !loaded.contains("not found"),
            "{loaded}"
        );
    }
    assert!(imports.len() >= 5 && imports.contains("rocblas_gemm_ex"), "{imports:?}");
}

#[test]
fn without_the_fallback_the_solver_builds_and_each_gemm_is_reported() {
    let project = empty_folder();
    let arguments = [
        "build",
        "forgesolver ^forgeblas~tensile~fallback",
        "--target",
        "gfx90a",
        "--store",
        store(),
    ];
    let report = project.json(&arguments, 1);
    let imports =
        blas_symbols(&prefix(&report, "forgesolver").join(SOLVERS[0].1), "--undefined-only");
    assert!(imports.len() >= 4);
    assert_eq!(findings(&report, "unresolved-symbol", "symbol"), Vec::from_iter(imports));
    project.run(&arguments).expect(1).says(&["forgeblas+fallback"]);
    project
        .run(&["build", "forgeblas+tensile~fallback", "--store", store()])
        .expect(2)
        .says(&["leaves the rest to the fallback"]);
}

/// Solves a system that is large enough to need GEMM, and prints the last kernel's name.
pub(crate) const SOLVE: &str = r#"
#include <forgesolver.h>
#include <stdio.h>
enum { n = 300 };
static double a[n * n], b[n];
int main(void) {
    int pivots[n], info = -1;
    for (int i = 0; i < n * n; i++) {
        a[i] = i % n == i / n ? n : 1.0 / (1 + i % 7);
        b[i % n] += a[i];
    }
    rocblas_handle handle;
    if (rocblas_create_handle(&handle) || forgesolver_dgetrf(handle, n, n, a, n, pivots, &info) || info) return 1;
    puts(forgeblas_last_solution(handle));
    if (forgesolver_dgetrs(handle, rocblas_operation_none, n, 1, a, n, pivots, b, n)) return 2;
    for (int i = 0; i < n; i++) if (!(b[i] > 1 - 1e-10 && b[i] < 1 + 1e-10)) return 3;
}
"#;

/// The command that makes `./solve` from C, on the report's prefixes of these packages.
pub(crate) fn compile_solve(
    project: &Project,
    report: &Value,
    source: &str,
    packages: &[&str],
) -> Command {
    let mut compile = Command::new("cc");
    compile.arg(project.write("solve.c", source)).arg("-o").arg(project.path("solve"));
    for name in packages {
        let lib = prefix(report, name).join("lib");
        compile.arg("-I").arg(prefix(report, name).join("include")).arg("-L").arg(&lib);
        compile.arg(format!("-l{}", name.replace('-', "_")));
        compile.arg(format!("-Wl,-rpath,{}", lib.display()));
    }
    compile
}

#[test]
fn a_solver_from_the_cache_runs_on_the_kernel_library_with_the_first_store_out_of_reach() {
    let project = empty_folder();
    let build = ["build", "forgesolver", "--target", "cpu", "--cache", "cache"];
    project.json(&[build.as_slice(), &["--store", store()]].concat(), 0);
    let report = project.json(&build, 0);
    assert_eq!(with_status(&report, "fetched").len(), 5);
    // The first store is shared with other tests, so in place of deleting it: nothing leads there.
    Run::of(
        Command::new("grep")
            .args(["-rlF", "--exclude-dir=facts", store()])
            .arg(project.path("store")),
    )
    .expect(1);
    let links = succeed(
        Command::new("find").arg(project.path("store")).args(["-type", "l", "-printf", "%l\n"]),
    );
    assert!(
        links.contains("rocblas/library") && links.lines().all(|link| !link.starts_with('/')),
        "{links}"
    );

    assert_eq!(findings(&report, "missing-target", "file"), [""; 0]);

    succeed(&mut compile_solve(&project, &report, SOLVE, &["forgesolver", "forgeblas"]));
    let run = Run::of(Command::new(project.path("solve")).env_clear()).expect(0);
    assert!(run.stdout.starts_with("gemm_") && run.stderr.is_empty(), "{run:?}");
}

#[test]
#[ignore = "full tier: builds every cell"]
fn every_cell_of_the_matrix_is_as_expected() {
    let report = empty_folder().json(&["matrix", "--store", store()], 0);
    assert_eq!(items(&report["cells"]).len(), 15);
    for cell in items(&report["cells"]) {
        let expected = match cell["column"].as_str().unwrap() {
            "cpu" => "gcc@",
            "gfx942" | "gfx1100" => "clang@22",
            _ => "hipcc@",
        };
        let blas =
            items(&cell["packages"]).iter().find(|each| each["name"] == "forgeblas").unwrap();
        assert!(blas["toolchain"].as_str().unwrap().starts_with(expected), "{blas}");
    }
}

#[test]
#[ignore = "full tier: nvcc"]
fn the_cuda_backend_builds_and_its_architecture_is_read_back() {
    let project = empty_folder();
    let report =
        project.json(&["build", "--no-tensile", "--target", "sm_90", "--store", store()], 0);
    assert!(package(&report, "forgeblas")["toolchain"].as_str().unwrap().starts_with("nvcc@"));
    let blas = prefix(&report, "forgeblas").to_str().unwrap();
    project.run(&["verify", blas, "--target", "sm_80"]).expect(1).says(&["missing-target"]);
}
