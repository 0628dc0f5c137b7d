//! Truncated and inconsistent files.

use gfxforge_fixtures::Folder;
use gfxforge_fixtures::device::{Method, bundle, compress};

use crate::{BLAS, SOLVER, expect};

const DAMAGED: &[&str] = &["damaged-file libblas.so.1"];

fn stack() -> Folder {
    let folder = Folder::default();
    let registers =
        "__attribute__((weak)) void __hipRegisterFatBinary(); void *use = __hipRegisterFatBinary;";
    folder.gpu_library(
        "p/libblas.so.1",
        &[bundle("gfx90a", &["k"])],
        &format!("{BLAS} {registers}"),
        "",
    );
    folder.library("p/libsolver.so", SOLVER, "p/libblas.so.1");
    folder
}

#[test]
fn a_truncated_library_is_one_finding_and_the_rest_is_still_checked() {
    let folder = stack();
    folder.library("p/libother.so", SOLVER, "");
    let whole = folder.read("p/libblas.so.1");
    for size in [0, 3, 40, 600, whole.len() / 2, whole.len() - 1] {
        folder.write("p/libblas.so.1", &whole[..size]);
        expect(&folder, "p", &[DAMAGED[0], "unresolved-symbol libother.so sgemm"]);
    }
}

#[test]
fn text_in_place_of_a_library_is_damage_but_a_linker_script_is_not() {
    let folder = stack();
    folder.write("p/libblas.so", "INPUT(libblas.so.1)");
    expect(&folder, "p", &[]);
    folder.write("p/libblas.so.1", "version https://git-lfs.github.com/spec/v1");
    expect(&folder, "p", DAMAGED);
}

#[test]
fn a_segment_out_of_alignment_is_damage() {
    let folder = stack();
    const SECOND_SEGMENT_OFFSET: usize = 64 + 56 + 8;
    folder.edit("p/libblas.so.1", |bytes| bytes[SECOND_SEGMENT_OFFSET] += 8);
    expect(&folder, "p", DAMAGED);
}

#[test]
fn device_code_that_was_stripped_out_is_damage() {
    let folder = stack();
    folder.run("llvm-objcopy-22 --remove-section .hip_fatbin p/libblas.so.1");
    expect(&folder, "p --target gfx90a", DAMAGED);
}

#[test]
fn a_library_without_a_section_table_is_read_as_the_loader_reads_it() {
    let folder = stack();
    for name in ["p/libblas.so.1", "p/libsolver.so"] {
        folder.edit(name, |bytes| {
            [40..48, 60..64].into_iter().for_each(|field| bytes[field].fill(0))
        });
    }
    expect(&folder, "p --target gfx90a,gfx908", &["missing-target libblas.so.1 gfx908"]);
    folder.library("p/libblas.so.1", "", "");
    expect(&folder, "p", &["unresolved-symbol libsolver.so sgemm"]);
}

#[test]
fn a_false_size_or_checksum_is_damage_whatever_the_limits() {
    let folder = Folder::default();
    for method in [Method::Zlib, Method::Zstd] {
        let whole = compress(3, method, &bundle("gfx90a", &["k"]));
        for (field, value) in
            [(8, u64::MAX), (8, 40), (16, 1 << 60), (16, 1 << 29), (16, 100), (24, 0)]
        {
            folder.write("k.co", &whole);
            folder.edit("k.co", |bytes| {
                bytes[field..field + 8].copy_from_slice(&value.to_le_bytes())
            });
            expect(&folder, "k.co --target gfx90a", &["damaged-file k.co"]);
        }
    }
    for field in [24, 32 + 8] {
        folder.write("k.co", bundle("gfx90a", &["k"]));
        folder.edit("k.co", |bytes| bytes[field..field + 8].fill(0x7f));
        expect(&folder, "k.co --target gfx90a", &["damaged-file k.co"]);
    }
}

#[test]
fn a_later_format_or_a_passed_limit_is_unchecked() {
    const RUNS: u64 = 16 << 10;
    let (plain, folder) = (bundle("gfx90a", &["k"]), Folder::default());
    // A valid zstd frame of 2 GiB: runs of 128 KiB, then an empty last block.
    let frame =
        [&b"\x28\xb5\x2f\xfd\0\x58"[..], &b"\x02\0\x10\0".repeat(RUNS as usize), b"\x01\0\0"]
            .concat();
    let sizes = [32 + frame.len() as u64, RUNS << 17, 0].map(u64::to_le_bytes).concat();
    let huge = [&b"CCOB\x03\0\x01\0"[..], &sizes, &frame].concat();
    let twice = compress(3, Method::Zstd, &compress(3, Method::Zstd, &plain));
    for content in [huge, twice, compress(4, Method::Zstd, &plain)] {
        folder.write("k.co", content);
        assert_eq!(
            expect(&folder, "k.co --target gfx90a", &["not-checked? k.co"])["verdict"],
            "unchecked"
        );
    }
}

#[test]
fn a_table_that_was_removed_or_blanked_is_damage() {
    let folder = Folder::default();
    for section in [".gnu.hash", ".dynsym"] {
        folder.library("libblas.so.1", BLAS, "-Wl,--hash-style=gnu");
        folder.run(&format!("llvm-objcopy-22 --allow-broken-links -R {section} libblas.so.1"));
        expect(&folder, "libblas.so.1", DAMAGED);
    }
    folder.library("libblas.so.1", BLAS, "");
    folder
        .edit("libblas.so.1", |bytes| bytes.iter_mut().rev().take(200).for_each(|byte| *byte = 0));
    expect(&folder, "libblas.so.1", DAMAGED);
}

#[test]
fn another_systems_library_is_passed_over_unless_it_is_given_or_loaded() {
    let folder = Folder::default();
    folder.library("p/libblas.so", crate::BLAS, "");
    folder.library("p/libsolver.so", crate::SOLVER, "p/libblas.so -Wl,-rpath,$ORIGIN");
    folder.run("clang-22 -w --target=arm64-apple-macos11 -c source.c -o p/mac.so");
    expect(&folder, "p", &[]);
    expect(&folder, "p/mac.so", &["not-checked? mac.so"]);
    folder.rename("p/mac.so", "p/libblas.so");
    assert_eq!(crate::json(&folder, "verify p")["verdict"], "incomplete");
}
