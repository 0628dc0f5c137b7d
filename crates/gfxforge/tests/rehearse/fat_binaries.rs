//! The code that a program or library registers.

use gfxforge_fixtures::Folder;
use gfxforge_fixtures::device::{Method, bundle_of, compress, kpack, object, object_of_version};

use crate::{expect, link_to_hip, mentions, programs};

#[test]
fn a_build_for_another_gpu_fails_though_the_program_ignores_the_error() {
    let folder = programs();
    expect(&folder, "gfx1030", "./kernels once", &[]);
    let report = expect(&folder, "gfx908", "./kernels once", &["missing-target scale"]);
    mentions(&report, "no code that runs on gfx908 (it has gfx90a, gfx1030)");
}

#[test]
fn a_missing_or_hollow_kernel_counts_only_if_it_is_launched() {
    let folder = programs();
    expect(&folder, "gfx90a", "./kernels guarded forgotten", &[]);
    expect(&folder, "gfx1030", "./kernels once guarded", &["missing-kernel guarded"]);
    expect(&folder, "gfx1030", "./kernels forgotten", &["hollow-kernel? forgotten"]);
}

#[test]
fn a_device_variable_keeps_what_is_copied_to_it() {
    assert_eq!(
        expect(&programs(), "gfx90a", "./kernels variable once", &[])["said"],
        "counter 7\n"
    );
}

/// Builds `user`, which registers a record of this magic for `payload`, and launches `k` from it
/// if it is given an argument.
fn registering(folder: &Folder, major: u32, magic: &str, payload: &[u8]) {
    folder.write("payload", payload);
    let source = r#"
        __asm__(".section .rodata\n.p2align 12\npayload: .incbin \"payload\"\n.text");
        extern const char payload[];
        struct { char magic[4]; int version; const void* bundle; long number; } record = {"MAGIC", 1, payload};
        typedef struct { int x, y, z; } Size;
        void* __hipRegisterFatBinary(void*);
        int main(int count) {
            __hipRegisterFunction(__hipRegisterFatBinary(&record), main, "k", "k");
            if (count > 1) hipLaunchKernel(main, (Size){1, 1, 1}, (Size){1, 1, 1}, 0L, 0L, 0L);
        }"#;
    folder.compile("user.o", &source.replace("MAGIC", magic), "-c");
    link_to_hip(folder, major, "user.o", "user");
}

#[test]
fn a_bundle_is_chosen_from_by_the_rules_of_verify() {
    let folder = Folder::default();
    let of = |target: &str| bundle_of(&[(target, object(target, &["k"]))]);
    let version_6 = bundle_of(&[("gfx90a", object_of_version(6, "gfx90a", &["k"]))]);
    for (major, bundle, target, expected) in [
        (6, of("gfx11-generic"), "gfx1101", &[][..]),
        (6, of("gfx90a:xnack+"), "gfx90a:xnack+", &[]),
        (6, of("gfx90a:xnack+"), "gfx90a", &["missing-target k"]),
        (6, version_6.clone(), "gfx90a", &[]),
        (5, version_6, "gfx90a", &["runtime-too-old k"]),
        (6, of("gfx1201"), "gfx1201", &[]),
        (5, of("gfx1201"), "gfx1201", &["runtime-too-old k"]),
        (7, compress(3, Method::Zstd, &of("gfx90a")), "gfx90a", &[]),
        (6, compress(3, Method::Zstd, &of("gfx90a")), "gfx90a", &["runtime-too-old k"]),
        (7, bundle_of(&[("gfx90a", object("gfx908", &["k"]))]), "gfx90a", &["missing-target k"]),
        (7, bundle_of(&[("gfx90a", b"no code".to_vec())]), "gfx90a", &["damaged-file k"]),
    ] {
        registering(&folder, major, "FPIH", &bundle);
        expect(&folder, target, "./user launch", expected);
    }
}

#[test]
fn code_for_another_gpu_that_is_never_used_is_a_warning() {
    let folder = programs();
    registering(&folder, 6, "FPIH", &bundle_of(&[("gfx908", object("gfx908", &["k"]))]));
    expect(&folder, "gfx90a", "./user; ./kernels once", &["missing-target?"]);
}

#[test]
fn a_split_library_takes_its_code_from_its_archive() {
    let folder = Folder::default();
    let reference =
        serde_json::json!({ "kernel_name": "split", "kpack_search_paths": ["@GFXARCH@.kpack"] });
    registering(&folder, 7, "HIPK", &gfxforge_fixtures::msgpack(&reference));
    folder.write("gfx942.kpack", kpack(true, &[("split#0", "gfx942", object("gfx942", &["k"]))]));
    folder.write("gfx90a.kpack", "KPAK, cut short");
    expect(&folder, "gfx942", "./user launch", &[]);
    expect(&folder, "gfx908", "./user launch", &["missing-target k"]);
}

#[test]
fn the_runtimes_own_variables_choose_the_code() {
    let folder = programs();
    expect(&folder, "gfx1031", "./kernels once", &["missing-target scale"]);
    expect(&folder, "gfx1031", "HSA_OVERRIDE_GFX_VERSION=10.3.0 ./kernels once", &[]);
    expect(&folder, "gfx90a", "HSA_OVERRIDE_GFX_VERSION=10.3.0 ./kernels once", &["not-checked?"]);
    let mut inherited = crate::gfxforge(&folder);
    inherited.env("HSA_OVERRIDE_GFX_VERSION", "10.3.0");
    inherited.args(["--format=json", "--target=gfx908", "--", "./kernels", "once"]);
    assert_eq!(crate::report_of(&mut inherited)["verdict"], "incomplete");

    registering(
        &folder,
        6,
        "FPIH",
        &bundle_of(&[("gfx90a:xnack+", object("gfx90a:xnack+", &["k"]))]),
    );
    expect(&folder, "gfx90a", "HSA_XNACK=1 ./user launch", &[]);
}
