//! The checkout that the chores work in.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

/// The top of the checkout.
pub(crate) fn top() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .expect("this crate lies inside the checkout")
}

/// Where Cargo builds.
pub(crate) fn target_dir() -> PathBuf {
    top().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// A shell at the top of the checkout.
pub(crate) fn shell() -> Result<Shell> {
    let shell = Shell::new()?;
    shell.change_dir(top());
    Ok(shell)
}

/// The files that git tracks and `patterns` match; all of them if there is none.
pub(crate) fn tracked(shell: &Shell, patterns: &[&str]) -> Result<Vec<String>> {
    let names = cmd!(shell, "git ls-files -z -- {patterns...}").quiet().read()?;
    Ok(names.split_terminator('\0').map(str::to_owned).collect())
}

/// Builds the optimised `gfxforge` that users install, and returns its path.
pub(crate) fn release_binary(shell: &Shell) -> Result<PathBuf> {
    cmd!(shell, "cargo build --release --package gfxforge").run()?;
    Ok(target_dir().join("release/gfxforge"))
}

/// Copies a file, and makes the folder that it goes into.
pub(crate) fn copy(shell: &Shell, from: impl AsRef<Path>, to: &Path) -> Result<()> {
    shell.create_dir(to.with_file_name(""))?;
    Ok(shell.copy_file(from, to)?)
}
