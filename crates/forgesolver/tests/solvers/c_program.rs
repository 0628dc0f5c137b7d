//! Builds and runs C programs against this package's shared library.

use std::path::{Path, PathBuf};
use std::process::Command;

/// Cargo builds the shared library beside the test executable.
fn library_folder() -> PathBuf {
    std::env::current_exe().unwrap().parent().unwrap().to_owned()
}

/// The install that this process has loaded.
pub(crate) fn forgeblas_prefix() -> PathBuf {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let line = maps.lines().find_map(|line| line.split_once("/lib/libforgeblas.so")).unwrap().0;
    line[line.find('/').unwrap()..].into()
}

fn library_name() -> String {
    env!("CARGO_PKG_NAME").replace('-', "_")
}

#[track_caller]
pub(crate) fn stdout(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {}\n{errors}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

/// Compiles `source`, which is relative to the package, as C99, and gives what it prints.
pub(crate) fn run(source: &str) -> String {
    let (package, blas) = (Path::new(env!("CARGO_MANIFEST_DIR")), forgeblas_prefix());
    let scratch = tempfile::tempdir().unwrap();
    let (program, folders) = (scratch.path().join("program"), [library_folder(), blas.join("lib")]);
    let mut compile = Command::new("cc");
    compile.args(["-std=c99", "-Wall", "-Wextra", "-Werror"]).arg(package.join(source));
    compile.arg("-I").arg(package.join("include")).arg("-I").arg(blas.join("include"));
    for folder in &folders {
        compile.arg("-L").arg(folder);
    }
    stdout(compile.args(["-l", &library_name(), "-lforgeblas", "-lm", "-o"]).arg(&program));
    stdout(Command::new(program).env("LD_LIBRARY_PATH", std::env::join_paths(folders).unwrap()))
}

fn dynamic_symbols(which: &str, containing: &str) -> Vec<String> {
    let library = library_folder().join(format!("lib{}.so", library_name()));
    let listing = stdout(Command::new("nm").args(["-D", "-j", which]).arg(library));
    let mut names: Vec<_> =
        listing.lines().filter(|name| name.contains(containing)).map(str::to_owned).collect();
    names.sort();
    names
}

/// The GEMM functions that the library imports, in order.
pub(crate) fn gemm_imports() -> Vec<String> {
    dynamic_symbols("--undefined-only", "gemm")
}

/// Asserts that the library exports the functions that its header declares, and nothing else.
pub(crate) fn assert_exports(header: &str) {
    let words = header.split([' ', '\n']).filter_map(|word| Some(word.split_once('(')?.0));
    let mut declared: Vec<_> = words.filter(|name| name.starts_with("forgesolver_")).collect();
    declared.sort();
    assert_eq!(dynamic_symbols("--defined-only", ""), declared);
}
