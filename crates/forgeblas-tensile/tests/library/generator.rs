//! What the generator accepts, refuses and writes. Nothing is compiled here.

use std::fs;

use crate::support::{Output, generator, names, output, scratch, source, succeed};

const FITS: &str = "type=f16 transposes=NN size=64x64x64 instruction=mfma_f32_32x32x8f16 \
                    block=128x128 wave=64x64 depth=32 vector=8 stages=2";

/// Generates gfx90a's library from a logic file with this text, and returns its f16 source.
fn generate(text: impl AsRef<[u8]>) -> (Output, String) {
    let folder = scratch();
    fs::write(folder.path().join("gfx90a.logic"), text).unwrap();
    let mut command = generator("generate --target gfx90a --logic");
    let result = output(command.arg(folder.path()).arg("--output").arg(folder.path()));
    let unit = fs::read_to_string(folder.path().join("TensileLibrary_Type_f16_gfx90a.cpp"));
    (result, unit.unwrap_or_default())
}

fn assert_refused(result: &Output, reason: &str) {
    assert_eq!(result.code, Some(2), "{result:?}");
    assert!(result.stderr.contains(reason), "no `{reason}` in {}", result.stderr);
}

#[test]
fn a_solution_that_does_not_fit_is_refused_with_its_line_and_the_reason() {
    let changes = [
        ("depth=32", "depth=64", "bytes of shared memory, and a block can have 65536"),
        ("wave=64x64 depth=32", "wave=128x128 depth=16", "registers, and a lane can have 255"),
        ("stages=2", "stages=2 resident=2", "a block can have 32768"),
        ("mfma_f32_32x32x8f16", "wmma_f32_16x16x16_f16", "has no wmma_f32_16x16x16_f16 for f16"),
        ("type=f16", "type=f32", "has no mfma_f32_32x32x8f16 for f32"),
        ("wave=64x64", "wave=16x64", "smaller than the instruction's"),
        ("wave=64x64", "wave=256x64", "larger than the block's"),
        ("block=128x128", "block=96x128", "powers of two"),
        ("depth=32", "depth=8", "depth must be at least 16"),
        ("depth=32", "depth=0", "powers of two"),
        ("vector=8", "vector=16", "at most 16 bytes"),
        ("vector=8", "vector=1", "more than 16 reads"),
        ("stages=2", "stages=3", "takes 1 to 2 stages"),
        ("stages=2", "stages=3 transfer=async", "no async transfers"),
        ("stages=2", "stages=2 split=0", "split is from 1"),
        ("stages=2", "stages=2 cost=1,2,3", "a cost is 19 numbers"),
        ("stages=2", "stages=2 colour=red", "`colour` is not a known key"),
        ("stages=2", "stages=2 stages=1", "given twice"),
        ("stages=2", "", "`stages` is missing"),
        ("size=64x64x64", "size=64x0x64", "is not a size"),
    ];
    for (old, new, reason) in changes {
        let (result, _) =
            generate(format!("format = 1\ntarget = gfx90a\n\n{}\n", FITS.replace(old, new)));
        assert_refused(&result, reason);
        assert_refused(&result, "gfx90a.logic:4");
    }
}

#[test]
fn a_logic_file_reads_the_same_however_it_was_saved() {
    let (_, clean) = generate(format!("format = 1\ntarget = gfx90a\n{FITS}\n"));
    assert!(clean.contains("MatrixCore<Config0, mfma_f32_32x32x8f16>"), "{clean}");
    let row = FITS.replace(' ', " \t").replace("NN", "nn").replace("type=f16", "type=F16");
    let (result, messy) =
        generate(format!("\u{feff}# Mine\r\nformat=1\r\n\r\ntarget = GFX90A\r\n  {row}"));
    assert_eq!(messy, clean, "{result:?}");
    let latin_1 = [b"format = 1\ntarget = gfx90a\n# in \xb5s\n", FITS.as_bytes()].concat();
    assert_eq!(generate(latin_1).1, clean);
}

#[test]
fn a_size_cannot_have_two_rows() {
    let (result, _) = generate(format!("format = 1\ntarget = gfx90a\n{FITS}\n{FITS} split=2\n"));
    assert_refused(&result, "two rows for type=f16 transposes=NN size=64x64x64");
}

#[test]
fn a_logic_file_of_another_format_or_gpu_is_refused() {
    assert_refused(&generate("format = 3\ntarget = gfx90a\n").0, "format 3 is newer");
    assert_refused(&generate(FITS).0, "begins with `format = 2`");
    assert_refused(&generate("").0, "names no target");
    assert_refused(&generate("format = 1\ntarget = gfx1100\n").0, "is for gfx1100");
}

#[test]
fn bad_usage_is_explained() {
    for (words, reason) in [
        ("", "Usage: forgeblas-generator <COMMAND>"),
        ("polish", "unrecognized subcommand 'polish'"),
        ("model", "not provided:\n  --target"),
        ("model --target gfx9000", "unknown target `gfx9000`"),
        ("model --target gfx90a:xnack", "needs one `+` or `-`"),
        ("model --target gfx90a --fast 1", "unexpected argument '--fast'"),
        ("generate --target gfx90a --emulate gfx908 --output x", "only the target cpu"),
        ("check --probe /nowhere/probe", "cannot start /nowhere/probe"),
    ] {
        assert_refused(&output(&mut generator(words)), reason);
    }
}

#[test]
fn the_model_uses_the_matrix_cores_that_a_gpu_has_and_says_that_it_is_untuned() {
    for (target, instruction, types) in [
        ("gfx906", "none", ""),
        ("gfx1030", "none", ""),
        ("gfx908", "mfma", "f32 f16 bf16 i8 c32"),
        ("gfx90a", "mfma", "f32 f64 f16 bf16 i8 c32 c64"),
        ("gfx950", "mfma", "f32 f64 f16 bf16 i8 c32 c64"),
        ("gfx1151", "wmma", "f16 bf16 i8"),
        ("gfx1201", "wmma", "f16 bf16 i8"),
        ("sm_80", "mma", "f64 f16 bf16 i8 c64"),
    ] {
        let logic = succeed(generator("model --target").arg(target));
        assert!(logic.contains("\ntuned = no\n") && !logic.contains("microseconds"));
        let rows: Vec<_> = logic.lines().filter_map(|line| line.strip_prefix("type=")).collect();
        assert_eq!(rows.len(), 7 * 4 * 9, "{target} serves each type, transpose and size");
        for row in rows {
            let is_large_half = row.starts_with("f16") && row.contains("size=4096x4096x4096");
            assert!(
                !is_large_half || types.is_empty() || row.contains("vector=8"),
                "{target}: {row}"
            );
            let has_matrix = types.split(' ').any(|name| row.split(' ').next() == Some(name));
            let expected = if has_matrix { instruction } else { "fma" };
            assert!(row.contains(&format!("instruction={expected}")), "{target}: {row}");
        }
    }
}

#[test]
fn the_printed_candidates_and_the_model_are_valid_logic_files() {
    let folder = scratch();
    for command in ["candidates", "model"] {
        let logic = succeed(generator(command).args(["--target", "sm_90"]));
        assert!(logic.contains("instruction=wgmma"));
        fs::write(folder.path().join("sm_90.logic"), logic).unwrap();
        succeed(
            generator("generate --target sm_90 --logic")
                .arg(folder.path())
                .arg("--output")
                .arg(folder.path()),
        );
    }
}

#[test]
fn several_targets_share_an_index_for_each_processor() {
    let folder = scratch();
    let targets =
        "gfx90a:xnack+;gfx90a:xnack-;gfx942:sramecc+;gfx942:sramecc-;gfx12-generic;gfx1201;sm_90";
    let mut command = generator("generate --target");
    succeed(
        command.arg(targets).arg("--logic").arg(source("logic")).arg("--output").arg(folder.path()),
    );

    let manifest = fs::read_to_string(folder.path().join("library.cmake")).unwrap();
    let objects: Vec<_> = manifest
        .lines()
        .filter_map(|line| line.split_once(".cpp TensileLibrary_Type_f32_"))
        .map(|(_, rest)| rest.trim_end_matches(')'))
        .collect();
    let expected = [
        "gfx12-generic.co gfx12-generic",
        "gfx1201.co gfx1201",
        "gfx90a-xnack+.co gfx90a:xnack+",
        "gfx90a-xnack-.co gfx90a:xnack-",
        "gfx942.co gfx942",
        "sm_90.co sm_90a",
    ];
    assert_eq!(objects, expected);

    let root = |name: &str| {
        fs::read(folder.path().join(format!("TensileLibrary_lazy_{name}.dat"))).unwrap()
    };
    let holds = |name: &str, bytes: &[u8]| root(name).windows(bytes.len()).any(|at| at == bytes);
    assert!(holds("gfx1200", b"Type_f32_gfx12-generic") && holds("gfx1201", b"Type_f32_gfx1201"));
    // MessagePack's true and false.
    assert!(holds("sm_90", b"tuned\xc3") && holds("gfx90a", b"tuned\xc2"));
    assert_eq!(names(folder.path(), ".dat").len(), 6 + 7 * 5);
}
