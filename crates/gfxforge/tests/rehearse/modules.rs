//! Code that a program loads by itself, and the files that it looks for.

use gfxforge_fixtures::device::{Method, bundle_of, compress, stripped};
use gfxforge_fixtures::tensile;

use crate::{expect, findings, link_to_hip, mentions, programs, report_of};

#[test]
fn a_module_is_loaded_from_a_file_or_from_memory_and_named_by_its_file() {
    let folder = programs();
    let bundle =
        bundle_of(&["gfx1030", "gfx90a"].map(|gpu| (gpu, folder.read(&format!("{gpu}.co")))));
    folder.write("packed.co", compress(2, Method::Zstd, &bundle));
    folder.write("bundle.co", bundle);
    link_to_hip(&folder, 6, "host.o", "host6");
    for (how, file) in ["load", "read"]
        .into_iter()
        .flat_map(|how| ["gfx90a.co", "bundle.co", "packed.co"].map(|file| (how, file)))
    {
        let line = format!("./host6 {how} {file} find fill global table launch");
        let report = expect(&folder, "gfx90a", &line, &[]);
        let path = folder.path(file).canonicalize().unwrap();
        assert_eq!(report["files"], serde_json::json!([path]));
        assert_eq!(report["launches"][0]["file"], path.to_str().unwrap());
        assert_eq!(report["said"], "24 bytes\n");
    }
}

#[test]
fn a_module_that_the_runtime_refuses_is_an_error() {
    let folder = programs();
    let whole = folder.read("gfx90a.co");
    folder.write("short.co", &whole[..whole.len() - 100]);
    folder.write("stripped.co", stripped(whole));
    folder.write("text.co", "This is no code object, however long it may be.");
    for how in ["load", "read"] {
        for (file, code) in [
            ("gfx1030.co", "missing-target"),
            ("short.co", "damaged-file"),
            ("text.co", "damaged-file"),
            ("stripped.co", "unloadable-code"),
            ("absent.hsaco", "missing-kernel-file"),
        ] {
            mentions(&expect(&folder, "gfx90a", &format!("./host {how} {file}"), &[code]), file);
        }
    }
}

#[test]
fn a_name_that_no_module_has_is_an_error() {
    let folder = programs();
    expect(&folder, "gfx90a", "./host load gfx90a.co find fil", &["missing-kernel fil"]);
    expect(&folder, "gfx90a", "./host load gfx90a.co global tab", &["unresolved-symbol tab"]);
    let line = "./host load gfx90a.co find fil launch";
    expect(&folder, "gfx90a", line, &["invalid-launch", "missing-kernel fil"]);
}

#[test]
fn a_miss_is_no_error_if_the_program_does_without() {
    let folder = programs();
    folder.write("k-xnack-.hsaco", folder.read("gfx90a.co"));
    folder.write("TensileLibrary.dat", "");
    let launch = "load gfx90a.co find fill launch";
    for (first, expected) in [
        ("load k.hsaco load k-xnack-.hsaco load k-xnack+.hsaco", &[][..]),
        ("probe TensileLibrary_lazy_gfx90a.dat read TensileLibrary.dat", &[]),
        ("probe TensileLibrary_lazy_gfx90a.dat", &["missing-kernel-library?"]),
        ("load gfx1030.co", &["missing-target?"]),
        ("load gfx90a.co find fast", &["missing-kernel? fast"]),
    ] {
        expect(&folder, "gfx90a", &format!("./host {first} {launch}"), expected);
    }
    let line = format!("./host probe TensileLibrary_lazy_gfx90a.dat {launch} fail");
    expect(&folder, "gfx90a", &line, &["missing-kernel-library", "program-failed"]);
}

#[test]
fn a_modules_launch_needs_its_arguments_its_module_and_whole_blocks() {
    let folder = programs();
    let run = |steps: &str, expected: &[&str]| {
        expect(&folder, "gfx90a", &format!("./host load gfx90a.co find fill {steps}"), expected)
    };
    assert_eq!(run("threads 640", &[])["launches"][0]["grid"][0], 10);
    mentions(&run("threads 641", &["invalid-launch fill"]), "no multiple of its block");
    mentions(&run("bare", &["invalid-launch fill"]), "is given none");
    run("unload launch", &["invalid-launch"]);
}

#[test]
fn damaged_metadata_stops_a_module_and_is_an_error_in_verify_too() {
    let folder = programs();
    let solution = tensile::solution(0, "fill", false);
    let rows = tensile::hardware(&[(Some("gfx90a"), tensile::matching(&[0]))]);
    folder.write("p/TensileLibrary.dat", tensile::index(&[solution], &rows));
    let (whole, file) = (folder.read("gfx90a.co"), "p/TensileLibrary_gfx90a.co");
    for (word, damage, expected) in [
        (".args", ".args", &[][..]),
        (".args", "\0\0\0\0\0\0\0\0\0\0\0\0", &["damaged-file"]),
        ("fill.kd", "fell.kd", &["damaged-file"]),
    ] {
        let mut bytes = whole.clone();
        let at = bytes.windows(word.len()).position(|each| each == word.as_bytes()).unwrap();
        bytes[at..][..damage.len()].copy_from_slice(damage.as_bytes());
        folder.write(file, bytes);
        let line = format!("./host load {file} load gfx90a.co find fill launch");
        expect(&folder, "gfx90a", &line, expected);
        let mut verify = std::process::Command::new(env!("CARGO_BIN_EXE_gfxforge"));
        verify.args(["verify", "--format=json", "--target=gfx90a"]).arg(folder.path("p"));
        assert_eq!(findings(&report_of(&mut verify)), expected);
    }
}
