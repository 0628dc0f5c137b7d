//! How forgeblas finds its kernels, chooses among them, and does without them.

use std::fs;
use std::path::Path;

use crate::support::{
    ask, build_library, copy_folder, copy_of_library, logic, sample, scratch, source,
};

const F32: &str = "run 0 0 f32 f32 NN 70 50 30 1 0 2 1 strided";
const F32_TRANSPOSED: &str = "run 0 0 f32 f32 TN 70 50 30 1 0 2 1 strided";
const F64: &str = "run 0 0 f64 f64 NN 70 50 30 1 0 2 1 strided";
const CODE: &str = "TensileLibrary_Type_f32_cpu.co";
const SHARD: &str = "TensileLibrary_Type_f32_cpu.dat";
const ROOT: &str = "TensileLibrary_lazy_cpu.dat";

fn ask_library(library: &Path, questions: &[&str]) -> (Vec<String>, String) {
    ask(&[("ROCBLAS_TENSILE_LIBPATH", library)], questions)
}

#[test]
fn the_kernels_beside_the_library_are_used() {
    let (answers, warnings) = ask(&[], &[F32, F64]);
    assert!(answers[0].starts_with("right gemm_f32_NN_"), "{answers:?}");
    assert!(answers[1].starts_with("right gemm_f64_NN_"), "{answers:?}");
    assert_eq!(warnings, "");
}

#[test]
fn a_file_is_not_opened_before_its_first_use() {
    let library = copy_of_library();
    for name in [CODE, SHARD] {
        fs::remove_file(library.path().join(name)).unwrap();
    }
    let (answers, warnings) = ask_library(library.path(), &[F64]);
    assert!(answers[0].starts_with("right gemm_f64"), "{answers:?}");
    assert_eq!(warnings, "");
}

#[test]
fn a_missing_or_damaged_file_gives_one_warning_and_the_fallback() {
    type Damage = fn(&Path, Vec<u8>);
    let missing: Damage = |path, _| fs::remove_file(path).unwrap();
    let empty: Damage = |path, _| fs::write(path, "").unwrap();
    let cut: Damage = |path, bytes| fs::write(path, &bytes[..bytes.len() / 2]).unwrap();
    let noise: Damage = |path, bytes| fs::write(path, vec![0x91; bytes.len()]).unwrap();
    let other_kernels: Damage = |path, _| {
        _ = fs::copy(path.with_file_name("TensileLibrary_Type_f16_cpu.co"), path).unwrap()
    };
    for name in [CODE, SHARD, ROOT] {
        for damage in [missing, empty, cut, noise, other_kernels] {
            let library = copy_of_library();
            let path = library.path().join(name);
            damage(&path, fs::read(&path).unwrap());

            let (answers, warnings) = ask_library(library.path(), &[F32, F32_TRANSPOSED, F32, F64]);
            assert!(
                answers[..3].iter().all(|answer| answer.starts_with("right fallback")),
                "{name}: {answers:?}"
            );
            assert_eq!(answers[3].starts_with("right gemm_f64"), name != ROOT, "{answers:?}");
            assert_eq!(warnings.lines().count(), 1, "{warnings}");
            assert!(warnings.contains(name) && warnings.contains("fallback"), "{warnings}");
        }
    }
}

#[test]
fn an_index_of_format_1_is_read_and_a_newer_one_is_left_alone() {
    let folder = scratch();
    let logic = format!("FORGEBLAS_LOGIC={}", sample("").display());
    let library = build_library(&source("native"), folder.path(), &[&logic]);
    let questions = ["64 64 32 1", "32 32 2048 1", "4 4 4 2"]
        .map(|size| format!("run 0 0 f32 f32 NN {size} 0 1 1 strided"));
    let assert_chosen = || {
        let (answers, warnings) = ask_library(&library, &questions.each_ref().map(String::as_str));
        for (answer, name) in answers.iter().zip(["registers1 ", "_split4 ", "fallback"]) {
            assert!(answer.starts_with("right") && answer.contains(name), "{answers:?}");
        }
        assert_eq!((answers.len(), warnings.as_str()), (3, ""));
    };
    // First with the index that the sample logic gives today.
    assert_chosen();
    copy_folder(&sample("index"), &library);
    assert_chosen();
    let (answers, _) = ask_library(&library, &[F32]);
    assert!(answers[0].starts_with("right gemm_f32_NN"), "any other size is served: {answers:?}");

    for name in [SHARD, ROOT] {
        let path = library.join(name);
        let mut bytes = fs::read(&path).unwrap();
        assert_eq!(&bytes[2..9], b"format\x01");
        bytes[8] = 3;
        fs::write(&path, &bytes).unwrap();
        let (answers, warning) = ask_library(&library, &[F32]);
        assert!(answers[0].starts_with("right fallback"), "{answers:?}");
        assert!(warning.contains(&format!("{name}: format 3 is newer")), "{warning}");
        assert_eq!(fs::read(path).unwrap(), bytes);
    }
}

#[test]
fn the_exact_size_is_taken_and_otherwise_the_cheapest_that_suits() {
    let folder = scratch();
    let row = |rest: &str| {
        format!(
            "type=f32 transposes=NN instruction=fma block=32x32 wave=32x32 thread=4x8 stages=1 {rest}"
        )
    };
    // Only a launch, a step and an aligned copy cost anything.
    let cost = |launch: u32, step: u32| format!("cost=0,{launch},{step}{},500,0", ",0".repeat(14));
    let rows = [
        row(&format!("depth=4 vector=4 {}", cost(1, 2))),
        row(&format!("depth=8 vector=4 {}", cost(100, 1))),
        row(&format!("depth=16 vector=1 {}", cost(100, 20))),
        row("size=32x32x32 depth=8 vector=4 split=2"),
        row("size=64x32x32 depth=32 vector=4"),
        "type=f32 transposes=NN size=4x4x4 use=fallback".to_owned(),
    ];
    let logic = logic(folder.path(), "cpu", &rows.each_ref().map(String::as_str));
    let library = build_library(&source("native"), folder.path(), &[&logic]);

    let cases = [
        ("NN 32 32 32 1 0", "strided", "depth8_vector4_registers1_split2 "),
        ("NN 64 32 32 1 0", "strided", "depth32_vector4"),
        ("NN 4 4 4 1 0", "strided", "fallback"),
        // Neither a row nor its kernel, which has no cost, serves the sizes around it.
        ("NN 68 32 32 1 0", "strided", "depth4_vector4"),
        ("NN 8 4 4 1 0", "strided", "depth4_vector4"),
        ("NN 32 32 2048 1 0", "strided", "depth8_vector4"),
        // Unaligned matrices are worth a copy if the product is long, and if they can be seen.
        ("NN 32 32 32 1 1", "strided", "depth16_vector1"),
        ("NN 33 32 32 1 0", "strided", "depth16_vector1"),
        ("NN 33 32 2047 1 0", "strided", "depth8_vector4"),
        ("NN 33 32 2047 1 0", "pointer-arrays", "depth16_vector1"),
        ("NT 32 32 32 1 0", "strided", "fallback"),
    ];
    // The second time, each choice is remembered.
    let cases = cases.repeat(2);
    let question = |(problem, call, _): &_| format!("run 0 0 f32 f32 {problem} 1 1 {call}");
    let questions: Vec<_> = cases.iter().map(question).collect();
    let (answers, _) = ask_library(&library, &Vec::from_iter(questions.iter().map(String::as_str)));
    assert_eq!(answers.len(), cases.len());
    for (answer, (problem, _, expected)) in answers.iter().zip(cases) {
        assert!(answer.starts_with("right") && answer.contains(expected), "{problem}: {answer}");
    }
}
