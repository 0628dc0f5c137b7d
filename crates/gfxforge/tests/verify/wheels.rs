//! Wheels: where pip puts their files, `--assume`, and builds for several releases.

use gfxforge_fixtures::device::bundle;
use gfxforge_fixtures::{Folder, output};
use serde_json::json;

use crate::{BLAS, SOLVER, expect, refused};

const WHEEL: &str = "p-1-cp312-cp312-linux_x86_64.whl";
const LAUNCH: &str = "void hipLaunchKernel(void); void launch(void) { hipLaunchKernel(); }";

fn pack(folder: &Folder) {
    output(
        folder
            .command(&format!("cmake -E tar cf ../{WHEEL} --format=zip ."))
            .current_dir(folder.path("w")),
    );
}

/// A library with code for these GPUs, linked to a library that is nowhere to be found.
fn user(folder: &Folder, name: &str, gpus: &str, source: &str, needs: &str) {
    folder.library(&format!("sdk/{needs}"), "void hipLaunchKernel(void) {}", "");
    folder.gpu_library(
        name,
        &[bundle(gpus, &["k"])],
        source,
        &format!("-Wl,--no-as-needed sdk/{needs}"),
    );
}

#[test]
fn data_folders_lie_where_pip_puts_them() {
    let folder = Folder::default();
    folder.library("w/p-1.data/data/lib/sdk/libblas.so.1", BLAS, "");
    let link = |runpath: &str| {
        let arguments = format!("w/p-1.data/data/lib/sdk/libblas.so.1 -Wl,-rpath,{runpath}");
        folder.library("w/p-1.data/platlib/p/x.so", SOLVER, &arguments);
        pack(&folder);
    };
    link("$ORIGIN/../../../sdk");
    let report = expect(&folder, WHEEL, &[]);
    assert_eq!([0, 1].map(|at| &report["files"][at]["path"]), ["lib/sdk/libblas.so.1", "p/x.so"]);
    link("$ORIGIN/../../data/lib/sdk");
    expect(&folder, WHEEL, &["missing-library x.so libblas.so.1"]);
}

#[test]
fn assumed_libraries_are_listed_and_the_wheels_own_faults_remain() {
    let folder = Folder::default();
    user(&folder, "w/p/a.so", "gfx90a", LAUNCH, "libamdhip64.so.6");
    user(&folder, "w/p/b.so", "gfx90a", LAUNCH, "libamdhip64.so.6");
    pack(&folder);
    let bare = crate::json(&folder, &format!("verify {WHEEL} --root w"));
    assert!(bare.get("advice").is_none(), "the C library is missing too");
    let plain = crate::json(&folder, &format!("verify {WHEEL}"));
    assert!(plain["advice"].as_str().unwrap().ends_with("add --assume rocm"), "{plain:#}");

    for assume in ["rocm", "ROCm --search sdk", "cuda,libamdhip*"] {
        let report = expect(&folder, &format!("{WHEEL} --target gfx90a --assume {assume}"), &[]);
        assert_eq!(report["needs"], json!(["libamdhip64.so.6"]));
        assert_eq!(report["needs_rocm"], "6.0 to 6.4");
    }
    let lost = ["missing-target a.so gfx942", "missing-target b.so gfx942"];
    expect(&folder, &format!("{WHEEL} --assume rocm --target gfx942"), &lost);
    refused(&folder, &format!("{WHEEL} --assume rcom"), "`rcom` names no library");

    user(&folder, "own/a.so", "gfx90a", SOLVER, "libamdhip64.so.6");
    expect(&folder, "own --assume rocm", &["unresolved-symbol a.so sgemm"]);
    user(&folder, "own/a.so", "gfx90a", LAUNCH, "libamdhip64-0123abcd.so.6");
    expect(&folder, "own --assume rocm", &["missing-library a.so libamdhip64-0123abcd.so.6"]);
}

#[test]
fn an_assumed_release_must_exist_and_know_the_gpu() {
    let folder = Folder::default();
    user(&folder, "p/a.so", "gfx90a gfx1201", LAUNCH, "libhipblas.so.1");
    expect(&folder, "p --assume rocm --target gfx90a", &[]);
    expect(&folder, "p --assume rocm --target gfx1201", &["runtime-too-old a.so gfx1201"]);
    folder.library("sdk/libamdhip64.so.7", "", "");
    folder.library("q/b.so", "", "-Wl,--no-as-needed sdk/libhipblas.so.1 sdk/libamdhip64.so.7");
    expect(&folder, "q --assume rocm", &["duplicate-runtime? b.so libamdhip64.so.7"]);
}

#[test]
fn one_of_the_builds_for_several_releases_is_enough() {
    let folder = Folder::default();
    user(&folder, "p/libk_rocm64.so", "gfx90a", LAUNCH, "libhipblas.so.2");
    user(&folder, "p/libk_rocm70.so", "gfx90a gfx942", LAUNCH, "libhipblas.so.3");
    folder.library("sdk/libcudart.so.12", "", "");
    folder.library("p/libk_cuda128.so", "", "-Wl,--no-as-needed sdk/libcudart.so.12");

    let report = expect(
        &folder,
        "p --assume rocm --target gfx942",
        &["missing-target? libk_rocm64.so gfx942"],
    );
    assert_eq!(report["served"], json!(["gfx942"]));
    let expected = json!([
        { "file": "libk_cuda128.so", "judged": false },
        { "file": "libk_rocm64.so", "judged": true, "needs_rocm": "6.0 to 6.4" },
        { "file": "libk_rocm70.so", "judged": true, "needs_rocm": "7.0 or later" },
    ]);
    assert_eq!(report["alternatives"], expected);
    let lost = ["missing-target libk_rocm64.so gfx908", "missing-target libk_rocm70.so gfx908"];
    expect(&folder, "p --assume rocm --target gfx908", &lost);

    // With only the older release at hand, the newer build excuses nothing.
    folder.rename("sdk/libhipblas.so.2", "p/libhipblas.so.2");
    let absent = "missing-library? libk_rocm70.so libhipblas.so.3";
    expect(&folder, "p --target gfx90a", &[absent]);
    expect(&folder, "p --target gfx942", &[absent, "missing-target libk_rocm64.so gfx942"]);
    folder.rename("p/libk_rocm64.so", "p/libother_rocm64.so");
    let lost = ["missing-target libother_rocm64.so gfx942"];
    expect(&folder, "p --assume rocm --target gfx942", &lost);
}

#[test]
fn an_assumed_library_supplies_only_its_own_symbols_and_those_of_what_it_loads() {
    let folder = Folder::default();
    let cases = [
        ("libamdhip64.so.6", "hipMalloc hsa_init __hipRegisterVar _ZN8hip_impl1fEv", true),
        ("libamdhip64.so.6", "_Z23__device_stub__mykernelPf _ZN5myops8hip_gemmEPf", false),
        (
            "libamdhip64.so.6",
            "__device_stub__k __hip_fatbin hip_gemm hipblasSgemm rocblas_sgemm",
            false,
        ),
        ("libhipblas.so.2", "hipblasSgemm rocblas_sgemm hipMalloc", true),
        ("librocalution.so.1", "_ZTVN10rocalution1AE _ZThn8_N10rocalution1A1fEv", true),
        ("libcudart.so.12", "cudaMalloc __cudaRegisterVar", true),
        ("libcublasLt.so.12", "cublasSgemm_v2 custom", false),
    ];
    for (library, symbols, is_sound) in cases {
        let calls: String =
            symbols.split(' ').map(|name| format!("void {name}(); {name}();")).collect();
        folder.library(&format!("sdk/{library}"), "", "");
        folder.library("p/a.so", &format!("void f() {{ {calls} }}"), &format!("sdk/{library}"));
        let lost = symbols.split(' ').filter(|_| !is_sound);
        let lost: Vec<_> = lost.map(|name| format!("unresolved-symbol a.so {name}")).collect();
        expect(&folder, "p --assume rocm,cuda", &Vec::from_iter(lost.iter().map(String::as_str)));
    }
}

#[test]
fn an_assumed_library_does_not_hide_a_version_need_that_nothing_loads() {
    let folder = Folder::default();
    folder.write("map", "V { global: *; };");
    folder.library("sdk/libamdhip64.so.6", "", "");
    let lost = ["missing-library a.so libblas.so.1"];
    for (library, expected) in [("libblas.so.1", &lost[..]), ("libhsa-runtime64.so.1", &[])] {
        folder.library(&format!("sdk/{library}"), BLAS, "-Wl,--version-script=map");
        folder.library("p/a.so", SOLVER, &format!("sdk/{library} sdk/libamdhip64.so.6"));
        folder.run(&format!("patchelf --remove-needed {library} p/a.so"));
        expect(&folder, "p --assume rocm --allow-undefined sgemm", expected);
    }
}

#[test]
fn a_wheels_library_is_found_only_by_a_runpath() {
    for (place, runpath) in [(".", ".."), ("lib", "../lib"), ("p-1.data/data/lib", "../../..")] {
        let (folder, blas) = (Folder::default(), format!("w/{place}/libblas.so.1"));
        folder.write("w/p-1.dist-info/METADATA", "");
        folder.library(&blas, BLAS, "");
        folder.library("w/p/x.so", SOLVER, &blas);
        pack(&folder);
        for input in [WHEEL].into_iter().chain((place == ".").then_some("w")) {
            expect(&folder, input, &["missing-library x.so libblas.so.1"]);
        }
        folder.library("w/p/x.so", SOLVER, &format!("{blas} -Wl,-rpath,$ORIGIN/{runpath}"));
        pack(&folder);
        expect(&folder, WHEEL, &[]);
    }
}
