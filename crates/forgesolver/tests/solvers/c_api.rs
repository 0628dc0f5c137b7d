use crate::c_program;

#[test]
fn a_c_program_gets_right_answers_and_statuses() {
    assert_eq!(c_program::run("tests/solvers/caller.c"), "ok\n");
}

#[test]
fn the_library_exports_its_header_and_imports_its_gemms() {
    c_program::assert_exports(include_str!("../../include/forgesolver.h"));
    let expected = ["c", "d", "s", "z"].map(|t| ["", "t"].map(|s| format!("rocblas_{t}gemm{s}")));
    assert_eq!(c_program::gemm_imports(), expected.concat());
}
