use gfxforge_report::{
    Cell, CellVerdict, Cells, Detail, Expected, Format, Package, PackageStatus, Render, Test,
    TestOutcome,
};
use gfxforge_verify::{
    Checked, Code, ConsumerImport, ConsumerReport, DeviceCode, FileReport, Finding, Verdict,
};

fn cell(row: &str, column: &str, verdict: CellVerdict, codes: &[Code]) -> Cell {
    Cell {
        name: format!("{row}-{column}"),
        spec: format!("{row} {column}"),
        row: row.to_owned(),
        column: column.to_owned(),
        verdict,
        findings: codes.iter().map(|&code| Finding::new(code, "it is wrong")).collect(),
        ..Cell::default()
    }
}

fn must_fail(cell: Cell) -> Cell {
    Cell { expected: Expected::Incomplete, expected_code: Some(Code::UnresolvedSymbol), ..cell }
}

fn render(cells: &[Cell], format: Format) -> String {
    let text = Cells::new(cells.to_vec()).render(format, Detail::Brief).unwrap();
    anstream::adapter::strip_str(&text).to_string()
}

#[test]
fn an_expected_failure_must_fail_with_its_code() {
    for (verdict, codes, as_expected) in [
        (CellVerdict::Incomplete, &[Code::UnresolvedSymbol][..], true),
        (CellVerdict::Incomplete, &[Code::MissingTarget, Code::UnresolvedSymbol], false),
        (CellVerdict::Incomplete, &[Code::MissingTarget], false),
        (CellVerdict::Complete, &[], false),
        (CellVerdict::Failed, &[], false),
        (CellVerdict::Unchecked, &[], false),
    ] {
        assert_eq!(
            must_fail(cell("a", "b", verdict, codes)).as_expected(),
            as_expected,
            "{verdict:?}"
        );
    }
}

#[test]
fn a_lost_export_and_its_import_are_one_fault() {
    let with = |export: &str, also_expected: &[Code]| {
        let findings = vec![
            Finding::new(Code::MissingExport, "").file("libblas.so").symbol(export),
            Finding::new(Code::MissingExport, "").file("libblas.so").symbol("zgemm"),
            Finding::new(Code::UnresolvedSymbol, "").file("libsolver.so").symbol("sgemm"),
        ];
        let cell = must_fail(cell("a", "b", CellVerdict::Incomplete, &[]));
        Cell { findings, also_expected: also_expected.to_vec(), ..cell }.as_expected()
    };
    assert!(with("sgemm", &[]) && with("?gemm*", &[]) && !with("axpy", &[]));
    assert!(with("axpy", &[Code::MissingExport]) && !with("sgemm", &[Code::MissingTarget]));
}

#[test]
fn only_a_failed_test_spoils_a_complete_cell() {
    let with = |outcome| {
        let tests = vec![Test { package: "x".into(), outcome, ..Test::default() }];
        Cell { tests, ..cell("a", "b", CellVerdict::Complete, &[]) }.as_expected()
    };
    assert!(with(TestOutcome::Passed) && with(TestOutcome::Skipped) && !with(TestOutcome::Failed));
}

#[test]
fn a_fault_outranks_an_unchecked_cell_and_nothing_is_no_pass() {
    let outcome = |verdicts: &[CellVerdict]| {
        Cells::new(verdicts.iter().map(|&verdict| cell("a", "b", verdict, &[])).collect()).outcome()
    };
    assert_eq!(outcome(&[]), Verdict::Unchecked);
    assert_eq!(outcome(&[CellVerdict::Complete]), Verdict::Complete);
    assert_eq!(outcome(&[CellVerdict::Complete, CellVerdict::Unchecked]), Verdict::Unchecked);
    assert_eq!(outcome(&[CellVerdict::Failed, CellVerdict::Unchecked]), Verdict::Incomplete);
}

#[test]
fn merging_in_any_order_keeps_the_fault() {
    use CellVerdict::{Complete, Failed, Unchecked};
    for order in
        [[Unchecked, Complete, Failed], [Failed, Complete, Unchecked], [Complete, Failed, Complete]]
    {
        let mut merged = Cells::new(Vec::new());
        for verdict in order {
            merged.merge(
                Cells::from_json(&render(&[cell("a", "b", verdict, &[])], Format::Json)).unwrap(),
            );
        }
        assert_eq!(merged.cells, [cell("a", "b", Failed, &[])]);
    }
}

#[test]
fn a_report_of_a_later_release_is_refused() {
    let error = Cells::from_json(r#"{"format": 2, "cells": {}}"#).unwrap_err();
    assert!(error.to_string().contains("use a newer gfxforge"), "{error}");
}

fn mixed_matrix() -> [Cell; 5] {
    let failed = Cell {
        error: Some("make failed:\n\t```\nno rule".into()),
        ..cell("+t", "cpu", CellVerdict::Failed, &[])
    };
    [
        cell("+t", "gfx90a", CellVerdict::Complete, &[]),
        failed,
        must_fail(cell("~t", "gfx90a", CellVerdict::Incomplete, &[Code::UnresolvedSymbol])),
        must_fail(cell("~t", "cpu", CellVerdict::Complete, &[])),
        cell("other", "cpu", CellVerdict::Unchecked, &[]),
    ]
}

#[test]
fn a_matrix_shows_its_surprises_and_ends_in_the_grid() {
    let expected = "\
failed: 2 of 5 cells as expected

build failed: +t-cpu
  +t cpu
  make failed:
      ```
  no rule

should fail: ~t-cpu
  ~t cpu
  it is complete, but should fail with unresolved-symbol

unchecked: other-cpu
  other cpu

       gfx90a             cpu
+t     complete           build failed
~t     fails as expected  should fail
other                     unchecked
";
    assert_eq!(render(&mixed_matrix(), Format::Text), expected);
}

#[test]
fn each_format_tells_an_expected_failure_from_a_surprise() {
    let cells = mixed_matrix();
    let junit = render(&cells, Format::Junit);
    for count in [r#"tests="5""#, r#"failures="1""#, r#"errors="2""#] {
        assert!(junit.lines().nth(1).unwrap().contains(count), "{junit}");
    }
    let sarif: serde_json::Value = serde_json::from_str(&render(&cells, Format::Sarif)).unwrap();
    let levels = sarif["runs"][0]["results"].as_array().unwrap().iter().map(|r| r["level"].clone());
    assert_eq!(Vec::from_iter(levels), ["error", "note", "error", "error"]);
    let markdown = render(&cells, Format::Markdown);
    assert!(markdown.contains("| \\~t | ✅ fails as expected | ❌ should fail |"), "{markdown}");
    assert!(markdown.contains("````text\nmake failed:\n    ```\nno rule\n````"), "{markdown}");
    assert!(render(&cells, Format::Html).contains(r##"<a href="#cell-1">build failed</a>"##));
}

#[test]
fn one_cell_is_a_table_of_its_packages() {
    let package = |name: &str, status, contract| Package {
        name: name.into(),
        version: "1.0".into(),
        prefix: format!("/store/{name}-abc").into(),
        status,
        contract,
        ..Package::default()
    };
    let code = DeviceCode { target: "gfx90a".into(), kernels: 7, ..DeviceCode::default() };
    let import = |library: Option<&str>| ConsumerImport {
        symbol: "gemm".into(),
        library: library.map(Into::into),
    };
    let cell = Cell {
        spec: "solver ^blas".into(),
        packages: vec![
            package("blas", PackageStatus::Reused, true),
            package("solver", PackageStatus::Built, false),
        ],
        files: vec![FileReport {
            path: "blas-abc/lib/libblas.so".into(),
            device_code: vec![code],
            ..FileReport::default()
        }],
        checked: Checked { required: 36, required_found: 35, ..Checked::default() },
        consumers: vec![ConsumerReport {
            name: "solver".into(),
            imports: vec![import(Some("x")), import(None)],
        }],
        advice: vec!["turn on +fallback".into()],
        ..cell("", "", CellVerdict::Incomplete, &[Code::UnresolvedSymbol])
    };
    let expected = "\
incomplete: solver ^blas
checked 36 required symbols

package     status  exports   imports  device code
blas@1.0    reused  35 of 36           gfx90a (7 kernels)
solver@1.0  built             1 of 2

error: unresolved-symbol
  it is wrong

fix: turn on +fallback
";
    assert_eq!(render(&[cell], Format::Text), expected);
}
