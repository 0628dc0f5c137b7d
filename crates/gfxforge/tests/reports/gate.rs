//! `diff` as a release gate: what is no loss, what is, and who decides.

use gfxforge_fixtures::{Folder, device};
use serde_json::json;

use crate::{gfxforge, importer};

fn status(folder: &Folder, arguments: &str) -> i32 {
    gfxforge(folder, &format!("diff {arguments}")).status
}

#[test]
fn auditwheels_renamed_libraries_are_paired() {
    let folder = Folder::default();
    for (side, hash, gpus) in [
        ("old", "a125294c", "gfx90a"),
        ("new", "1f7b8bcc", "gfx90a"),
        ("less", "1f7b8bcc", "gfx908"),
    ] {
        let bundled = format!("{side}/p.libs/libk-{hash}.so.1");
        folder.gpu_library(&bundled, &[device::bundle(gpus, &["k"])], "", "");
        folder.library(&format!("{side}/p/x.so"), "", &format!("-Wl,--no-as-needed {bundled}"));
    }
    assert_eq!(gfxforge(&folder, "diff old new --format json").json()["changes"], json!([]));
    assert_eq!(
        gfxforge(&folder, "diff old less --format json").json()["failed"],
        json!(["targets"])
    );
}

#[test]
fn a_weak_template_instance_counts_only_if_something_imports_it() {
    let folder = Folder::default();
    let weak = |name: &str| {
        format!("__attribute__((weak)) void f(void) __asm__(\"{name}\"); void f(void) {{}}")
    };
    folder.library("new/libf.so", "", "");
    for (name, expected) in [
        ("plain", 1),
        ("_ZTV5Class", 1),
        ("_Z23rocblas_internal_gemm_tIfEvv", 1),
        ("_Z5twiceIiEvv", 0),
    ] {
        folder.library("old/libf.so", &weak(name), "");
        assert_eq!(status(&folder, "old new"), expected, "{name}");
    }
    assert_eq!(status(&folder, "old new --fail-on internals"), 1);
    folder.library("libuser.so", &importer(&["_Z5twiceIiEvv".to_owned()]), "old/libf.so");
    let run = gfxforge(&folder, "diff old new --consumer libuser.so --format json");
    assert_eq!(run.json()["failed"], json!(["exports", "consumers"]));
}

#[test]
fn a_private_kernel_counts_only_while_another_gpu_has_it() {
    let folder = Folder::default();
    let private = ["k", "_ZL4privPf"];
    for (side, first, second) in
        [("old", &private[..], &private[..]), ("gone", &["k"], &["k"]), ("half", &private, &["k"])]
    {
        let code = [
            ("gfx908", device::object("gfx908", first)),
            ("gfx90a", device::object("gfx90a", second)),
        ];
        folder.gpu_library(&format!("{side}/libk.so"), &[device::bundle_of(&code)], "", "");
    }
    let run = gfxforge(&folder, "diff old gone --format json");
    assert_eq!((run.status, &run.json()["internals"]), (0, &json!(1)));
    assert_eq!(status(&folder, "old gone --fail-on kernels,internals"), 1);
    assert_eq!(status(&folder, "old half"), 1);
}

#[test]
fn a_lost_soname_link_is_a_loss_and_a_changed_dependency_is_shown() {
    let folder = Folder::default();
    folder.library("libdep.so.2", "", "");
    for (side, more) in [("old", ""), ("new", "-Wl,--no-as-needed libdep.so.2 -Wl,--as-needed")] {
        folder.library(&format!("{side}/libb.so.1"), "void f(void) {}", more);
        folder.rename(&format!("{side}/libb.so.1"), &format!("{side}/libb.so.1.0"));
        folder.link(&format!("{side}/libb.so.1"), "libb.so.1.0");
    }
    folder.library("libuser.so", &importer(&["f".to_owned()]), "old/libb.so.1");
    let run = gfxforge(&folder, "diff old new");
    assert!(run.status == 0 && run.stdout.contains("now needs libdep.so.2"), "{}", run.stdout);
    folder.remove("new/libb.so.1");
    let run = gfxforge(&folder, "diff old new --consumer libuser.so --format json");
    assert_eq!(run.json()["changes"][0]["sonames"]["lost"], json!(["libb.so.1"]));
    assert_eq!((run.status, run.codes("breaks")), (1, vec!["missing-library".to_owned()]));
    assert_eq!(status(&folder, "old new/libb.so.1.0"), 0);
}

#[test]
fn several_packages_a_side_with_waivers_and_a_choice_of_losses() {
    let folder = Folder::default();
    let code = |gpus| [device::bundle(gpus, &["k"])];
    folder.gpu_library("a1/liba.so", &code("gfx908 gfx90a"), "void f(void) {}", "");
    folder.gpu_library("a2/liba.so", &code("gfx90a"), "", "");
    folder.library("b/libb.so", "void g(void) {}", "");
    let sides = "--old a1 b --new b a2";
    let run = gfxforge(&folder, &format!("diff {sides} --format json"));
    assert_eq!(run.json()["failed"], json!(["exports", "targets"]));
    for (kinds, expected) in [("files,sonames", 0), ("Targets", 1), ("target", 2)] {
        assert_eq!(status(&folder, &format!("{sides} --fail-on {kinds}")), expected, "{kinds}");
    }
    assert_eq!(status(&folder, "a1 --new a2"), 2);

    let waiver =
        |code: &str, key: &str| format!("[[waiver]]\ncode = '{code}'\n{key}\nreason = 'retired'\n");
    folder.write("one.toml", waiver("missing-target", "target = 'gfx908'"));
    folder.write(
        "two.toml",
        waiver("missing-export", "symbol = 'f'") + &waiver("missing-file", "file = 'libb.so'"),
    );
    assert_eq!(status(&folder, &format!("{sides} --waivers one.toml")), 1);
    let run = gfxforge(
        &folder,
        &format!("diff {sides} --waivers one.toml --waivers two.toml --format json"),
    );
    assert_eq!((run.status, run.codes("waived").len()), (0, 2));
    assert!(
        run.json()["warnings"][0].as_str().unwrap().starts_with("two.toml:6"),
        "{}",
        run.stdout
    );
    assert_eq!(status(&folder, "--old a2 b --new a2 --waivers two.toml"), 0);
}

#[test]
fn inspect_totals_each_target() {
    let folder = crate::broken_install();
    let bytes = device::object("gfx90a", &["axpy"]).len() + device::object("gfx90a", &["lu"]).len();
    let total = json!({ "target": "gfx90a", "files": 2, "kernels": 2, "bytes": bytes });
    assert_eq!(gfxforge(&folder, "inspect p --format json").json()["sizes"][1], total);
    assert!(gfxforge(&folder, "inspect p").stdout.contains("total for"));
}

#[test]
fn a_soname_link_must_stay_in_its_folder_unless_the_library_moves_too() {
    let folder = Folder::default();
    folder.library("libb.so.1", "void f(void) {}", "");
    folder.library("libuser.so", &importer(&["f".to_owned()]), "libb.so.1");
    for (side, home, link, expected) in [
        ("old", "lib", "lib", 0),
        ("both", "lib64", "lib64", 0),
        ("file", "real", "lib", 0),
        ("link", "lib", "x", 1),
    ] {
        folder.write(&format!("{side}/{home}/libb.so.1.0"), folder.read("libb.so.1"));
        folder.link(&format!("{side}/{link}/libb.so.1"), format!("../{home}/libb.so.1.0"));
        for gate in ["sonames", "consumers --consumer libuser.so"] {
            assert_eq!(
                status(&folder, &format!("old {side} --fail-on {gate}")),
                expected,
                "{side}"
            );
        }
    }
    assert_eq!(status(&folder, "old link --fail-on consumers"), 2);
}
