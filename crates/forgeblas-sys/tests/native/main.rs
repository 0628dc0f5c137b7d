//! Tests that compile C and C++: programs that use an install, and the other backends and
//! variants.

mod builds;
mod c_users;
mod dropin;
mod netlib;

use std::path::{Path, PathBuf};
use std::process::Command;

/// The install that this crate links.
const PREFIX: &str = env!("FORGEBLAS_ROOT");

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn program(name: &str) -> PathBuf {
    source("tests/native/programs").join(name)
}

fn scratch() -> tempfile::TempDir {
    tempfile::tempdir().unwrap()
}

/// Runs a command that must succeed without Cargo's library path, and returns what it printed.
#[track_caller]
fn run(command: &mut Command) -> String {
    let output = command.env_remove("LD_LIBRARY_PATH").output();
    let output = output.unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let (stdout, stderr) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{command:?} gave {}\n{stdout}{stderr}", output.status);
    stdout.into_owned()
}

/// A strict C compiler that writes `output`.
fn gcc(output: &Path) -> Command {
    let mut gcc = Command::new("gcc");
    gcc.args(["-std=c99", "-Wall", "-Wextra", "-Werror", "-o"]).arg(output);
    gcc
}

/// The flags that use the install in `prefix`.
fn flags_for(prefix: &Path) -> [String; 4] {
    let prefix = prefix.display();
    [
        format!("-I{prefix}/include"),
        format!("-L{prefix}/lib"),
        format!("-Wl,-rpath,{prefix}/lib"),
        "-lforgeblas".into(),
    ]
}
