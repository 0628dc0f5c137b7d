//! `cargo xtask fuzz`.

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::checkout;
use crate::tools::{self, Tool};

const TARGETS: [&str; 9] = [
    "spec",
    "bundle",
    "code_object",
    "kpack",
    "tensile",
    "dev_files",
    "aotriton",
    "image",
    "launcher",
];

/// libFuzzer is C++, and some seeds come from real compilers.
const TOOLS: &[Tool] = &["g++", "hipcc", "clang++-22", "ld.lld-22", "clang-offload-bundler-22"];

/// Fuzzes the parsers, one target after another, and stops at a crash or a hang
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The targets to run [default: all]
    #[arg(value_parser = TARGETS, value_name = "TARGET")]
    targets: Vec<String>,
    /// How long each runs
    #[arg(long, default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
    /// Installs cargo-fuzz and the system packages that are missing, and says which
    #[arg(long)]
    install_deps: bool,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    tools::provide(tools::lacking(TOOLS), args.install_deps)?;
    let shell = checkout::shell()?;
    if cmd!(shell, "cargo fuzz --version").quiet().ignore_stderr().read().is_err() {
        let install = cmd!(shell, "cargo install --locked cargo-fuzz");
        ensure!(
            args.install_deps,
            "not installed: cargo-fuzz\nadd --install-deps, or run: {install}"
        );
        install.run()?;
    }
    share_lock_file(&shell)?;
    let time = format!("-max_total_time={}", args.seconds);
    let is_chosen = |name: &&str| args.targets.is_empty() || args.targets.iter().any(|t| t == name);
    for target in TARGETS.into_iter().filter(is_chosen) {
        // The sanitizers need a nightly compiler. Overflow checks and debug assertions are on.
        cmd!(shell, "cargo fuzz run --sanitizer none {target} -- {time} -rss_limit_mb=2048 -timeout=10 -print_final_stats=1")
            .run()
            .with_context(|| format!("`{target}` failed; any input is in fuzz/artifacts/{target}"))?;
    }
    Ok(())
}

/// Holds `fuzz/`, which is outside the workspace, to the same format and lints.
pub(crate) fn lint(shell: &Shell) -> Result<()> {
    share_lock_file(shell)?;
    cmd!(shell, "cargo fmt --manifest-path fuzz/Cargo.toml --check").run()?;
    cmd!(
        shell,
        "cargo clippy --manifest-path fuzz/Cargo.toml --no-default-features -- -D warnings"
    )
    .env("CARGO_TARGET_DIR", checkout::target_dir())
    .run()?;
    Ok(())
}

/// The targets then link the versions that ship, and no second lock file goes stale.
fn share_lock_file(shell: &Shell) -> Result<()> {
    Ok(shell.copy_file("Cargo.lock", "fuzz/Cargo.lock")?)
}
