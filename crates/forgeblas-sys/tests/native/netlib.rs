//! Netlib's level 3 testers, as Debian's `libblas-test` has them, with forgeblas under them.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::builds::install;
use crate::{PREFIX, flags_for, gcc, program, run, scratch};

/// Runs the testers of `types` on these routines and sizes, and returns the report of each.
fn reports(
    prefix: &Path,
    types: &str,
    routines: &[&str],
    sizes: &[u32],
    defines: &[&str],
) -> Vec<String> {
    let folder = scratch();
    let adapter = folder.path().join("adapter.so");
    run(gcc(&adapter)
        .args(["-shared", "-fPIC"])
        .args(defines)
        .arg(program("fortran_blas.c"))
        .args(flags_for(prefix)));
    let system = run(Command::new("gcc").arg("-print-multiarch"));
    let testers = Path::new("/usr/lib").join(system.trim()).join("blas");
    let report = |letter: char| {
        // Netlib's own input gives the threshold, alphas and betas. Its lines 9 and 10 are the sizes.
        let stock = fs::read_to_string(testers.join(format!("{letter}blat3.in")))
            .expect("libblas-test is installed; `cargo xtask test --install-deps` does that");
        let mut lines: Vec<_> = stock.lines().take(14).map(str::to_owned).collect();
        lines[0] = "'report'".into();
        lines[8] = sizes.len().to_string();
        lines[9] = sizes.iter().map(|size| format!("{size} ")).collect();
        let capital = letter.to_ascii_uppercase();
        lines.extend(routines.iter().map(|routine| format!("{capital}{routine}  T")));
        let input = folder.path().join("input");
        fs::write(&input, lines.join("\n") + "\n").unwrap();
        run(Command::new(testers.join(format!("xblat3{letter}")))
            .current_dir(folder.path())
            .env("LD_PRELOAD", &adapter)
            .stdin(fs::File::open(input).unwrap()));
        let report = fs::read_to_string(folder.path().join("report")).unwrap();
        fs::remove_file(folder.path().join("report")).unwrap();
        report
    };
    types.chars().map(report).collect()
}

fn assert_passes(prefix: &Path, routines: &[&str], sizes: &[u32]) {
    for report in reports(prefix, "sdcz", routines, sizes, &[]) {
        for routine in routines {
            for part in ["TESTS OF ERROR-EXITS", "COMPUTATIONAL TESTS"] {
                assert!(report.contains(&format!("{routine}  PASSED THE {part}")), "{report}");
            }
        }
    }
}

#[test]
fn trsm_passes_at_netlibs_own_sizes() {
    assert_passes(Path::new(PREFIX), &["TRSM"], &[0, 1, 2, 3, 5, 9]);
}

#[test]
#[ignore = "full tier: about 170,000 calls"]
fn gemm_and_trsm_pass_up_to_the_largest_size_that_the_testers_take() {
    assert_passes(Path::new(PREFIX), &["GEMM", "TRSM"], &[0, 1, 2, 3, 5, 9, 33, 65]);
}

/// There a wave holds two groups of four right-hand sides. NVIDIA GPUs never take that path.
#[test]
#[ignore = "full tier: builds forgeblas again"]
fn trsm_passes_with_amds_waves_of_64_lanes() {
    let folder = scratch();
    let prefix = install(folder.path(), &["CMAKE_CXX_FLAGS=-DFORGE_WAVE_SIZE=64"]);
    assert_passes(&prefix, &["TRSM"], &[3, 5, 9, 45]);
}

#[test]
fn the_testers_notice_a_wrong_solve() {
    let report = reports(Path::new(PREFIX), "d", &["TRSM"], &[2], &["-DFAULTY"]).remove(0);
    assert!(report.contains("DTRSM  FAILED ON CALL NUMBER"), "{report}");
}
