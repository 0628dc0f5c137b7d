//! AMD device code against targets.

use gfxforge_fixtures::Folder;
use gfxforge_fixtures::device::{Method, bundle, bundle_of, compress, object, object_of_version};
use serde_json::json;

use crate::{BLAS, SOLVER, expect, findings, json};

fn install(bundles: &[Vec<u8>]) -> Folder {
    let folder = Folder::default();
    folder.gpu_library("p/lib/libblas.so", bundles, BLAS, "");
    folder
}

#[test]
fn targets_features_and_families() {
    for (built, asked, code) in [
        ("gfx90a", "gfx90a gfx90a:xnack+ gfx90a:sramecc-", ""),
        ("gfx90a", "gfx908 gfx9-generic", "missing-target"),
        ("gfx90a:xnack- gfx90a:xnack+", "gfx90a", ""),
        ("gfx90a:xnack-", "gfx90a", "partial-target?"),
        ("gfx90a:xnack-", "gfx90a:xnack-", ""),
        ("gfx90a:xnack+", "gfx90a gfx90a:xnack-", "missing-target"),
        ("gfx906:sramecc-", "gfx906", "partial-target?"),
        ("gfx906:sramecc-", "gfx906:sramecc+", "missing-target"),
        ("gfx11-generic", "gfx1100 gfx1153 gfx11-generic", ""),
        ("gfx9-generic", "gfx908 gfx90a gfx942", "missing-target"),
        ("gfx1030", "gfx1031 sm_90", "missing-target"),
    ] {
        let folder = install(&[bundle(built, &["k"])]);
        for target in asked.split(' ') {
            let finding = format!("{code} libblas.so {target}");
            expect(
                &folder,
                &format!("p --target {target}"),
                &[&*finding][..usize::from(!code.is_empty())],
            );
        }
    }
}

#[test]
fn every_bundle_must_serve_the_target_in_one_mode() {
    let folder = install(&[
        bundle("gfx90a gfx906:sramecc+ gfx908", &["a"]),
        bundle("gfx906:sramecc- gfx908", &["b", "c"]),
    ]);
    expect(
        &folder,
        "p --target gfx90a,gfx906,gfx908",
        &["missing-target libblas.so gfx906", "missing-target libblas.so gfx90a"],
    );
    let partly = ["missing-target? libblas.so gfx906", "missing-target? libblas.so gfx90a"];
    let report = expect(&folder, "p", &partly);
    assert_eq!(report["served"], json!(["gfx908"]));
    let gfx908 = &report["files"][0]["device_code"][2];
    assert_eq!(
        [&gfx908["target"], &gfx908["bundles"], &gfx908["kernels"]],
        [&json!("gfx908"), &json!(2), &json!(3)]
    );
}

#[test]
fn code_that_nobody_asked_for_is_a_warning() {
    let folder = install(&[bundle("gfx803 gfx11-generic", &["k"])]);
    assert_eq!(
        findings(&json(&folder, "verify p --target gfx1100")),
        ["extra-target? libblas.so gfx803"]
    );
    expect(&folder, "p --target gfx1100 --deny extra-target", &["extra-target libblas.so gfx803"]);
    expect(&folder, "p --target cpu", &[]);
}

#[test]
fn each_compression_is_read_and_stepped_over() {
    let plain = bundle("gfx90a", &["__CLANG_OFFLOAD_BUNDLE__", "CCOB"]);
    let mut bundles = vec![plain.clone()];
    for version in 1..=3 {
        bundles
            .extend([Method::Zlib, Method::Zstd].map(|method| compress(version, method, &plain)));
    }
    let report = expect(&install(&bundles), "p --target gfx90a", &[]);
    assert_eq!(report["files"][0]["device_code"][0]["kernels"], 14);
}

#[test]
fn code_object_versions() {
    for (version, expected) in [
        (2, "not-checked?"),
        (3, "partial-target?"),
        (4, ""),
        (5, ""),
        (6, ""),
        (7, "not-checked?"),
    ] {
        let folder = install(&[bundle_of(&[
            ("gfx906", object_of_version(version, "gfx906", &["k"])),
            ("gfx1030", object("gfx1030", &["k"])),
        ])]);
        let finding = format!("{expected} libblas.so gfx906");
        expect(&folder, "p --target gfx906", &[&*finding][..usize::from(!expected.is_empty())]);
        expect(&folder, "p --target gfx1030", &[]);
    }
}

#[test]
fn a_bundle_is_judged_by_the_code_inside_it() {
    let folder = install(&[bundle_of(&[("gfx90a", object("gfx906", &["k"]))])]);
    let report = expect(
        &folder,
        "p --target gfx90a",
        &["damaged-file libblas.so", "missing-target libblas.so gfx90a"],
    );
    assert_eq!(report["files"][0]["device_code"][0]["target"], "gfx906");
}

#[test]
fn unknown_code_matters_only_where_it_might_be_what_runs() {
    let mut future = object("gfx1201", &["k"]);
    future[48] = 0x7e;
    let folder =
        install(&[bundle_of(&[("gfx90a", object("gfx90a", &["k"])), ("gfx1300", future.clone())])]);
    expect(&folder, "p --target gfx90a,gfx908", &["missing-target libblas.so gfx908"]);
    expect(&install(&[bundle_of(&[("gfx1300", future)])]), "p", &["not-checked? libblas.so"]);
    let portable = install(&[bundle_of(&[("amdgcnspirv", b"\x03\x02\x23\x07".to_vec())])]);
    expect(&portable, "p --target gfx908", &["not-checked? libblas.so gfx908"]);
}

#[test]
fn a_library_is_judged_with_those_that_it_loads() {
    let folder = install(&[bundle("gfx90a", &["k"])]);
    folder.gpu_library(
        "s/libsolver.so",
        &[bundle("gfx90a gfx942", &["k"])],
        SOLVER,
        "p/lib/libblas.so",
    );
    let expected =
        ["missing-target libblas.so gfx942", "outside-provider? libsolver.so libblas.so"];
    let report = expect(&folder, "s --search p/lib --target gfx90a,gfx942", &expected);
    assert_eq!(report["grid"][1], json!({ "file": "libsolver.so", "cells": ["full", "blocked"] }));
    assert_eq!(expect(&folder, "s p", &[])["served"], json!(["gfx90a"]));
}

#[test]
fn a_gpu_target_with_no_device_code_at_all_is_not_a_pass() {
    let folder = install(&[]);
    expect(&folder, "p --target gfx90a", &["not-checked? gfx90a"]);
    expect(&folder, "p --target cpu", &[]);
}

#[test]
fn loose_files_named_for_a_gpu_are_alternatives_and_others_are_not() {
    let folder = Folder::default();
    for target in ["gfx90a:xnack-", "gfx90a:xnack+", "gfx1030"] {
        folder.write(&format!("p/k_{}.hsaco", target.replace(':', "-")), object(target, &["k"]));
        folder.write(&format!("q/{}/k.co", target.replace(':', "-")), object(target, &["k"]));
    }
    expect(&folder, "p q --target gfx90a,gfx1030", &[]);
    expect(&folder, "p --target gfx908", &["missing-target k_gfx1030.hsaco gfx908"]);
    folder.write("p/shared.bin", compress(2, Method::Zstd, &bundle("gfx1030", &["k"])));
    expect(&folder, "p --target gfx90a,gfx1030", &["missing-target shared.bin gfx90a"]);
    folder.write("p/k_gfx1030.hsaco", object("gfx906", &["k"]));
    expect(
        &folder,
        "p --target gfx1030",
        &["damaged-file k_gfx1030.hsaco", "missing-target k_gfx1030.hsaco gfx1030"],
    );
}

#[test]
fn static_archives_are_judged_by_their_members() {
    let folder = install(&[bundle("gfx90a", &["k"])]);
    folder.run("gcc -c data.s");
    folder.run("ar rc libblas.a data.o");
    expect(&folder, "libblas.a --target gfx90a,gfx908", &["missing-target libblas.a gfx908"]);
}
