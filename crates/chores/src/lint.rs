//! `cargo xtask lint`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::amd_headers;
use crate::checkout::{self, tracked};
use crate::tools::{self, Tool};

const TOOLS: &[Tool] = &[
    "git",
    "g++",
    "make",
    "cmake",
    "/usr/include/hip/hip_runtime_api.h",
    "clang-format-22",
    "clang-tidy-22",
    "shellcheck",
    "pyflakes3",
    "/usr/bin/mypy",
];

const TRACE_TEST_PROGRAMS: &str = "crates/gfxforge/tests/build/trace/programs";

/// Checks the format of all code, and runs clippy, clang-tidy, shellcheck, pyflakes and mypy
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Installs the system packages that are missing, and says which
    #[arg(long)]
    install_deps: bool,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let mut needs = tools::lacking(TOOLS);
    // The CUDA backend's host code is checked against the real headers.
    let nvcc = tools::nvcc(&mut needs);
    tools::provide(needs, args.install_deps)?;

    let shell = checkout::shell()?;
    cmd!(shell, "cargo fmt --all --check").run()?;
    let native = tracked(&shell, &["*.c", "*.cpp", "*.h", "*.hpp"])?;
    eprintln!("$ clang-format-22 on {} files", native.len());
    cmd!(shell, "clang-format-22 --dry-run --Werror {native...}").quiet().run()?;
    let scripts = tracked(&shell, &["*.sh", ".ci/run"])?;
    cmd!(shell, "shellcheck {scripts...}").run()?;
    let (python, cache) = (tracked(&shell, &["*.py"])?, checkout::target_dir().join("mypy"));
    cmd!(shell, "pyflakes3").args(&python).run()?;
    // Spack's own modules are there only when Spack runs the extension.
    cmd!(shell, "/usr/bin/mypy --strict --ignore-missing-imports --cache-dir {cache} {python...}")
        .run()?;
    cmd!(shell, "cargo clippy --workspace --all-targets -- -D warnings").run()?;
    // Selecting the workspace and a test keeps the features, and so the builds, of what it shares.
    cmd!(shell, "cargo clippy --workspace --exclude xtask --exclude chores --no-default-features --features gfxforge/verify --bin gfxforge --test verify -- -D warnings").run()?;
    crate::fuzz::lint(&shell)?;
    tidy(&shell, &nvcc)
}

/// The flags come from the nearest `compile_flags.txt`, and headers are checked where they are included.
fn tidy(shell: &Shell, nvcc: &Path) -> Result<()> {
    let toolkit = nvcc.ancestors().nth(2).context("nvcc lies in no toolkit")?;
    let flag = |name: &str, folder: &Path| format!("--extra-arg={name}{}", folder.display());
    let cuda = ["include", "extras/CUPTI/include"].map(|folder| toolkit.join(folder));
    let has_cupti = cuda.iter().any(|folder| folder.join("cupti_activity.h").exists());
    let cuda = cuda.map(|folder| flag("-idirafter", &folder)).to_vec();
    // They need the HIP headers that lie beside them, and the tests have what a download lacks.
    let amd = amd_headers::find().map(|folder| {
        vec![flag("-isystem", &folder), flag("-idirafter", Path::new(TRACE_TEST_PROGRAMS))]
    });

    let mut by_flags = BTreeMap::<_, Vec<_>>::new();
    for source in tracked(shell, &["*.c", "*.cpp"])? {
        let text = shell.read_file(&source)?;
        let flags = if text.contains("#include <roctracer/")
            || text.contains("#include <rocprofiler-sdk/")
        {
            amd.as_ref()
        } else {
            (has_cupti || !text.contains("#include <cupti")).then_some(&cuda)
        };
        match flags {
            Some(flags) => by_flags.entry(flags).or_default().push(source),
            None => {
                eprintln!("clang-tidy skips {source}: its profiler's headers are not installed")
            }
        }
    }
    let jobs = std::thread::available_parallelism()?.to_string();
    for (flags, sources) in by_flags {
        let tidy = cmd!(shell, "xargs -0 -n1 -P{jobs} clang-tidy-22 --quiet {flags...}");
        tidy.stdin(sources.join("\0")).run()?;
    }
    Ok(())
}
