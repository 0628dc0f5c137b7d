//! Each GPU's solutions on the cpu backend, with matrix instructions emulated lane by lane.

use std::process::Command;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{
    CPU_LIBRARY, build_library, check, copy_folder, edit, library, logic, scratch, source, succeed,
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
    assert_eq!(result.stdout, "20 solutions on host: 160 runs right, 0 failures\n", "{result:?}");
}

#[test]
fn the_gfx90a_solutions_are_right() {
    assert_all_right("gfx90a");
}

#[test]
#[ignore = "full tier: compiles and emulates 120 kernels"]
fn the_other_gfx9_solutions_are_right() {
    ["gfx906", "gfx908", "gfx942"].into_iter().for_each(assert_all_right);
}

#[test]
#[ignore = "full tier: compiles and emulates 120 kernels"]
fn the_rdna_solutions_are_right() {
    ["gfx1030", "gfx1100", "gfx1201"].into_iter().for_each(assert_all_right);
}

#[test]
#[ignore = "full tier: compiles and emulates 40 kernels"]
fn the_sm_80_solutions_are_right() {
    assert_all_right("sm_80");
}

#[test]
fn a_wrong_lane_layout_fails_the_check() {
    let copy = scratch();
    let project = copy.path().join("native");
    copy_folder(&source("native"), &project);
    // f64's sums are the one case that does not go down the lanes four rows at a time.
    let instructions = project.join("kernels/instructions_amd.h");
    edit(
        &instructions,
        "MfmaDouble = AmdLayout<64, 16, 4, 1, 1>",
        "MfmaDouble = AmdLayout<64, 16, 4, 1, 4>",
    );
    let shape = "block=32x32 wave=16x16 depth=16 vector=1 stages=2";
    let rows = ["f32", "f64"]
        .map(|t| format!("type={t} transposes=NN instruction=mfma_{t}_16x16x4{t} {shape}"));
    let logic = logic(copy.path(), "gfx90a", &[&rows[0], &rows[1]]);
    let library = build_library(&project, copy.path(), &["FORGEBLAS_EMULATE=gfx90a", &logic]);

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
