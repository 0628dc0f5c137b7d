//! The grid against the findings, and what keeps a library from serving a GPU.

use gfxforge_fixtures::Folder;
use gfxforge_fixtures::device::{bundle, fatbin, object};
use serde_json::{Value, json};

use crate::{BLAS, SOLVER, expect};

fn stack(blas: &str, solver: &str) -> Folder {
    let folder = Folder::default();
    folder.gpu_library("p/libblas.so", &[bundle(blas, &["k"])], BLAS, "");
    folder.gpu_library("p/libsolver.so", &[bundle(solver, &["k"])], SOLVER, "p/libblas.so");
    folder
}

fn cells(report: &Value) -> Value {
    report["grid"].as_array().unwrap().iter().map(|row| row["cells"].clone()).collect()
}

#[test]
fn a_library_must_share_a_gpu_with_what_it_loads() {
    let report =
        expect(&stack("gfx90a", "gfx1030"), "p", &["missing-target libsolver.so libblas.so"]);
    assert_eq!(report["served"], json!([]));
    let report = expect(&stack("gfx90a gfx1030", "gfx906 gfx1030"), "p", &[]);
    assert_eq!(report["served"], json!(["gfx1030"]));
    assert_eq!(report["grid"][1]["unasked"], json!(["gfx906", "gfx90a"]));
    expect(&stack("gfx10-3-generic", "gfx1030"), "p", &[]);
}

#[test]
fn each_pair_may_share_a_gpu_while_the_whole_shares_none() {
    let folder = stack("gfx90a", "gfx90a gfx1030");
    folder.gpu_library("p/libfft.so", &[bundle("gfx1030", &["k"])], "", "");
    expect(&folder, "p", &[]);
    let both = "p/libblas.so p/libfft.so";
    folder.gpu_library("p/libsolver.so", &[bundle("gfx90a gfx1030", &["k"])], "", both);
    expect(&folder, "p", &["missing-target libsolver.so"]);
    // With no code of its own, it may be meant to choose between them.
    folder.library("p/libsolver.so", "", both);
    expect(&folder, "p", &["missing-target? libsolver.so"]);
}

#[test]
fn what_cannot_be_loaded_serves_nothing() {
    let folder = stack("gfx90a", "gfx90a");
    assert_eq!(expect(&folder, "p --target gfx90a", &[])["served"], json!(["gfx90a"]));
    folder.library("libgone.so", "", "");
    for (source, link, finding) in [
        ("", "libgone.so", "missing-library libblas.so libgone.so"),
        ("int lost(void); int f(void) { return lost(); }", "", "unresolved-symbol libblas.so lost"),
    ] {
        folder.gpu_library(
            "p/libblas.so",
            &[bundle("gfx90a", &["k"])],
            &(BLAS.to_owned() + source),
            link,
        );
        for arguments in ["p --target gfx90a", "p"] {
            let report = expect(&folder, arguments, &[finding]);
            assert_eq!(
                (cells(&report), &report["served"]),
                (json!([["blocked"], ["blocked"]]), &json!([]))
            );
        }
    }
}

#[test]
fn one_missing_library_does_not_hide_another_s_missing_function() {
    let folder = Folder::default();
    folder.library("libgone.so", "", "");
    folder.library("p/libmath.so", "int mtx_axpy(void) { return 0; }", "");
    folder.library("p/libblas.so", "", "");
    let source =
        "int mtx_dot(), dgemm(), other(); int f(void) { return mtx_dot() + dgemm() + other(); }";
    folder.library("p/libsolver.so", source, "libgone.so p/libmath.so p/libblas.so");
    let found = [
        "missing-library libsolver.so libgone.so",
        "unresolved-symbol libsolver.so dgemm",
        "unresolved-symbol libsolver.so mtx_dot",
    ];
    expect(&folder, "p", &found);
}

#[test]
fn a_mark_has_its_finding_when_no_gpu_was_asked_for() {
    let folder = stack("gfx90a:xnack-", "gfx90a");
    let report = expect(&folder, "p", &["partial-target? libblas.so gfx90a"]);
    assert_eq!(cells(&report), json!([["partial"], ["partial"]]));
}

#[test]
fn folders_named_for_a_gpu_are_alternatives_at_any_depth() {
    let folder = Folder::default();
    for gpu in ["gfx942", "gfx950"] {
        folder.write(&format!("p/hsa/{gpu}/attention/v1/a.co"), object(gpu, &["k"]));
    }
    let report = expect(&folder, "p --target gfx942", &[]);
    assert_eq!(report["grid"], json!([{ "file": "hsa/*/*", "cells": ["full"] }]));
    expect(&folder, "p --target gfx90a", &["missing-target a.co gfx90a"]);
    folder.write("p/hsa/gfx942/norm/a.co", object("gfx950", &["k"]));
    expect(&folder, "p --target gfx942", &["missing-target a.co gfx942"]);
}

#[test]
fn denying_what_cannot_be_looked_for_is_no_pass() {
    let folder = stack("gfx90a", "gfx90a");
    expect(&folder, "p --target gfx90a --deny missing-kernel,extra-target,stub-export", &[]);
    expect(&folder, "p --deny extra-target", &["not-checked?"]);

    folder.write("bundle", bundle("gfx90a", &["k"]));
    folder.write("code.s", ".section .hip_fatbin,\"a\"\n.incbin \"bundle\"\n");
    folder.run("as code.s -o code.o");
    folder.run("ar rc p/libstatic.a code.o");
    expect(&folder, "p --target gfx90a --deny extra-target", &[]);
    for code in ["missing-kernel", "unresolved-symbol", "stub-export"] {
        expect(&folder, &format!("p --target gfx90a --deny {code}"), &["not-checked? libstatic.a"]);
    }

    folder.write("bundle", fatbin(false, 90, &["k"]));
    folder.write("code.s", ".section .nv_fatbin,\"a\"\n.incbin \"bundle\"\n");
    folder.library("q/libcuda_user.so", "", "code.s -Wl,-z,noexecstack");
    expect(&folder, "q --target sm_90", &[]);
    expect(&folder, "q --target sm_90 --deny missing-kernel", &["not-checked? libcuda_user.so"]);
}

#[test]
fn an_inputs_own_name_does_not_name_a_gpu() {
    let folder = Folder::default();
    folder.library("other/libother.so", "", "");
    folder.write("p-gfx90a/share/gfx90a/a.co", object("gfx90a", &["k"]));
    folder.write("p-gfx90a/share/gfx942/a.co", object("gfx942", &["k"]));
    for expected in [&[][..], &["missing-target b.co gfx942"]] {
        folder.run("tar -cf p.tar p-gfx90a");
        for inputs in ["p-gfx90a", "p-gfx90a other", "p.tar"] {
            expect(&folder, &format!("{inputs} --target gfx942"), expected);
        }
        folder.write("p-gfx90a/share/b.co", object("gfx90a", &["k"]));
    }
}
