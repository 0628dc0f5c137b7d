use gfxforge_fixtures::device::{bundle, object};

use super::*;

/// A BLAS and a solver on it, each with the targets that it promises and those that it has.
fn gpu_stack(blas: [&str; 2], solver: [&str; 2]) -> (Folder, [Promise; 2]) {
    let folder = Folder::default();
    let code = |has: &str| Vec::from_iter((!has.is_empty()).then(|| bundle(has, &["k"])));
    folder.gpu_library("blas/lib/libblas.so", &code(blas[1]), BLAS, "");
    folder.gpu_library("solver/lib/libsolver.so", &code(solver[1]), "", LINK_BLAS);
    let solver = Promise { dependencies: vec![0], ..built(&folder, "solver", solver[0]) };
    let promises = [built(&folder, "blas", blas[0]), solver];
    (folder, promises)
}

const ONE: &str = "gfx90a";
const TWO: &str = "gfx90a gfx1030";

#[test]
fn a_package_answers_for_its_own_targets_and_for_its_users() {
    let lacks = &["missing-target libblas.so gfx1030"][..];
    for (blas, solver, expected) in [
        ([TWO, TWO], [ONE, ONE], &[][..]),
        ([TWO, ONE], [ONE, ONE], lacks),
        ([ONE, ONE], [TWO, TWO], lacks),
        (["", ONE], [TWO, TWO], lacks),
    ] {
        let (_folder, promises) = gpu_stack(blas, solver);
        assert_eq!(errors(&promises), expected, "{blas:?} under {solver:?}");
    }
    let (_folder, promises) = gpu_stack([TWO, TWO], [ONE, ONE]);
    assert_eq!(verify(&promises).findings, []);
}

#[test]
fn one_package_never_covers_for_another() {
    let (_folder, mut promises) = gpu_stack([ONE, ONE], [ONE, ""]);
    assert_eq!(errors(&promises), ["missing-target solver gfx90a"]);
    promises[1].contains = Some(Contains::HostCode);
    assert_eq!(errors(&promises), NONE);
    let (_folder, promises) = gpu_stack([ONE, ""], [ONE, ONE]);
    assert_eq!(errors(&promises), ["missing-target blas gfx90a"]);
}

#[test]
fn code_that_no_variant_asked_for_must_share_a_gpu_with_what_it_loads() {
    let (_folder, promises) = gpu_stack([ONE, ONE], ["", "gfx906"]);
    assert_eq!(errors(&promises), ["missing-target libsolver.so"]);
    let (_folder, promises) = gpu_stack([ONE, ONE], ["", TWO]);
    assert_eq!(errors(&promises), NONE);
}

#[test]
fn files_behind_a_linked_folder_are_the_package_s_own() {
    let folder = Folder::default();
    folder.write("elsewhere/k.hsaco", object(ONE, &["k"]));
    folder.link("kernels/share", folder.path("elsewhere"));
    assert_eq!(errors(&[built(&folder, "kernels", ONE)]), NONE);
    assert_eq!(errors(&[built(&folder, "kernels", TWO)]), ["missing-target k.hsaco gfx1030"]);
}
