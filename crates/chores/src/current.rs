//! Current compilers, which no Debian release has yet: hipcc 7 and clang 23, from Debian unstable.
//!
//! They need unstable's C library too. So they are installed in a root of their own, whose `/usr`
//! stands in for the machine's while a command runs.

use std::path::PathBuf;

use anyhow::{Result, bail};
use gfxforge_build::user_cache;
use xshell::{Shell, cmd};

use crate::checkout;
use crate::tools::{self, Tool};

pub(crate) const CLANG_VERSION: &str = "23";

const TOOLS: &[Tool] = &["mmdebstrap", "bwrap"];
const PACKAGES: &str = "ccache,clang-23,clang-tools-23,cmake,g++,git,hipcc,lld-23,llvm-23,make,\
                        ninja-build";
const REPLACED: [&str; 3] = ["usr", "etc/alternatives", "etc/ld.so.cache"];

/// The words that go before a command to run it with those compilers. Makes the root if it must and may.
pub(crate) fn runner(shell: &Shell, install: bool) -> Result<Vec<String>> {
    tools::provide(tools::lacking(TOOLS), install)?;
    let root = provide(shell, install)?;
    let mut words: Vec<String> = ["bwrap", "--dev-bind", "/", "/"].map(str::to_owned).into();
    for part in REPLACED {
        words.extend([
            "--ro-bind".into(),
            root.join(part).display().to_string(),
            format!("/{part}"),
        ]);
    }
    // Rust may be installed there.
    words.extend(["--bind", "/usr/local", "/usr/local", "--"].map(str::to_owned));
    Ok(words)
}

fn provide(shell: &Shell, install: bool) -> Result<PathBuf> {
    let root = user_cache().unwrap_or_else(checkout::target_dir).join("tools/debian-unstable");
    if root.exists() {
        return Ok(root);
    }
    if !install {
        bail!(
            "not installed: hipcc 7 and clang {CLANG_VERSION}\n\
             add --install-deps to take them from Debian unstable, into {} (2 GB)",
            root.display()
        );
    }
    let partial = root.with_extension("partial");
    shell.remove_path(&partial)?;
    shell.create_dir(&partial)?;
    // mmdebstrap does not read this machine's settings for downloads, such as its proxy.
    let settings = cmd!(shell, "apt-config dump --no-empty Acquire").read()?;
    let settings = settings.lines().filter(|line| !line.contains("::IndexTargets::"));
    let settings = settings.map(|line| format!("--aptopt={line}"));
    cmd!(
        shell,
        "mmdebstrap --variant=essential --include={PACKAGES} {settings...} unstable {partial}"
    )
    .quiet()
    .run()?;
    std::fs::rename(partial, &root)?;
    Ok(root)
}
