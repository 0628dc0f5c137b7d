use crate::c_program;

#[test]
fn a_c_program_gets_right_answers_and_statuses() {
    assert_eq!(c_program::run("tests/refine/caller.c"), "ok\n");
}

#[test]
fn the_library_exports_its_header_and_imports_only_gemm_ex() {
    c_program::assert_exports(include_str!("../../include/forgesolver-mixed.h"));
    assert_eq!(c_program::gemm_imports(), ["rocblas_gemm_ex"]);
}
