//! Right kernels pass at every size, and wrong ones do not.

use std::fs;
use std::process::Command;

use crate::{ON_CPU, assert_fails, command, forgestream, source, succeed};

#[test]
fn sizes_at_every_edge_pass() {
    // Around a piece, a block, Dot's grid, and the chunk in which results come back.
    for size in [1, 2, 3, 5, 1023, 1025, 2049, 16385, 251 * 4096 + 1] {
        for precision in ["", "--float"] {
            succeed(&mut forgestream(&format!("-s {size} -n 2 --nstream --memcpy {precision}")));
        }
    }
}

/// With one scalar for all rounds, Dot would by now be infinite or too small for f32 to get right.
#[test]
fn values_stay_in_range_over_many_rounds() {
    succeed(&mut forgestream("-s 5 -n 250 --float"));
    succeed(&mut forgestream("-s 5 -n 250 --float --nstream"));
}

#[test]
fn a_kernel_that_misses_its_last_piece_fails() {
    let build = ON_CPU.1.lock().unwrap();
    let kernels = build.sources().join("kernels.cpp");
    let intact = fs::read_to_string(&kernels).unwrap();
    let damaged = intact.replace("< x.pieces", "< x.pieces - is_damaged(__func__)");
    let switch = r#"
        #include <stdlib.h>
        #include <string.h>
        static bool is_damaged(const char* name) { return strcmp(name, getenv("DAMAGED")) == 0; }
    "#;
    fs::write(&kernels, format!("{switch}{damaged}")).unwrap();
    let program = build.compile();
    let with_damaged = |kernel: &str, arguments: &str| {
        let mut command = command(&program, arguments);
        command.env("DAMAGED", format!("{kernel}_kernel"));
        command
    };

    succeed(&mut with_damaged("no", "-s 1001 -n 2 --nstream --memcpy"));
    for kernel in ["copy", "mul", "add", "triad", "dot", "nstream"] {
        for precision in ["", "--float"] {
            let arguments = format!("-s 1001 -n 2 --nstream --memcpy {precision}");
            assert_fails(&mut with_damaged(kernel, &arguments), 1, "validation failed");
        }
    }
    for (kernel, array) in [("triad", 'a'), ("mul", 'b'), ("copy", 'c')] {
        let arguments = format!("-s 1028099 -n 1 --only {kernel}");
        assert_fails(&mut with_damaged(kernel, &arguments), 1, &format!("{array}[1028098] is "));
    }
    assert_fails(&mut with_damaged("dot", "-s 5 -n 1"), 1, "Dot gave");
}

/// Three such arrays take more memory than a test can have, so single threads run on sparse ones.
#[test]
fn indices_reach_past_32_bits() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("far_indices");
    let mut compiler = Command::new("g++");
    compiler
        .args(["-std=c++17", &format!("-I{}/include", forge_runtime::ROOT)])
        .arg("-o")
        .arg(&program);
    succeed(compiler.arg(source("tests/stream/far_indices.cpp")));
    assert_eq!(succeed(&mut Command::new(program)), "4194303 blocks; 1 0.5 1.5 1.25 2.5 1.25\n");
}
