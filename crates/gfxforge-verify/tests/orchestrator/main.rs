//! The options that only a build uses: the loader alone, scoped contracts, and consumers.

use gfxforge_fixtures::Folder;
use gfxforge_verify::{Consumer, Contract, Options, Report, Severity, SymbolSource, verify};

const BLAS: &str = "int blas_sgemm(void) { return 0; } int blas_hgemm(void) { return 14; }";

fn calls(function: &str) -> String {
    format!("int {function}(void); int main(void) {{ return {function}(); }}")
}

fn store() -> (Folder, Options) {
    let folder = Folder::default();
    folder.library("blas/lib/libblas.so", BLAS, "");
    folder.library(
        "solver/lib/libsolver.so",
        &calls("blas_sgemm"),
        "blas/lib/libblas.so -Wl,-rpath,$ORIGIN/../../blas/lib",
    );
    let paths = vec![folder.path("blas"), folder.path("solver")];
    (folder, Options { paths, loader_only: true, ..Options::default() })
}

fn errors(report: &Report) -> Vec<String> {
    let errors = report.findings.iter().filter(|finding| finding.severity == Severity::Error);
    errors.map(|f| format!("{} {}", f.code, f.symbol.as_deref().unwrap_or("-"))).collect()
}

fn consume(folder: &Folder, options: &Options, file: &str) -> Report {
    let consumer = Consumer {
        name: "solver".to_owned(),
        files: vec![folder.path(file)],
        symbols: vec!["blas_*gemm".to_owned()],
        provider: folder.path("blas"),
    };
    verify(&Options { consumers: vec![consumer], ..options.clone() }).unwrap()
}

#[test]
fn after_a_build_the_given_paths_are_no_help() {
    let (folder, options) = store();
    assert!(verify(&options).unwrap().findings.is_empty());
    folder.library("solver/lib/libsolver.so", "", "blas/lib/libblas.so");
    assert_eq!(errors(&verify(&options).unwrap()), ["missing-library -"]);
    assert!(verify(&Options { loader_only: false, ..options }).unwrap().findings.is_empty());
}

#[test]
fn a_gpu_build_that_left_no_device_code_has_failed() {
    let (_folder, options) = store();
    let targets = vec!["gfx90a".parse().unwrap()];
    assert_eq!(errors(&verify(&Options { targets, ..options }).unwrap()), ["missing-target -"]);
}

#[test]
fn a_contract_binds_its_own_prefix() {
    let (folder, options) = store();
    for (prefix, expected) in [("blas", &[][..]), ("solver", &["missing-export blas_sgemm"])] {
        let symbols = SymbolSource::Globs(vec!["blas_sgemm".to_owned()]);
        let require = vec![Contract { symbols, prefix: Some(folder.path(prefix)) }];
        assert_eq!(errors(&verify(&Options { require, ..options.clone() }).unwrap()), expected);
    }
}

#[test]
fn a_consumers_imports_are_listed_and_each_lost_one_is_one_finding() {
    let (folder, options) = store();
    let report = consume(&folder, &options, "solver");
    assert!(report.findings.is_empty());
    let [import] = &report.consumers[0].imports[..] else { panic!("{report:?}") };
    assert_eq!(
        (&*import.symbol, import.library.as_deref()),
        ("blas_sgemm", Some("blas/lib/libblas.so"))
    );

    folder.library("blas/lib/libblas.so", "", "");
    let report = consume(&folder, &options, "solver");
    assert_eq!(errors(&report), ["unresolved-symbol blas_sgemm"]);
    assert_eq!(report.consumers[0].imports[0].library, None);
}

#[test]
fn archives_and_test_programs_outside_the_paths() {
    let (folder, options) = store();
    folder.library("other/libother.so", BLAS, "");
    let own_copy = "__attribute__((visibility(\"hidden\"))) int blas_sgemm(void) { return 0; } int main(void) {}".to_owned();
    for (source, link, expected) in [
        (calls("blas_sgemm"), "blas/lib/libblas.so", &[][..]),
        (calls("blas_hgemm"), "blas/lib/libblas.so", &["stub-export blas_hgemm"]),
        (calls("blas_zgemm"), "-shared -fPIC", &["unresolved-symbol blas_zgemm"]),
        (calls("getpid"), "", &["no-imports -"]),
        (own_copy, "", &["outside-provider blas_sgemm"]),
    ] {
        folder.compile("build/test", &source, link);
        folder.compile("member.o", &source, "-c");
        folder.run("ar rc libuser.rlib member.o");
        for file in ["build/test", "libuser.rlib"] {
            assert_eq!(errors(&consume(&folder, &options, file)), expected, "{file}: {source}");
        }
    }
    folder.compile(
        "build/test",
        &calls("blas_sgemm"),
        "other/libother.so blas/lib/libblas.so -Wl,-rpath,$ORIGIN/../other",
    );
    assert_eq!(errors(&consume(&folder, &options, "build")), ["outside-provider blas_sgemm"]);
}
