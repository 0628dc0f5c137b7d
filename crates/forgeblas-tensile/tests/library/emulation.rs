//! Each GPU's solutions on the cpu backend, with matrix instructions emulated lane by lane.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{
    CPU_LIBRARY, ask, build_library, check, copy_folder, edit, fallback_with, library, logic,
    scratch, source, succeed,
};

fn assert_all_right(target: &str) {
    let emulate = format!("FORGEBLAS_EMULATE={target}");
    let result =
        check(&library(&format!("emulated-{target}"), &[&emulate, "CMAKE_CXX_FLAGS=-O1"]), "");
    assert_eq!((result.code, result.stderr.as_str()), (Some(0), ""), "{}", result.stdout);
    let solutions: u32 = result.stdout.split(' ').next().unwrap().parse().unwrap();
    assert!(solutions >= 40, "{}", result.stdout);
}

#[test]
fn the_cpu_solutions_are_right() {
    let result = check(&CPU_LIBRARY, "");
    assert_eq!(result.stdout, "28 solutions on host: 216 runs right, 0 failures\n", "{result:?}");
}

#[test]
fn the_gfx90a_solutions_are_right() {
    assert_all_right("gfx90a");
}

#[test]
#[ignore = "full tier: compiles and emulates three libraries"]
fn the_other_gfx9_solutions_are_right() {
    ["gfx906", "gfx908", "gfx942"].into_iter().for_each(assert_all_right);
}

#[test]
#[ignore = "full tier: compiles and emulates three libraries"]
fn the_rdna_solutions_are_right() {
    ["gfx1030", "gfx1100", "gfx1201"].into_iter().for_each(assert_all_right);
}

#[test]
#[ignore = "full tier: compiles and emulates a library"]
fn the_sm_80_solutions_are_right() {
    assert_all_right("sm_80");
}

/// Runs the fallback's three solutions as a GPU with these macros has them compiled.
fn assert_fallback_is_right(gpu: &str, macros: &str, instruction: &str) {
    let lib = fallback_with(&format!("fallback-{gpu}"), macros);
    let symbols = succeed(Command::new("nm").arg(lib.join("libforgeblas.so")));
    assert!(symbols.contains(instruction), "{gpu} does not use {instruction}");

    let mut questions = Vec::new();
    for (types, transposes, padding) in
        [("f16 f16", "NN", 0), ("bf16 f32", "TT", 1), ("f64 f64", "NT", 0), ("f64 f64", "TN", 3)]
    {
        for (solution, size) in [(1, "136 72 40 1"), (2, "37 67 75 2"), (3, "9 16 300 1")] {
            questions.push(format!(
                "run {solution} 0 {types} {transposes} {size} {padding} 2 -1 strided"
            ));
        }
    }
    let questions: Vec<_> = questions.iter().map(String::as_str).collect();
    let (answers, _) = ask(&[("LD_LIBRARY_PATH", &lib)], &questions);
    let right = answers.iter().filter(|answer| answer.starts_with("right fallback"));
    assert_eq!(right.count(), questions.len(), "{gpu}: {answers:?}");
}

#[test]
fn the_fallback_is_right_on_the_matrix_cores_of_gfx90a() {
    assert_fallback_is_right("gfx90a", "-D__gfx90a__ -DFORGE_WAVE_SIZE=64", "mfma_f64_16x16x4");
}

#[test]
#[ignore = "full tier: compiles the fallback four times"]
fn the_fallback_is_right_on_the_other_matrix_cores() {
    assert_fallback_is_right("gfx908", "-D__gfx908__ -DFORGE_WAVE_SIZE=64", "16x16x8bf16");
    assert_fallback_is_right("gfx1100", "-D__gfx1100__", "wmma_f32_16x16x16_f16");
    assert_fallback_is_right("gfx1201", "-D__gfx1201__", "wmma_f32_16x16x16_f16_gfx12");
    assert_fallback_is_right("sm_80", "-DFORGEBLAS_SM=80", "mma_m8n8k4_f64");
}

#[test]
fn a_wrong_lane_layout_fails_the_check() {
    let copy = scratch();
    let runtime = copy.path().join("runtime");
    copy_folder(Path::new(forge_runtime::ROOT), &runtime);
    // f64's sums are the one case that does not go down the lanes four rows at a time.
    let instructions = runtime.join("include/forge/matrix_amd.h");
    edit(
        &instructions,
        "MfmaDouble = AmdLayout<64, 16, 4, 1, 1>",
        "MfmaDouble = AmdLayout<64, 16, 4, 1, 4>",
    );
    let shape = "block=32x32 wave=16x16 depth=16 vector=1 stages=2";
    let rows = ["f32", "f64"]
        .map(|t| format!("type={t} transposes=NN instruction=mfma_{t}_16x16x4{t} {shape}"));
    let logic = logic(copy.path(), "gfx90a", &[&rows[0], &rows[1]]);
    let package = format!("ForgeRuntime_DIR={}/cmake", runtime.display());
    let defines = ["FORGEBLAS_EMULATE=gfx90a", &logic, &package];
    let library = build_library(&source("native"), copy.path(), &defines);

    assert_eq!(check(&library, "--type f32").code, Some(0));
    let result = check(&library, "--type f64");
    assert_eq!(result.code, Some(1));
    assert!(result.stdout.starts_with("wrong: solution 101 (gemm_f64_NN_mfma_f64"), "{result:?}");
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// An instruction's name without the marks that differ between generations.
fn plain_name(name: &str) -> String {
    name.trim_start_matches("v_").trim_end_matches("_1k").replace('_', "")
}

#[test]
fn the_emulated_layouts_are_those_of_the_hardware() {
    let folder = scratch();
    let program = folder.path().join("print_layouts");
    let mut compile = Command::new("c++");
    compile.args(["-std=c++17", "-I"]).arg(source("native/kernels"));
    compile.arg(format!("-I{}/include", forge_runtime::ROOT));
    succeed(compile.arg(source("tests/library/print_layouts.cpp")).arg("-o").arg(&program));
    let emulated = json_lines(&succeed(&mut Command::new(program)));

    for layout in &emulated {
        let [m, n, k] = [0, 1, 2].map(|axis| layout["shape"][axis].as_u64().unwrap());
        let copies = layout["copies"].as_u64().unwrap();
        for (key, elements) in [("a", m * k * copies), ("b", k * n * copies), ("d", m * n)] {
            let lanes = layout[key].as_array().unwrap();
            let counts = lanes.iter().map(|lane| lane.as_array().unwrap().len() as u64);
            assert!(
                counts.into_iter().all(|count| count * lanes.len() as u64 == elements),
                "{layout}"
            );
        }
    }

    let known = include_str!("layout_digests.txt").lines().filter(|line| !line.starts_with('#'));
    let mut compared = Vec::new();
    for line in known {
        let [architecture, instruction, digest] = line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{line}");
        };
        let name = plain_name(instruction) + if architecture == "rdna4" { "gfx12" } else { "" };
        let is_it = |ours: &&Value| plain_name(ours["name"].as_str().unwrap()) == name;
        let ours = emulated.iter().find(is_it).expect(&name);
        let lanes = json!([ours["a"], ours["b"], ours["d"]]).to_string();
        assert_eq!(hex::encode(Sha256::digest(lanes)), digest, "{instruction} on {architecture}");
        compared.push(ours["name"].as_str().unwrap());
    }
    let names = emulated.iter().map(|layout| layout["name"].as_str().unwrap());
    let amd = names.filter(|name| !name.starts_with("mma_"));
    let unchecked: Vec<_> = amd.filter(|name| !compared.contains(name)).collect();
    assert_eq!(unchecked, [""; 0], "layout_digests.txt lacks them");
}
