//! `cargo xtask pack`: a folder of GPU tests and benchmarks for a machine with no Rust.

pub(crate) mod stack;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

use stack::{Stack, VARIANTS};

/// The Cargo targets that travel: package, kind and name.
const PROGRAMS: [(&str, &str, &str); 5] = [
    ("forgeblas-sys", "test", "gemm"),
    ("forgeblas", "test", "api"),
    ("forgesolver", "test", "solvers"),
    ("forgesolver-mixed", "test", "refine"),
    ("forgesolver", "example", "lu_bench"),
];

/// Packs the stack's tests and benchmarks into a folder that runs on a machine with no Rust
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder to make; it must be new or empty
    dir: PathBuf,
    /// The GPU to build for, such as sm_90 or gfx90a, or cpu
    #[arg(long, default_value = "sm_90")]
    target: String,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let dir = std::path::absolute(&args.dir)?;
    let is_free = !dir.exists() || dir.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    ensure!(is_free, "{} is not an empty folder; name a new one", dir.display());

    let shell = Shell::new()?;
    let stack = Stack::build(&shell, &args.target)?;
    let benchmark = stack.build_benchmark(&shell)?;
    let programs = build_programs(&shell, &stack)?;

    for (variant, prefix) in VARIANTS.iter().zip(&stack.prefixes) {
        // Following the links brings the kernel library's files along.
        let (lib, folder) = (prefix.join("lib"), shell.create_dir(dir.join(variant.folder))?);
        cmd!(shell, "cp -RL {lib} {folder}").quiet().run()?;
        cmd!(shell, "chmod -R u+w {folder}").quiet().run()?;
    }
    shell.copy_file(benchmark, shell.create_dir(dir.join("bench"))?)?;
    for (place, executable) in programs {
        let to = dir.join(place);
        shell.create_dir(to.parent().context("a program lies in a folder")?)?;
        shell.copy_file(executable, to)?;
    }
    let script = dir.join("run");
    shell.write_file(&script, include_str!("pack/run.sh"))?;
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755))?;
    println!(
        "packed for {}: copy the folder to the machine, and start {}",
        args.target,
        args.dir.join("run").display()
    );
    Ok(())
}

/// Builds `PROGRAMS`, and returns each one's place in the pack with its executable.
fn build_programs(shell: &Shell, stack: &Stack) -> Result<Vec<(PathBuf, PathBuf)>> {
    let selection = PROGRAMS.iter().flat_map(|(package, kind, name)| {
        [format!("--package={package}"), format!("--{kind}={name}")]
    });
    let (manifest, target_dir) = (crate::checkout().join("Cargo.toml"), stack.work.join("cargo"));
    // The backend is the prefix's, so no feature is needed.
    let messages = cmd!(shell, "cargo build --release --manifest-path {manifest} --target-dir {target_dir} --message-format json-render-diagnostics {selection...}")
        .envs(stack.toolchain.iter().cloned())
        .env("FORGEBLAS_PREFIX", &stack.prefixes[0])
        .env("CARGO_PROFILE_RELEASE_STRIP", "true")
        .read()?;
    let messages: Vec<Value> =
        messages.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    let place_and_executable = |(_, kind, name): &(&str, &str, &str)| {
        let mut built = messages.iter().filter(|message| message["target"]["name"] == *name);
        let executable = built.find_map(|message| message["executable"].as_str());
        let executable = executable.with_context(|| format!("Cargo built no {kind} `{name}`"))?;
        let folder = if *kind == "test" { "tests" } else { "bench" };
        Ok((Path::new(folder).join(name), executable.into()))
    };
    PROGRAMS.iter().map(place_and_executable).collect()
}
