//! Tests that compile C++ against the kernel language, the runtime layer and the CMake package.

mod fibers;
mod gpus;
mod hip_releases;
mod package;

use std::path::{Path, PathBuf};
use std::process::Command;

fn native(path: &str) -> PathBuf {
    Path::new(forge_runtime::ROOT).join(path)
}

fn program(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/runtime/programs").join(name)
}

fn scratch() -> tempfile::TempDir {
    tempfile::tempdir().unwrap()
}

/// Runs a command that must succeed, and returns what it printed.
#[track_caller]
fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let (stdout, stderr) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{command:?} gave {}\n{stdout}{stderr}", output.status);
    stdout.into_owned()
}
