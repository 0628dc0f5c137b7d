//! Folders, links, single files and archives.

use gfxforge_fixtures::Folder;
use gfxforge_fixtures::device::bundle;
use serde_json::Value;

use crate::{BLAS, SOLVER, expect, json, refused};

const LOST: &[&str] = &["missing-library libsolver.so libblas.so.1"];

fn paths(report: &Value) -> Vec<&str> {
    report["files"].as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap()).collect()
}

fn stack() -> Folder {
    let folder = Folder::default();
    folder.gpu_library("p/lib/libblas.so.1", &[bundle("gfx90a", &["k"])], BLAS, "-g");
    folder.library("p/lib/libsolver.so", SOLVER, "p/lib/libblas.so.1");
    folder
}

#[test]
fn each_real_file_is_listed_once_and_link_loops_end() {
    let folder = stack();
    folder.rename("p/lib/libblas.so.1", "p/lib/libblas.so.1.0");
    folder.run("ln p/lib/libblas.so.1.0 p/lib/libhard.so");
    folder.run("mkfifo p/lib/libpipe.so");
    folder.library("beside/libbroken.so", SOLVER, "");
    for (name, target) in [
        ("lib/libblas.so.1", "libblas.so.1.0"),
        ("lib64", "lib"),
        ("lib/up", "../.."),
        ("lib/liba.so.1", "libb.so.1"),
        ("lib/libb.so.1", "liba.so.1"),
    ] {
        folder.link(&format!("p/{name}"), target);
    }
    let report = expect(&folder, "p p/lib/../lib", &[]);
    assert_eq!(paths(&report), ["p/lib/libblas.so.1.0", "p/lib/libsolver.so"]);
    assert_eq!(paths(&json(&folder, "inspect p")), ["lib/libblas.so.1.0", "lib/libsolver.so"]);
}

#[test]
fn debug_files_are_skipped_and_are_nothing_to_check() {
    let folder = stack();
    folder.path("p/debug/x");
    for tool in ["objcopy", "llvm-objcopy-22"] {
        folder.run(&format!("{tool} --only-keep-debug p/lib/libblas.so.1 p/debug/libblas.so.1"));
        assert_eq!(paths(&expect(&folder, "p --target gfx90a", &[])).len(), 2);
        expect(&folder, "p/debug --require gemm@6.4", &["not-checked?"]);
    }
}

#[test]
fn single_files_provide_for_each_other_by_soname() {
    let folder = stack();
    folder.rename("p/lib/libblas.so.1", "elsewhere/blas.bin");
    expect(&folder, "p/lib/libsolver.so", LOST);
    expect(&folder, "p/lib/libsolver.so elsewhere/blas.bin --target gfx90a", &[]);
    refused(&folder, "p/absent", "p/absent");
    refused(&folder, "p --search absent", "absent");
}

#[test]
fn an_absolute_link_is_tried_inside_the_folder_then_the_root_then_as_it_stands() {
    let folder = stack();
    let real = folder.path("store/libblas.so.1");
    folder.rename("p/lib/libblas.so.1", "store/libblas.so.1");
    folder.link("p/lib/libblas.so.1", &real);
    expect(&folder, "p --target gfx908", &["missing-target libblas.so.1 gfx908"]);

    folder.run("tar -C p -cf p.tar .");
    let dangling = format!("missing-library? libblas.so.1 {}", real.display());
    expect(&folder, "p.tar", &[LOST[0], &dangling]);

    folder.library("empty.so", "", "");
    folder.write(&format!("p{}", real.display()), folder.read("empty.so"));
    expect(&folder, "p", &["unresolved-symbol libsolver.so sgemm"]);
}

#[test]
fn a_link_inside_root_stays_there() {
    let folder = Folder::default();
    folder.library("root/opt/libblas.so.1", BLAS, "-nostdlib");
    folder.library("p/libsolver.so", SOLVER, "-nostdlib root/opt/libblas.so.1");
    folder.link("root/usr/lib/libblas.so.1", "/opt/libblas.so.1");
    expect(&folder, "p --root root", &["outside-provider? libsolver.so libblas.so.1"]);
    folder.link("p/libblas.so.1", "/usr/lib/libblas.so.1");
    expect(&folder, "p --root root", &[]);
}

#[test]
fn several_folders_or_archives_are_one_install() {
    let folder = Folder::default();
    folder.gpu_library("blas/opt/x/private/libblas.so.1", &[bundle("gfx90a", &["k"])], BLAS, "");
    folder.library(
        "solver/opt/x/lib/libsolver.so",
        SOLVER,
        "blas/opt/x/private/libblas.so.1 -Wl,-rpath,$ORIGIN/../private",
    );
    folder.run("tar -C blas -czf blas.tar.gz .");
    folder.run("tar -C solver -cf solver.tar .");
    for inputs in ["blas solver", "blas.tar.gz solver.tar", "solver blas.tar.gz"] {
        expect(
            &folder,
            &format!("{inputs} --target gfx90a,gfx908"),
            &["missing-target libblas.so.1 gfx908"],
        );
    }
    expect(&folder, "solver.tar", LOST);
    folder.edit("blas.tar.gz", |bytes| bytes.truncate(100));
    expect(&folder, "solver.tar blas.tar.gz", &["damaged-file blas.tar.gz", LOST[0]]);
}

#[test]
fn exclude_matches_names_folders_and_paths() {
    let folder = stack();
    folder.gpu_library("p/lib/rocm/gfx11/libblas.so.1", &[bundle("gfx1100", &["k"])], BLAS, "");
    expect(&folder, "p --target gfx90a", &["missing-target libblas.so.1 gfx90a"]);
    for glob in
        ["gfx11", "lib/rocm", "lib/rocm/*", "*/gfx1?/*", "**/rocm/**", "p/lib/rocm/", "/lib/rocm"]
    {
        expect(&folder, &format!("p --target gfx90a --exclude {glob}"), &[]);
    }
    expect(
        &folder,
        "p --target gfx1100 --exclude lib/libblas* --library-path p/lib/rocm/gfx11",
        &[],
    );
    expect(&folder, "p --target gfx90a --exclude /rocm", &["missing-target libblas.so.1 gfx90a"]);
    expect(&folder, "p --exclude *.so*", &["not-checked?"]);
}

#[test]
fn a_given_file_of_an_unknown_format_is_not_passed_over() {
    let folder = Folder::default();
    folder.library("p/libblas.so", BLAS, "");
    folder.write("notes.txt", "text");
    folder.run("gzip -k p/libblas.so");
    folder.rename("p/libblas.so.gz", "download");
    expect(&folder, "p notes.txt", &[]);
    expect(&folder, "p download", &["not-checked? download"]);
}

#[test]
fn an_artifacts_manifest_is_not_read_past_its_limit() {
    let folder = Folder::default();
    folder.library("p/a/lib/libblas.so.1", crate::BLAS, "");
    folder.library("p/b/lib/libsolver.so", crate::SOLVER, "p/a/lib/libblas.so.1");
    folder.write("p/artifact_manifest.txt", "a\nb\n");
    expect(&folder, "p", &[]);
    folder.write("p/artifact_manifest.txt", "a\nb\n".to_owned() + &"\n".repeat(1 << 20));
    expect(&folder, "p", &["missing-library libsolver.so libblas.so.1"]);
}
