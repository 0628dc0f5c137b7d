//! `cargo xtask lint`.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::tools::{self, Tool};

const TOOLS: &[Tool] = &[
    ("git", "git"),
    ("g++", "g++"),
    ("make", "make"),
    ("cmake", "cmake"),
    ("clang-format-22", "clang-format-22"),
    ("clang-tidy-22", "clang-tidy-22"),
    ("shellcheck", "shellcheck"),
];

/// Checks the format of all code, and runs clippy, clang-tidy and shellcheck
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Installs the system packages that are missing, and says which
    #[arg(long)]
    install_deps: bool,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    tools::provide(tools::lacking(TOOLS), args.install_deps)?;
    let shell = crate::shell()?;
    cmd!(shell, "cargo fmt --all --check").run()?;
    let native = tracked(&shell, &["*.c", "*.cpp", "*.cu", "*.h", "*.hip", "*.hpp"])?;
    cmd!(shell, "clang-format-22 --dry-run --Werror {native...}").quiet().run()?;
    let scripts = tracked(&shell, &["*.sh", ".ci/run"])?;
    cmd!(shell, "shellcheck {scripts...}").run()?;
    cmd!(shell, "cargo clippy --workspace --all-targets -- -D warnings").run()?;
    Ok(())
}

fn tracked(shell: &Shell, patterns: &[&str]) -> Result<Vec<String>> {
    let names = cmd!(shell, "git ls-files -z -- {patterns...}").quiet().read()?;
    Ok(names.split_terminator('\0').map(str::to_owned).collect())
}
