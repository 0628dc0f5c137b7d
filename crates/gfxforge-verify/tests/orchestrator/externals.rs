use gfxforge_fixtures::device::bundle;

use super::*;

fn with_external() -> (Folder, [Promise; 2]) {
    let (folder, mut promises) = stack();
    promises[0].origin = Origin::External(folder.path("blas"));
    folder.library("blas/lib/libneighbour.so", &calls("gone"), "");
    (folder, promises)
}

#[test]
fn only_what_the_cell_loads_is_judged() {
    let (folder, promises) = with_external();
    assert_eq!(errors(&promises), NONE);
    let report = verify(&promises);
    let files: Vec<_> = report.files.iter().map(|file| &*file.path).collect();
    assert_eq!(files, ["blas/lib/libblas.so", "solver/lib/libsolver.so"]);
    folder.library("blas/lib/libblas.so", &(BLAS.to_owned() + &calls("lost")), "");
    assert_eq!(errors(&promises), ["unresolved-symbol lost"]);
}

#[test]
fn its_contract_leads_to_libraries_that_nothing_loads() {
    let (folder, mut promises) = with_external();
    promises[0].exports = globs("blas_sgemm blas_extra");
    assert_eq!(errors(&promises), ["missing-export blas_extra"]);
    folder.library("blas/lib/libextra.so", "int blas_extra(void) { return 0; }", "");
    assert_eq!(errors(&promises), NONE);
    assert_eq!(errors(&promises[..1]), NONE);
    folder.library(
        "blas/lib/libextra.so",
        "int lost(void); int blas_extra(void) { return lost(); }",
        "",
    );
    assert_eq!(errors(&promises), ["unresolved-symbol lost"]);
}

#[test]
fn asked_for_by_itself_and_with_no_contract_it_is_all_judged() {
    let (folder, promises) = with_external();
    assert_eq!(errors(&promises[..1]), ["unresolved-symbol gone"]);
    folder.remove("blas/lib/libneighbour.so");
    assert_eq!(errors(&promises[..1]), NONE);
}

#[test]
fn it_serves_its_users_and_its_other_gpus_are_no_waste() {
    let (folder, mut promises) = with_external();
    folder.gpu_library("blas/lib/libneighbour.so", &[bundle("gfx803", &["k"])], "", "");
    promises[1].targets = vec!["gfx90a".parse().unwrap()];
    folder.gpu_library("blas/lib/libblas.so", &[bundle("gfx90a gfx1030", &["k"])], BLAS, "");
    assert_eq!(verify(&promises).findings, []);
    folder.gpu_library("blas/lib/libblas.so", &[bundle("gfx1030", &["k"])], BLAS, "");
    assert_eq!(errors(&promises), ["missing-target libblas.so gfx90a"]);
}
