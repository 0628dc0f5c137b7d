//! The HIP runtime: what it can load, what it needs itself, and which release an install takes.

use gfxforge_fixtures::Folder;
use gfxforge_fixtures::device::{Method, bundle, bundle_of, compress, object_of_version};

use crate::expect;

/// `p/libblas.so` with this code, on a runtime in `hip` that holds these strings.
fn install(code: &[u8], release: &str, strings: &[&str]) -> Folder {
    let folder = Folder::default();
    let soname = format!("libamdhip64.so.{}", &release[..1]);
    let source = format!(
        "const char *strings[] = {{ {} }};",
        format!("{strings:?}").trim_matches(['[', ']'])
    );
    let real = format!("libamdhip64.so.{release}");
    folder.compile(&format!("hip/{real}"), &source, &format!("-shared -fPIC -Wl,-soname,{soname}"));
    if real != soname {
        folder.link(&format!("hip/{soname}"), real);
    }
    folder.gpu_library("p/libblas.so", &[code.to_vec()], "", &format!("hip/{soname}"));
    folder
}

fn version_6() -> Vec<u8> {
    bundle_of(&[("gfx90a", object_of_version(6, "gfx90a", &["k"]))])
}

#[test]
fn a_format_is_an_error_where_no_other_copy_of_the_runtime_can_help() {
    let (v2, v3) =
        (compress(2, Method::Zstd, &version_6()), compress(3, Method::Zstd, &version_6()));
    for (code, release, outside, shipped) in [
        (&bundle("gfx90a", &[]), "5.2.1", "", ""),
        (&version_6(), "5.7.1", "runtime-too-old", "runtime-too-old"),
        (&version_6(), "5", "runtime-too-old", "runtime-too-old"),
        (&version_6(), "6.2.1", "runtime-too-old?", "runtime-too-old"),
        (&version_6(), "6", "", ""),
        (&v2, "6.4.1", "", ""),
        (&v3, "6.4.1", "runtime-too-old", "runtime-too-old"),
        (&v3, "7.0.1", "", ""),
    ] {
        let folder = install(code, release, &[]);
        for (arguments, code) in [("p --search hip", outside), ("p hip", shipped)] {
            let line = format!("{code} libblas.so libamdhip64.so.{}", &release[..1]);
            let expected = Vec::from_iter((!code.is_empty()).then_some(&*line));
            expect(&folder, &format!("{arguments} --target gfx90a"), &expected);
        }
    }
}

#[test]
fn a_runtime_knows_the_gpus_of_its_table_or_else_of_its_release() {
    let code = bundle("gfx90a gfx942 gfx1201", &["k"]);
    let folder = install(&code, "5.2.1", &["gfx906", "gfx90a:xnack-"]);
    expect(&folder, "p hip --target gfx90a", &[]);
    expect(&folder, "p --search hip --target gfx942", &["runtime-too-old? libblas.so gfx942"]);
    expect(&folder, "p --search hip --target gfx1201", &["runtime-too-old libblas.so gfx1201"]);
    let report = expect(&folder, "p hip --target gfx942", &["runtime-too-old libblas.so gfx942"]);
    assert_eq!(report["grid"][0]["cells"][0], "blocked");

    let warnings = ["runtime-too-old? libblas.so gfx1201", "runtime-too-old? libblas.so gfx942"];
    assert_eq!(expect(&folder, "p hip", &warnings)["served"], serde_json::json!(["gfx90a"]));

    let patched = install(&code, "5.2.1", &["gfx942", "gfx1201"]);
    expect(&patched, "p hip --target gfx942,gfx1201", &[]);
    let silent = install(&code, "5", &[]);
    expect(&silent, "p hip --target gfx942,gfx1201", &["runtime-too-old libblas.so gfx1201"]);
}

#[test]
fn a_family_may_have_members_that_are_younger_than_the_runtime() {
    let folder = install(&bundle("gfx9-4-generic", &["k"]), "6.3.1", &[]);
    assert_eq!(expect(&folder, "p hip", &[])["served"], serde_json::json!(["gfx942"]));
    expect(&folder, "p hip --target gfx950", &["runtime-too-old libblas.so gfx950"]);
}

#[test]
fn a_library_that_its_runtime_can_load_on_no_gpu_fails_with_no_target_too() {
    expect(
        &install(&version_6(), "5.7.1", &[]),
        "p hip",
        &["runtime-too-old libblas.so libamdhip64.so.5"],
    );
    expect(&install(&version_6(), "6.4.1", &[]), "p hip", &[]);
}

#[test]
fn the_report_names_the_oldest_release_that_will_do() {
    let release = |folder: &Folder, targets: &str| {
        expect(folder, &format!("p hip {targets}"), &[])["needs_hip"]["release"].clone()
    };
    let folder = install(&bundle("gfx90a gfx950", &["k"]), "6.4.1", &[]);
    assert_eq!(release(&folder, "--target gfx90a"), "6.0");
    assert_eq!(release(&folder, "--target gfx90a,gfx950"), "6.4");
    assert_eq!(release(&folder, ""), "6.0");
    assert_eq!(release(&install(&version_6(), "6.4.1", &[]), ""), "6.3");
}

#[test]
fn hip_needs_the_code_object_manager_that_it_names() {
    let folder = install(&bundle("gfx90a", &["k"]), "7.0.1", &["libamd_comgr.so.9"]);
    expect(&folder, "p hip", &["missing-library libamdhip64.so.7.0.1 libamd_comgr.so.9"]);
    expect(&folder, "p --search hip", &["missing-library? libamdhip64.so.7.0.1 libamd_comgr.so.9"]);

    folder.library("elsewhere/libllvm.so", "", "");
    folder.library("machine/libamd_comgr.so.9", "", "elsewhere/libllvm.so");
    expect(&folder, "p hip machine", &["missing-library libamd_comgr.so.9 libllvm.so"]);
    expect(&folder, "p hip machine elsewhere", &[]);

    // A bundled runtime that finds a part of itself only on the machine that built it.
    let arguments = "p hip --search machine --search elsewhere";
    expect(&folder, arguments, &["outside-provider? libamdhip64.so.7.0.1 libamd_comgr.so.9"]);
}

#[test]
fn a_process_has_one_copy_of_the_runtime() {
    let folder = install(&bundle("gfx90a", &["k"]), "6.4.1", &[]);
    folder.library("p/libamdhip64-0123abcd.so.6", "", "");
    folder.library("p/libsolver.so", "", "p/libblas.so hip/libamdhip64.so.6");
    expect(&folder, "p hip", &[]);
    folder.library("p/libsolver.so", "", "p/libblas.so p/libamdhip64-0123abcd.so.6");
    expect(&folder, "p hip", &["duplicate-runtime? libsolver.so libamdhip64.so.6"]);
}
