use gfxforge_verify::Consumption;

use super::*;

fn consuming(mut promises: [Promise; 2], symbols: &str, opens: Option<&str>) -> [Promise; 2] {
    promises[1].consumes = vec![Consumption {
        provider: 0,
        symbols: symbols.split(' ').map(str::to_owned).collect(),
        opens: opens.map(str::to_owned),
        ..Consumption::default()
    }];
    promises
}

#[test]
fn its_imports_are_listed_and_each_lost_one_is_one_finding() {
    let (folder, promises) = stack();
    let promises = consuming(promises, "blas_*gemm", None);
    let report = verify(&promises);
    assert!(report.findings.is_empty());
    let [import] = &report.consumers[0].imports[..] else { panic!("{report:?}") };
    assert_eq!(
        (&*import.symbol, import.library.as_deref()),
        ("blas_sgemm", Some("blas/lib/libblas.so"))
    );

    folder.library("blas/lib/libblas.so", "", "");
    assert_eq!(errors(&promises), ["unresolved-symbol blas_sgemm"]);
    assert_eq!(verify(&promises).consumers[0].imports[0].library, None);
}

#[test]
fn a_provider_that_is_not_found_is_one_fault() {
    let (folder, promises) = stack();
    folder.library("solver/lib/libsolver.so", &calls("blas_sgemm"), "blas/lib/libblas.so");
    assert_eq!(errors(&consuming(promises, "blas_*gemm", None)), ["missing-library libsolver.so"]);
}

#[test]
fn archives_and_test_programs_outside_the_package() {
    let (folder, promises) = stack();
    folder.library("solver/lib/libsolver.so", "", "");
    folder.library("other/libother.so", BLAS, "");
    let probed = |file: &str| {
        let mut promises = consuming(promises.clone(), "blas_*gemm", None);
        promises[1].consumes[0].probes = vec![folder.path(file)];
        errors(&promises)
    };
    let own_copy = "__attribute__((visibility(\"hidden\"))) int blas_sgemm(void) { return 0; } int main(void) {}".to_owned();
    for (source, link, expected) in [
        (calls("blas_sgemm"), "blas/lib/libblas.so", &[][..]),
        (calls("blas_hgemm"), "blas/lib/libblas.so", &["stub-export blas_hgemm"]),
        (calls("blas_zgemm"), "-shared -fPIC", &["unresolved-symbol blas_zgemm"]),
        (calls("getpid"), "", &["no-imports solver"]),
        (own_copy, "", &["outside-provider blas_sgemm"]),
    ] {
        folder.compile("build/test", &source, link);
        folder.compile("member.o", &source, "-c");
        folder.run("ar rc libuser.rlib member.o");
        for file in ["build/test", "libuser.rlib"] {
            assert_eq!(probed(file), expected, "{file}: {source}");
        }
    }
    folder.compile(
        "build/test",
        &calls("blas_sgemm"),
        "other/libother.so blas/lib/libblas.so -Wl,-rpath,$ORIGIN/../other",
    );
    assert_eq!(probed("build"), ["outside-provider blas_sgemm"]);
}

#[test]
fn a_glob_finds_a_template_by_its_function_name() {
    let (folder, promises) = stack();
    let template = "_Z18blas_gemm_templateIfEiPT_";
    // Its own instance of something else is no copy of the provider's.
    let source = calls(template) + "int _Z16blas_gemm_helperv(void) { return 0; }";
    folder.library("solver/lib/libsolver.so", &source, LINK_BLAS);
    let promises = consuming(promises, "blas_*gemm*", None);
    assert_eq!(errors(&promises), [format!("unresolved-symbol {template}")]);
    folder.library("blas/lib/libblas.so", &format!("int {template}(void) {{ return 0; }}"), "");
    assert_eq!(errors(&promises), NONE);
}

#[test]
fn one_that_opens_its_provider_at_run_time() {
    let (folder, promises) = stack();
    let rpath = "-Wl,-rpath,$ORIGIN/../../blas/lib";
    for (looks_up, globs, link, expected) in [
        ("blas_sgemm", "blas_sgemm", rpath, &[][..]),
        ("blas_sgemm", "blas_*gemm", rpath, &[]),
        ("blas_zgemm", "blas_zgemm", rpath, &["unresolved-symbol blas_zgemm"]),
        ("blas_zgemm", "blas_*gemm", rpath, &["unresolved-symbol blas_zgemm"]),
        ("blas_hgemm", "blas_*gemm", rpath, &["stub-export blas_hgemm"]),
        ("blas_sgemm", "blas_sgemm blas_axpy", rpath, &["unresolved-symbol blas_axpy"]),
        ("blas_sgemm", "blas_sgemm", "", &["missing-library libsolver.so"]),
    ] {
        let source = format!(
            "#include <dlfcn.h>\nvoid* f(void) {{ return dlsym(dlopen(\"libblas.so\", 1), \"{looks_up}\"); }}"
        );
        folder.library("solver/lib/libsolver.so", &source, link);
        let promises = consuming(promises.clone(), globs, Some("libblas.so"));
        assert_eq!(errors(&promises), expected, "{looks_up} under {globs}");
    }
}

#[test]
fn a_script_that_opens_its_provider() {
    let (folder, mut promises) = stack();
    folder.remove("solver/lib/libsolver.so");
    folder.write("solver/solve.py", "import ctypes");
    promises[1].contains = Some(Contains::Files);
    let opening = |symbols, library| errors(&consuming(promises.clone(), symbols, Some(library)));
    assert_eq!(opening("blas_sgemm", "libblas.so"), NONE);
    assert_eq!(opening("blas_zgemm", "libblas.so"), ["unresolved-symbol blas_zgemm"]);
    assert_eq!(opening("blas_sgemm", "libblas.so.9"), ["missing-library solver"]);
}
