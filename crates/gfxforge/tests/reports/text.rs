use gfxforge_fixtures::{Folder, device};

use crate::{broken_install, gfxforge, importer};

#[test]
fn errors_lead_the_grid_and_hundreds_of_symbols_take_a_line() {
    let run = gfxforge(&broken_install(), "verify p --target GFX90A;gfx1030");
    let lines: Vec<&str> = run.stdout.lines().collect();
    assert_eq!((run.status, lines[0]), (1, "incomplete: 221 errors in p"));
    let symbols = "  lib/libsolver.so.1 imports 220 symbols that nothing defines\n    ger<…> (200), rocblas_?gemm* (20)\n  fix: ";
    let grid = [
        "                gfx90a   gfx1030",
        "libblas.so.1    ok       missing",
        "libsolver.so.1  blocked  blocked",
    ];
    let place = |part: &str| run.stdout.find(part).unwrap_or_else(|| panic!("{}", run.stdout));
    assert!(place(symbols) < place(&grid.join("\n")) && lines.len() < 25, "{}", run.stdout);
}

#[test]
fn a_missing_library_is_one_error_with_all_that_need_it() {
    let folder = Folder::default();
    folder.library("libgone.so.1", "", "");
    for name in ["a", "b", "c"] {
        let imports: Vec<_> = (0..50).map(|n| format!("g{n}")).collect();
        folder.library(&format!("p/lib{name}.so"), &importer(&imports), "libgone.so.1");
    }
    let text = gfxforge(&folder, "verify p").stdout;
    assert!(text.starts_with("incomplete: 1 error in p"), "{text}");
    assert!(text.contains("libgone.so.1 is not found, and liba.so, libb.so and libc.so need it"));
    assert_eq!(text.matches("libgone").count(), 1, "{text}");
}

#[test]
fn nothing_to_mend_fits_a_screen_and_a_fault_is_not_lost_among_sound_rows() {
    let folder = Folder::default();
    let gpus = [
        "gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx1010", "gfx1030",
        "gfx1100", "gfx1201",
    ];
    for n in 0..300 {
        let targets = format!("gfx950 {}", gpus[n % gpus.len()]);
        folder.write(&format!("p/op{n}/k.co"), device::bundle(&targets, &["k"]));
    }
    let text = gfxforge(&folder, "verify p").stdout;
    assert!(text.starts_with("complete: nothing to mend") && text.lines().count() <= 24, "{text}");
    assert!(text.contains("serves gfx950"), "{text}");
    assert!(gfxforge(&folder, "verify p --verbose").stdout.lines().count() > 300);

    folder.write("p/zz/k.co", device::object("gfx803", &["k"]));
    let text = gfxforge(&folder, "verify p --target gfx950").stdout;
    let mut rows = text.lines().skip_while(|line| line.trim() != "gfx950").skip(1);
    assert!(rows.next().unwrap().split_whitespace().eq(["zz/k.co", "missing"]), "{text}");
    assert!(text.lines().count() < 40, "{text}");
}

#[test]
fn the_page_has_own_libraries_on_top_and_signs_for_many_gpus() {
    let folder = Folder::default();
    let families = "gfx9-generic gfx10-3-generic gfx11-generic";
    folder.gpu_library("outside/liba.so", &[device::bundle(families, &["k"])], "", "");
    folder.gpu_library("p/libz.so", &[device::bundle(families, &["k"])], "", "outside/liba.so");
    let page = gfxforge(&folder, "verify p --search outside --format html").stdout;
    let grid = page.split_once(r#"<div class="scroll dense">"#).unwrap().1;
    assert!(grid.find("libz.so").unwrap() < grid.find("liba.so").unwrap());
    assert!(grid.contains(">✓</a>"));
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
        ("--symbols ger", 1, &["unresolved-symbol"]),
        ("--symbols ger<7>(*", 1, &["unresolved-symbol"]),
        ("--symbols float", 2, &["not-checked"]),
        ("--allow-undefined ger --allow-undefined rocblas_*", 0, &[]),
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
    assert_eq!(Vec::from_iter(json.as_object().unwrap().keys()), ["files", "format", "sizes"]);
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
