//! Builds that the tests share. They stay under `target/tmp`, so a second run only brings them up
//! to date.

use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use tempfile::TempDir;

pub(crate) const GENERATOR: &str = env!("CARGO_BIN_EXE_forgeblas-generator");

pub(crate) fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A file as the first release wrote it. Every later one must read it.
pub(crate) fn sample(name: &str) -> PathBuf {
    source("tests/samples/format-1").join(name)
}

/// A scratch folder whose name has a space and a letter outside ASCII.
pub(crate) fn scratch() -> TempDir {
    tempfile::Builder::new().prefix("kernel library é").tempdir().unwrap()
}

#[derive(Debug)]
pub(crate) struct Output {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

pub(crate) fn output(command: &mut Command) -> Output {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Output {
        code: output.status.code(),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}

pub(crate) fn succeed(command: &mut Command) -> String {
    let output = output(command);
    assert_eq!(output.code, Some(0), "{command:?}\n{}{}", output.stdout, output.stderr);
    output.stdout
}

pub(crate) fn generator(words: &str) -> Command {
    let mut command = program(GENERATOR);
    command.args(words.split_whitespace());
    command
}

/// Cargo puts other crates' builds on the loader's path, and one of them is forgeblas ~tensile.
fn program(path: impl AsRef<Path>) -> Command {
    let mut command = Command::new(path.as_ref());
    command.env_remove("LD_LIBRARY_PATH");
    command
}

/// Builds and installs a CMake project, and returns its prefix.
fn install(project: &Path, folder: &Path, defines: &[String]) -> PathBuf {
    let (tree, prefix) = (folder.join("build"), folder.join("prefix"));
    if prefix.exists() {
        fs::remove_dir_all(&prefix).unwrap();
    }
    let mut configure = Command::new("cmake");
    configure.env("ForgeRuntime_ROOT", forge_runtime::ROOT);
    configure.args(["-GNinja", "-S"]).arg(project).arg("-B").arg(&tree);
    configure
        .arg("--install-prefix")
        .arg(&prefix)
        .args(defines.iter().map(|define| format!("-D{define}")));
    succeed(&mut configure);
    succeed(Command::new("ninja").arg("-C").arg(&tree).args(["-j2", "install"]));
    prefix
}

fn kept(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("kernel-library").join(name)
}

/// Builds a kernel library from `project` in `folder`, and returns the folder of its files.
pub(crate) fn build_library(project: &Path, folder: &Path, defines: &[&str]) -> PathBuf {
    let mut all = vec![format!("FORGEBLAS_GENERATOR={GENERATOR}")];
    all.extend(defines.iter().map(|define| (*define).to_owned()));
    install(project, folder, &all).join("lib/rocblas/library")
}

/// Each `name` belongs to one test.
pub(crate) fn library(name: &str, defines: &[&str]) -> PathBuf {
    build_library(&source("native"), &kept(name), defines)
}

/// Writes a logic file into `folder`, and returns the CMake definition that leads to it.
pub(crate) fn logic(folder: &Path, target: &str, rows: &[&str]) -> String {
    let text = format!("format = 1\ntarget = {target}\n{}\n", rows.join("\n"));
    fs::write(folder.join(format!("{target}.logic")), text).unwrap();
    format!("FORGEBLAS_LOGIC={}", folder.display())
}

pub(crate) static CPU_LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| library("cpu", &[]));

/// forgeblas +tensile for the cpu backend, with the kernel library linked in as the recipe does.
pub(crate) static FORGEBLAS: LazyLock<PathBuf> = LazyLock::new(|| {
    let defines = ["FORGEBLAS_TENSILE=ON".to_owned(), "CMAKE_CXX_FLAGS_RELEASE=-O1".to_owned()];
    let prefix = install(&source("../forgeblas-sys/native"), &kept("forgeblas"), &defines);
    fs::create_dir(prefix.join("lib/rocblas")).unwrap();
    std::os::unix::fs::symlink(&*CPU_LIBRARY, prefix.join("lib/rocblas/library")).unwrap();
    prefix
});

/// forgeblas ~tensile for the cpu backend, unoptimized and with these flags. Returns its `lib`.
pub(crate) fn fallback_with(name: &str, flags: &str) -> PathBuf {
    let defines = ["CMAKE_BUILD_TYPE=None".to_owned(), format!("CMAKE_CXX_FLAGS={flags}")];
    install(&source("../forgeblas-sys/native"), &kept(name), &defines).join("lib")
}

pub(crate) static PROBE: LazyLock<PathBuf> = LazyLock::new(|| {
    let defines = [
        format!("CMAKE_PREFIX_PATH={}", FORGEBLAS.display()),
        "CMAKE_CXX_FLAGS_RELEASE=-O1".to_owned(),
    ];
    install(&source("probe"), &kept("probe"), &defines);
    // This copy knows where the library is.
    kept("probe").join("build/forgeblas-probe")
});

/// Runs `forgeblas-generator check` on a library.
pub(crate) fn check(library: &Path, words: &str) -> Output {
    output(
        generator("check --probe")
            .arg(&*PROBE)
            .arg("--library")
            .arg(library)
            .args(words.split_whitespace()),
    )
}

/// Hands the probe these lines, and returns its answers and what it printed besides.
pub(crate) fn ask(environment: &[(&str, &Path)], questions: &[&str]) -> (Vec<String>, String) {
    let mut input = tempfile::tempfile().unwrap();
    writeln!(input, "{}", questions.join("\n")).unwrap();
    input.rewind().unwrap();
    let mut probe = program(&*PROBE);
    probe.env_remove("ROCBLAS_TENSILE_LIBPATH").envs(environment.iter().copied());
    let output = output(probe.stdin(input));
    assert_eq!(output.code, Some(0), "{output:?}");
    (output.stdout.lines().skip(1).map(str::to_owned).collect(), output.stderr)
}

pub(crate) fn copy_folder(from: &Path, to: &Path) {
    succeed(Command::new("cp").arg("-RT").arg(from).arg(to));
}

/// A private copy of the cpu backend's kernel library.
pub(crate) fn copy_of_library() -> TempDir {
    let copy = scratch();
    copy_folder(&CPU_LIBRARY, copy.path());
    copy
}

pub(crate) fn write_script(path: &Path, body: &str) {
    // Another thread's child could inherit a file that this process has open for writing, and the
    // script would then be too busy to run. So a child of its own writes it.
    let script = format!("#!/bin/sh\n{body}\n");
    let write = r#"rm -f "$1" && printf %s "$2" >"$1" && chmod +x "$1""#;
    succeed(Command::new("sh").args(["-c", write, "sh"]).arg(path).arg(script));
}

/// The sorted names in a folder that end in `suffix`.
pub(crate) fn names(folder: &Path, suffix: &str) -> Vec<String> {
    let entries = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = entries.filter(|name| name.ends_with(suffix)).collect();
    names.sort();
    names
}

/// Replaces the one occurrence of `old` in a file.
pub(crate) fn edit(path: &Path, old: &str, new: &str) {
    let text = fs::read_to_string(path).unwrap();
    assert_eq!(text.matches(old).count(), 1, "{old} in {}", path.display());
    fs::write(path, text.replace(old, new)).unwrap();
}
