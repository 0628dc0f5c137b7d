//! Split libraries.

use gfxforge_fixtures::Folder;
use gfxforge_fixtures::device::{kpack, object};

use crate::expect;

const MISSING: &str = "missing-target libsplit.so gfx90a";

fn install() -> Folder {
    let folder = Folder::default();
    folder.split_library("p/lib/libsplit.so", 2, "../.kpack/k_@GFXARCH@.kpack");
    folder
}

fn archive(folder: &Folder, target: &str, keys: &[&str], compressed: bool) {
    let entries: Vec<_> = keys.iter().map(|&key| (key, target, object(target, &["k"]))).collect();
    folder.write(&format!("p/.kpack/k_{target}.kpack"), kpack(compressed, &entries));
}

#[test]
fn each_record_needs_code_in_an_archive() {
    let folder = install();
    expect(&folder, "p --target gfx90a", &[MISSING]);
    for compressed in [false, true] {
        archive(&folder, "gfx90a", &["split#0", "other#1"], compressed);
        expect(&folder, "p --target gfx90a", &[MISSING]);
        archive(&folder, "gfx90a", &["split#0", "split#1"], compressed);
        assert_eq!(
            expect(&folder, "p --target gfx90a", &[])["files"][1]["device_code"][0]["kernels"],
            2
        );
    }
}

#[test]
fn archives_for_several_modes_serve_together_but_only_under_their_own_name() {
    let folder = install();
    archive(&folder, "gfx90a", &["split#0"], false);
    archive(&folder, "gfx90a:xnack-", &["split#1"], false);
    expect(&folder, "p --target gfx90a", &["partial-target? libsplit.so gfx90a"]);
    folder.rename("p/.kpack/k_gfx90a.kpack", "p/.kpack/k_gfx908.kpack");
    expect(&folder, "p --target gfx90a", &[MISSING]);
}

#[test]
fn a_bad_archive_concerns_its_own_gpu() {
    let folder = install();
    for target in ["gfx90a", "gfx1030"] {
        archive(&folder, target, &["split#0", "split#1"], true);
    }
    folder.edit("p/.kpack/k_gfx90a.kpack", |bytes| bytes[4] = 2);
    expect(
        &folder,
        "p --target gfx90a",
        &["not-checked? k_gfx90a.kpack", "not-checked? libsplit.so gfx90a"],
    );
    folder.edit("p/.kpack/k_gfx90a.kpack", |bytes| bytes[4] = 1);
    folder.edit("p/.kpack/k_gfx90a.kpack", |bytes| bytes.truncate(200));
    expect(&folder, "p --target gfx90a", &["damaged-file k_gfx90a.kpack", MISSING]);
    expect(&folder, "p --target gfx1030", &[]);
}

#[test]
fn with_no_request_a_library_that_serves_no_gpu_is_a_warning() {
    let folder = install();
    expect(&folder, "p", &["missing-target? libsplit.so"]);
    archive(&folder, "gfx90a", &["split#0"], false);
    expect(&folder, "p", &["missing-target? libsplit.so gfx90a"]);
    archive(&folder, "gfx90a", &["split#0", "split#1"], false);
    expect(&folder, "p", &[]);
}

#[test]
fn a_library_without_a_section_table_still_leads_to_its_archives() {
    let folder = install();
    folder.run("llvm-objcopy-22 --strip-sections p/lib/libsplit.so");
    expect(&folder, "p --target gfx90a", &[MISSING]);
    archive(&folder, "gfx90a", &["split#0", "split#1"], false);
    expect(&folder, "p --target gfx90a", &[]);
}
