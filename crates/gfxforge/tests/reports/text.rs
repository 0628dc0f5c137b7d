use gfxforge_fixtures::{Folder, device};

use crate::{broken_install, gfxforge};

#[test]
fn the_verdict_and_the_grid_lead_and_hundreds_of_symbols_take_a_line() {
    let run = gfxforge(&broken_install(), "verify p --target GFX90A;gfx1030");
    let lines: Vec<&str> = run.stdout.lines().collect();
    assert_eq!((run.status, lines[0]), (1, "incomplete: 221 errors in p"));
    let grid = [
        "                gfx90a  gfx1030",
        "libblas.so.1    ok      missing",
        "libsolver.so.1  ok      blocked",
    ];
    assert_eq!(lines[3..6], grid);
    let symbols = "  lib/libsolver.so.1 imports 220 symbols that nothing defines\n    ger<…> (200), rocblas_?gemm* (20)\n  fix: ";
    assert!(run.stdout.contains(symbols) && lines.len() < 25, "{}", run.stdout);
}

#[test]
fn verbose_lists_each_symbol_demangled() {
    let stdout = gfxforge(&broken_install(), "verify p --verbose").stdout;
    assert!(
        stdout.contains("\n    ger<137>(float*)\n") && stdout.contains("\n    rocblas_zgemm_64\n"),
        "{stdout}"
    );
}

#[test]
fn options_reach_the_verifier() {
    let folder = broken_install();
    folder.write("need.txt", "solve\nabsent\n");
    for (options, status, codes) in [
        ("--allow-undefined *ge*", 0, &[][..]),
        ("--symbols rocblas_sgemm", 1, &["unresolved-symbol"]),
        ("--exclude libsolver*", 0, &[]),
        ("--allow-undefined *ge* --require need.txt", 1, &["missing-export"]),
        ("--allow-undefined *ge* --target gfx90a", 0, &["extra-target"]),
        (
            "--allow-undefined *ge* --target gfx90a --deny missing-kernel,extra-target",
            1,
            &["extra-target"],
        ),
        (
            "--allow-undefined *ge* --opens libsolver*=libblas.so.1:need.txt",
            1,
            &["unresolved-symbol"; 1],
        ),
    ] {
        let run = gfxforge(&folder, &format!("verify p --format json {options}"));
        let mut found = run.codes("findings");
        found.dedup();
        assert_eq!(
            (run.status, found),
            (status, codes.iter().map(|&c| c.to_owned()).collect()),
            "{options}"
        );
    }
}

#[test]
fn what_cannot_be_checked_exits_2_with_an_error() {
    let folder = Folder::default();
    folder.write("empty/README", "");
    for (arguments, error) in [
        ("verify empty", "no library"),
        ("verify absent", "absent"),
        ("verify empty --target gfx9Oa", "did you mean `gfx90a`"),
        ("inspect empty", "no library"),
        ("diff empty empty", "no library"),
    ] {
        let run = gfxforge(&folder, &format!("{arguments} --format json"));
        assert!(
            run.status == 2 && run.json()["error"].as_str().unwrap().contains(error),
            "{}",
            run.stdout
        );
    }
}

#[test]
fn inspect_lists_libraries_and_folds_a_folder_of_code_objects() {
    let folder = broken_install();
    for n in 0..20 {
        folder
            .write(&format!("p/lib/kernels/{n}.co"), device::object("gfx942", &[&format!("k{n}")]));
    }
    let run = gfxforge(&folder, "inspect p --kernels");
    assert_eq!(
        (run.status, run.stdout.lines().next()),
        (0, Some("22 files: device code for 3 targets"))
    );
    for part in [
        "needs libblas.so.1 and libc.so.6",
        "gfx1030 has 1 kernel\n    lu\n",
        "20 code objects: lib/kernels",
    ] {
        assert!(run.stdout.contains(part), "{}", run.stdout);
    }
    let json = gfxforge(&folder, "inspect p --format json").json();
    assert_eq!(Vec::from_iter(json.as_object().unwrap().keys()), ["files", "format"]);
}

#[test]
fn a_survey_in_which_nothing_runs_still_has_its_columns() {
    let folder = Folder::default();
    let bundles = ["gfx908", "gfx90a"].map(|target| device::bundle(target, &["k"]));
    folder.gpu_library("libmixed.so", &bundles, "", "");
    let text = gfxforge(&folder, "verify libmixed.so").stdout;
    let is_row = |line: &str| line.split_whitespace().eq(["libmixed.so", "missing", "missing"]);
    assert!(text.lines().any(is_row), "{text}");
}
