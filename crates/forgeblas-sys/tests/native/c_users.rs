//! The installed header, pkg-config file and CMake package, and rocBLAS's own headers.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::{PREFIX, flags_for, gcc, program, run, scratch, source};

const ANSWERS: &str =
    "sgemm 19 43 22 50\nzgemm 11-2i\ngemm_ex 72\ngemmt 19 43 -1 50\nplan 23 31 34 46\n";

/// A copy of the install, which must work from wherever it is put.
fn moved_install(folder: &Path) -> PathBuf {
    let prefix = folder.join("moved");
    fs::create_dir(&prefix).unwrap();
    let parts = ["lib", "include"].map(|part| Path::new(PREFIX).join(part));
    run(Command::new("cp").arg("-RL").args(parts).arg(&prefix));
    prefix
}

#[test]
fn a_c_program_builds_with_pkg_config() {
    let folder = scratch();
    let (lib, example) = (moved_install(folder.path()).join("lib"), folder.path().join("example"));
    let flags = run(Command::new("pkg-config")
        .args(["--cflags", "--libs", "forgeblas"])
        .env("PKG_CONFIG_PATH", lib.join("pkgconfig")));
    assert!(!flags.contains(PREFIX), "{flags}");
    run(gcc(&example)
        .arg("-pedantic")
        .arg(program("example.c"))
        .args(flags.split_whitespace())
        .arg(format!("-Wl,-rpath,{}", lib.display())));
    assert_eq!(run(&mut Command::new(example)), ANSWERS);
}

#[test]
fn a_c_program_builds_with_the_cmake_package() {
    let folder = scratch();
    let (prefix, build) = (moved_install(folder.path()), folder.path().join("build"));
    run(Command::new("cmake")
        .arg("-S")
        .arg(program(""))
        .arg("-B")
        .arg(&build)
        .env("CMAKE_PREFIX_PATH", prefix));
    run(Command::new("cmake").arg("--build").arg(&build));
    assert_eq!(run(&mut Command::new(build.join("example"))), ANSWERS);
}

#[test]
fn the_library_exports_what_its_header_declares_and_nothing_else() {
    let prefix = Path::new(PREFIX);
    let header = run(Command::new("gcc")
        .args(["-E", "-P"])
        .arg(prefix.join("include/forgeblas/forgeblas.h")));
    let declarations = header.split(r#"visibility("default")))"#).skip(1);
    let mut declared: Vec<_> =
        declarations.filter_map(|text| text.split('(').next()?.split_whitespace().last()).collect();
    declared.sort_unstable();
    assert_eq!(crate::builds::exports(prefix), declared);
    let is_gemm = |name: &&&str| name.starts_with("rocblas_") && name.contains("gemm");
    assert_eq!(declared.iter().filter(is_gemm).count(), 65);
}

#[test]
#[ignore = "full tier: needs rocBLAS's own headers"]
fn rocblas_headers_agree_with_ours_and_a_program_built_on_them_is_right() {
    let theirs = env::var_os("ROCBLAS_INCLUDE_DIR")
        .expect("set ROCBLAS_INCLUDE_DIR to the folder that holds rocblas/rocblas.h");
    let folder = scratch();
    let build_and_run = |file: &Path, on_theirs: bool| {
        let executable = folder.path().join("program");
        let mut gcc = gcc(&executable);
        if on_theirs {
            gcc.args(["-DROCBLAS_BETA_FEATURES_API", "-DROCBLAS_NO_DEPRECATED_WARNINGS"]);
            gcc.args(["-include", "rocblas/rocblas.h", "-isystem"]).arg(&theirs);
        }
        run(gcc.arg(file).args(flags_for(Path::new(PREFIX))));
        run(&mut Command::new(executable))
    };
    assert_eq!(build_and_run(&program("example.c"), true), ANSWERS);

    // C refuses a second declaration whose type differs, so this checks every prototype.
    let mut text = "#undef rocblas_gemm_ex\n#undef rocblas_gemm_strided_batched_ex\n\
        #undef rocblas_trsm_ex\n#include <forgeblas/trsm.h>\n\
        #include <forgeblas/gemm.h>\n#include <forgeblas/handle.h>\n#include <stdio.h>\n\
        int main(void) {\n"
        .to_owned();
    let types = fs::read_to_string(source("native/include/forgeblas/types.h")).unwrap();
    let enumerators =
        types.lines().filter_map(|line| Some(line.split_once(" = ")?.0.trim().to_owned()));
    let sizes = ["int", "stride", "half", "bfloat16", "float_complex", "double_complex", "status"]
        .map(|name| format!("sizeof(rocblas_{name})"));
    for value in enumerators.chain(sizes) {
        text += &format!("printf(\"{value} %d\\n\", (int){value});\n");
    }
    let file = folder.path().join("values.c");
    fs::write(&file, text + "}\n").unwrap();
    let ours = build_and_run(&file, false);
    assert!(ours.contains("rocblas_fill_lower 122"));
    assert_eq!(ours, build_and_run(&file, true));
}
