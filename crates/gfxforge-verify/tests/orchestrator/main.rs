//! What only a build promises: packages in their final place, each with its own terms.

mod consumers;
mod contents;
mod externals;
mod targets;

use gfxforge_fixtures::Folder;
use gfxforge_verify::policy::Policy;
use gfxforge_verify::{
    Contains, Options, Origin, Promise, Report, Severity, SymbolSource, examine,
};

const BLAS: &str = "int blas_sgemm(void) { return 0; } int blas_hgemm(void) { return 14; }";
const LINK_BLAS: &str = "blas/lib/libblas.so -Wl,-rpath,$ORIGIN/../../blas/lib";

fn calls(function: &str) -> String {
    format!("int {function}(void); int main(void) {{ return {function}(); }}")
}

/// A package that was built into the folder of its name, for these targets.
fn built(folder: &Folder, name: &str, targets: &str) -> Promise {
    let targets: Vec<_> = targets.split_whitespace().map(|each| each.parse().unwrap()).collect();
    Promise {
        name: name.to_owned(),
        files: vec![folder.path(name)],
        origin: Origin::Built,
        contains: Some(if targets.is_empty() { Contains::HostCode } else { Contains::DeviceCode }),
        targets,
        ..Promise::default()
    }
}

/// A BLAS, and a solver that links it.
fn stack() -> (Folder, [Promise; 2]) {
    let folder = Folder::default();
    folder.library("blas/lib/libblas.so", BLAS, "");
    folder.library("solver/lib/libsolver.so", &calls("blas_sgemm"), LINK_BLAS);
    let solver = Promise { dependencies: vec![0], ..built(&folder, "solver", "") };
    let promises = [built(&folder, "blas", ""), solver];
    (folder, promises)
}

fn globs(text: &str) -> Vec<SymbolSource> {
    vec![SymbolSource::Globs(text.split(' ').map(str::to_owned).collect())]
}

fn verify(promises: &[Promise]) -> Report {
    Policy::default().judge(examine(promises, &Options::default()).unwrap())
}

/// Each error as its code, then its symbol, or else the last part of its file and its target.
fn errors(promises: &[Promise]) -> Vec<String> {
    let report = verify(promises);
    let errors = report.findings.iter().filter(|finding| finding.severity == Severity::Error);
    let line = |finding: &gfxforge_verify::Finding| {
        let file = finding.file.as_deref().and_then(|path| path.rsplit('/').next());
        let target = finding.target.as_ref().map(|target| format!(" {target}")).unwrap_or_default();
        format!("{} {}{target}", finding.code, finding.symbol.as_deref().or(file).unwrap_or("-"))
    };
    let lines: Vec<_> = errors.map(line).collect();
    assert_eq!(lines.is_empty(), report.verdict.name() == "complete", "{:#?}", report.findings);
    lines
}

const NONE: [&str; 0] = [];

#[test]
fn after_a_build_the_given_paths_are_no_help() {
    let (folder, promises) = stack();
    assert_eq!(errors(&promises), NONE);
    folder.library("solver/lib/libsolver.so", "", "blas/lib/libblas.so");
    assert_eq!(errors(&promises), ["missing-library libsolver.so"]);
    assert_eq!(errors(&[Promise::of(vec![folder.path("blas"), folder.path("solver")])]), NONE);
}

#[test]
fn a_contract_binds_its_own_package() {
    for (package, expected) in [(0, &[][..]), (1, &["missing-export blas_sgemm"])] {
        let (_folder, mut promises) = stack();
        promises[package].exports = globs("blas_sgemm");
        assert_eq!(errors(&promises), expected);
    }
}

#[test]
fn a_static_library_meets_a_contract_only_where_there_is_no_shared_one() {
    let folder = Folder::default();
    folder.compile("gemm.o", BLAS, "-c");
    folder.path("blas/lib/libblas.a");
    folder.run("ar rc blas/lib/libblas.a gemm.o");
    let blas = |symbols| [Promise { exports: globs(symbols), ..built(&folder, "blas", "") }];
    assert_eq!(errors(&blas("blas_sgemm")), NONE);
    assert_eq!(errors(&blas("blas_zgemm")), ["missing-export blas_zgemm"]);
    folder.library("blas/lib/libblas.so", "", "");
    assert_eq!(errors(&blas("blas_sgemm")), ["missing-export blas_sgemm"]);
}
