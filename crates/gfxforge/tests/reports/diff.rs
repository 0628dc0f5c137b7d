use gfxforge_fixtures::{Folder, device, tensile};
use serde_json::json;

use crate::{gfxforge, importer};

/// `new/` loses an export, a target and a kernel, turns an export into a stub, and gains a target.
fn releases() -> Folder {
    let folder = Folder::default();
    let real = |name| format!("int {name}(int *p) {{ return p[0] * p[1]; }}");
    let old = ["rocblas_sgemm", "rocblas_dgemm", "rocblas_saxpy"].map(real).concat();
    let new = real("rocblas_saxpy") + "int rocblas_dgemm(void) { return 14; }";
    folder.gpu_library(
        "old/lib/libblas.so.1",
        &[device::bundle("gfx908 gfx90a", &["axpy", "gemm"])],
        &old,
        "-O2",
    );
    folder.gpu_library(
        "new/lib64/libblas.so.1",
        &[device::bundle("gfx90a gfx942", &["axpy"])],
        &new,
        "-O2",
    );
    for (name, import) in
        [("libgemm_user.so", "rocblas_sgemm"), ("libaxpy_user.so", "rocblas_saxpy")]
    {
        let source = importer(&[import.to_owned()]);
        folder.gpu_library(
            name,
            &[device::bundle("gfx90a", &["own"])],
            &source,
            "old/lib/libblas.so.1",
        );
    }
    folder
}

#[test]
fn a_loss_exits_1_and_is_listed_with_the_gains_and_sizes() {
    let folder = releases();
    let run = gfxforge(&folder, "diff old new --format json");
    let change = &run.json()["changes"][0];
    assert_eq!(run.status, 1);
    assert_eq!(change["exports"], json!({ "lost": ["rocblas_sgemm"], "gained": [] }));
    assert_eq!(change["stubbed"], json!(["rocblas_dgemm"]));
    assert_eq!(change["targets"], json!({ "lost": ["gfx908"], "gained": ["gfx942"] }));
    assert_eq!(change["kernels"], json!({ "gfx90a": { "lost": ["gemm"], "gained": [] } }));
    let old_size = device::object("gfx908", &["axpy", "gemm"]).len();
    assert_eq!(
        run.json()["sizes"][0],
        json!({ "target": "gfx908", "old_bytes": old_size, "new_bytes": 0 })
    );
    let text = gfxforge(&folder, "diff old new").stdout;
    assert!(text.starts_with("lost: 2 exports, 1 target and 1 kernel\n"), "{text}");
}

#[test]
fn an_archive_and_its_folder_do_not_differ() {
    let folder = releases();
    folder.run("tar -czf old.tar.gz old");
    let run = gfxforge(&folder, "diff old old.tar.gz");
    assert!(run.status == 0 && run.stdout.starts_with("nothing lost: the same"), "{}", run.stdout);
}

#[test]
fn a_consumer_is_told_only_of_the_losses_that_break_it() {
    let folder = releases();
    let broken = gfxforge(&folder, "diff old new --consumer libgemm_user.so").stdout;
    assert!(
        broken.contains(
            "libgemm_user.so imports rocblas_sgemm, which libblas.so.1 no longer exports"
        ),
        "{broken}"
    );
    let safe = gfxforge(&folder, "diff old new --consumer libaxpy_user.so");
    assert!(
        safe.status == 1 && safe.stdout.contains("safe: no loss breaks libaxpy_user.so"),
        "{}",
        safe.stdout
    );
}

#[test]
fn an_object_file_or_static_archive_is_a_consumer_by_what_it_leaves_undefined() {
    let folder = releases();
    folder.compile("user.o", &importer(&["rocblas_sgemm".to_owned()]), "-c");
    folder.run("ar rc libuser.a user.o");
    for name in ["user.o", "libuser.a"] {
        let run = gfxforge(&folder, &format!("diff old new --consumer {name} --format json"));
        assert_eq!(run.json()["breaks"][0]["symbol"], "rocblas_sgemm", "{}", run.stdout);
    }
}

#[test]
fn a_symbol_version_is_lost_unless_it_is_kept_for_old_binaries() {
    let folder = Folder::default();
    let keeps = r#"__attribute__((symver("f@V1"))) void old(void) {}"#;
    for (side, script, more) in [
        ("old", "V1 { f; };", ""),
        ("moved", "V2 { f; };", ""),
        ("kept", "V1 {}; V2 { global: f; local: old; };", keeps),
    ] {
        folder.write("versions", script);
        let source = format!("void f(void) {{}} {more}");
        folder.library(&format!("{side}/libf.so"), &source, "-Wl,--version-script=versions");
    }
    folder.library("libuser.so", &importer(&["f".to_owned()]), "old/libf.so");
    let moved = gfxforge(&folder, "diff old moved --consumer libuser.so --format json");
    assert_eq!(moved.json()["changes"][0]["exports"]["lost"], json!(["f@V1"]));
    assert_eq!(moved.codes("breaks"), ["unresolved-symbol"]);
    assert_eq!(gfxforge(&folder, "diff old kept --consumer libuser.so").status, 0);
}

#[test]
fn a_gpu_is_lost_with_one_bundle_or_with_its_kernel_index() {
    let folder = Folder::default();
    let both = device::bundle("gfx908 gfx90a", &["k"]);
    let stale = device::bundle("gfx90a", &["k"]);
    for (side, second) in [("old", &both), ("stale", &stale), ("unindexed", &both)] {
        let source = r#"char *name = "ROCBLAS_TENSILE_LIBPATH";"#;
        folder.gpu_library(&format!("{side}/libb.so"), &[both.clone(), second.clone()], source, "");
        for gpu in ["gfx908", "gfx90a"] {
            let stem = format!("{side}/library/TensileLibrary_{gpu}");
            let solutions = [tensile::solution(1, "gemm", false)];
            folder.write(
                &format!("{stem}.dat"),
                tensile::index(&solutions, &tensile::matching(&[1])),
            );
            folder.write(&format!("{stem}.co"), device::object(gpu, &["gemm"]));
        }
    }
    folder.remove("unindexed/library/TensileLibrary_gfx908.dat");
    for new in ["stale", "unindexed"] {
        let run = gfxforge(&folder, &format!("diff old {new} --format json"));
        assert_eq!(run.json()["changes"][0]["targets"]["lost"], json!(["gfx908"]), "{new}");
        assert_eq!(gfxforge(&folder, &format!("diff {new} old")).status, 0, "{new}");
    }
}
