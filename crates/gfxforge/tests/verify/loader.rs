//! Libraries and symbols, where verify goes beyond what the real loader can confirm.

use gfxforge_fixtures::Folder;

use crate::{BLAS, SOLVER, expect};

const UNRESOLVED: &str = "unresolved-symbol libsolver.so sgemm";
const LOST: &[&str] = &["missing-library libsolver.so libblas.so.1"];
const OUTSIDE: &[&str] = &["outside-provider? libsolver.so libblas.so.1"];

fn stack(blas_folder: &str, solver_flags: &str) -> Folder {
    let folder = Folder::default();
    let blas = format!("{blas_folder}/libblas.so.1");
    folder.library(&blas, BLAS, "");
    folder.library("p/lib/libsolver.so", SOLVER, &format!("{blas} {solver_flags}"));
    folder
}

#[test]
fn the_given_paths_standard_folders_are_searched_and_no_others() {
    let folder = stack("p/lib", "");
    let mut from = "p/lib";
    for to in ["p", "p/lib64", "p/usr/lib", "p/usr/lib/x86_64-linux-gnu", "p/private"] {
        folder.rename(&format!("{from}/libblas.so.1"), &format!("{to}/libblas.so.1"));
        expect(&folder, "p", if to == "p/private" { LOST } else { &[] });
        from = to;
    }
    expect(&folder, "p --library-path p/private", &[]);
}

#[test]
fn a_library_from_outside_is_a_warning_that_can_be_denied() {
    let folder = stack("other", "");
    expect(&folder, "p", LOST);
    expect(&folder, "p --search other", OUTSIDE);
    expect(
        &folder,
        "p --search other --deny outside-provider",
        &["outside-provider libsolver.so libblas.so.1"],
    );
    expect(&folder, "p other", &[]);
}

#[test]
fn library_path_comes_before_the_given_paths_and_search_after() {
    let folder = stack("p/lib", "");
    folder.library("empty/libblas.so.1", "", "");
    expect(&folder, "p --search empty", &[]);
    expect(&folder, "p --library-path empty", &[OUTSIDE[0], UNRESOLVED]);
}

#[test]
fn root_stands_in_for_the_system_with_its_own_configuration() {
    let folder = stack("root/opt/blas", "-nostdlib");
    folder.library("root/opt/blas/libblas.so.1", BLAS, "-nostdlib");
    expect(&folder, "p --root root", LOST);
    folder.write("root/etc/ld.so.conf", "include more/*.conf\ninclude ld.so.conf\n");
    folder.write("root/etc/more/blas.conf", "# BLAS\n/opt/blas\n");
    expect(&folder, "p --root root", OUTSIDE);
    folder.library("p/lib/libc_user.so", "", "");
    expect(&folder, "p --root root", &["missing-library libc_user.so libc.so.6", OUTSIDE[0]]);
}

#[test]
fn an_absolute_runpath_is_tried_inside_a_staged_install() {
    expect(&stack("p/opt/rocm/lib", "-Wl,-rpath,/opt/rocm/lib"), "p", &[]);
    expect(&stack("p/lib/x86_64", "-Wl,-rpath,${ORIGIN}/$PLATFORM"), "p", &[]);
    expect(&stack("relative", "-Wl,-rpath,relative"), "p", LOST);
}

#[test]
fn a_library_of_another_architecture_is_passed_over() {
    let folder = stack("p/lib", "-Wl,-rpath,$ORIGIN/../lib32");
    folder.library("p/lib32/libblas.so.1", "", "-m32 -nostdlib");
    expect(&folder, "p", &[]);
    folder.library(
        "p/lib32/libuser.so",
        SOLVER,
        "-m32 -nostdlib -Wl,-rpath,$ORIGIN p/lib32/libblas.so.1",
    );
    expect(&folder, "p", &["unresolved-symbol libuser.so sgemm"]);
}

#[test]
fn a_plug_in_is_judged_with_the_program_that_loads_it() {
    let folder = Folder::default();
    folder.library("p/lib/libsolver.so", SOLVER, "");
    expect(&folder, "p", &[UNRESOLVED]);
    expect(&folder, "p --allow-undefined sg*", &[]);
    folder.compile("p/bin/app", &format!("{BLAS} int main() {{}}"), "-rdynamic p/lib/libsolver.so");
    expect(&folder, "p", &[]);
}

#[test]
fn libraries_that_need_each_other_are_still_judged() {
    let folder = Folder::default();
    folder.library("p/liba.so", "", "");
    folder.library("p/libsolver.so", SOLVER, "p/liba.so");
    folder.library("p/liba.so", "", "p/libsolver.so");
    expect(&folder, "p", &[UNRESOLVED]);
}

#[test]
fn data_that_a_program_copies_must_still_exist() {
    let folder = Folder::default();
    folder.library("p/lib/libdata.so", "int table[4];", "");
    folder.compile(
        "p/bin/app",
        "extern int table[4]; int main() { return table[1]; }",
        "p/lib/libdata.so",
    );
    expect(&folder, "p", &[]);
    folder.library("p/lib/libdata.so", "", "");
    expect(&folder, "p", &["unresolved-symbol app table"]);
}

#[test]
fn a_program_needs_its_interpreter() {
    let folder = Folder::default();
    folder.compile("p/app", "int main() {}", "-Wl,--dynamic-linker=/gone/ld.so");
    expect(&folder, "p", &["missing-library app /gone/ld.so"]);
}

#[test]
fn only_a_python_extension_may_leave_the_interpreter_open() {
    let folder = Folder::default();
    let uses = "void PyErr_Clear(), _Py_Dealloc(), other(); void f() { PyErr_Clear(); _Py_Dealloc(); other(); }";
    folder.library("p/module.so", &format!("{uses} void PyInit_module() {{}}"), "");
    expect(&folder, "p", &["unresolved-symbol module.so other"]);
    folder.library("p/module.so", uses, "");
    expect(&folder, "p --symbols Py*", &["unresolved-symbol module.so PyErr_Clear"]);
    expect(&folder, "p --symbols nothing*", &["not-checked?"]);
}

#[test]
fn known_run_time_pairs_are_warnings() {
    let folder = Folder::default();
    let names = r#"const char *names[] = { "librocsolver.so.0", "rocsolver_sgetrf", "rocsolver_dgetrf", "rocsolver_x failed" };"#;
    folder.library("p/lib/libhipblas.so.2", names, "");
    expect(&folder, "p", &["missing-library? libhipblas.so.2 librocsolver.so.0"]);
    folder.library("p/lib/librocsolver.so.0", "void rocsolver_sgetrf() {}", "");
    expect(&folder, "p", &["unresolved-symbol? libhipblas.so.2 rocsolver_dgetrf"]);
}

#[test]
fn declared_run_time_libraries_are_errors_and_are_judged_in_their_opener() {
    let folder = Folder::default();
    folder.library("p/lib/libblas.so.1", BLAS, "");
    folder.write("used.txt", "solve\nfactor\n");
    let arguments = "p --opens libblas*=libsolver.so:used.txt";
    expect(&folder, arguments, &["missing-library libblas.so.1 libsolver.so"]);
    folder.library("p/lib/libsolver.so", SOLVER, "");
    expect(&folder, arguments, &["unresolved-symbol libblas.so.1 factor"]);
    expect(
        &folder,
        "p/lib/libblas.so.1 --opens libtypo*=libsolver.so",
        &["not-checked? libsolver.so"],
    );
}
