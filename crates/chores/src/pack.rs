//! `cargo xtask pack`: a folder of GPU tests and benchmarks for a machine with no Rust.

pub(crate) mod stack;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::checkout;
use stack::{Stack, VARIANTS, install};

/// A Cargo target that travels: its package, kind and name, and its folder in the pack.
type Program = [&'static str; 4];

const PROGRAMS: [Program; 5] = [
    ["forgeblas-sys", "test", "gemm", "tests"],
    ["forgeblas", "test", "api", "tests"],
    ["forgesolver", "test", "solvers", "tests"],
    ["forgesolver-mixed", "test", "refine", "tests"],
    ["forgesolver", "example", "lu_bench", "bench"],
];

/// It is built against a traced forgeblas, so that the solver's own kernels are traced too.
const TRACE_BENCH: Program = ["forgesolver", "example", "trace_bench", "."];

/// Packs the stack's tests and benchmarks into a folder that runs on a machine with no Rust
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder to make; it must be new or empty
    dir: PathBuf,
    /// The GPU to build for, such as sm_90 or gfx90a, or cpu
    #[arg(long, default_value = "sm_90")]
    target: String,
    /// A profiler to check beside `events`
    #[arg(long, value_name = "NAME", value_parser = ["cupti", "roctracer", "rocprofiler-sdk"])]
    profiler: Vec<String>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let dir = std::path::absolute(&args.dir)?;
    let is_free = !dir.exists() || dir.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    ensure!(is_free, "{} is not an empty folder; name a new one", dir.display());

    let shell = Shell::new()?;
    let mut traced = BTreeMap::new();
    for profiler in args.profiler.iter().map(String::as_str).chain(["events"]) {
        let spec = format!("forgeblas+tensile profiler={profiler}");
        traced.insert(profiler, install(&shell, "forgeblas", &spec, &args.target)?);
    }
    let stack = Stack::build(&shell, &args.target)?;
    let forgestream = install(&shell, "forgestream", "forgestream", &args.target)?;
    let benchmark = stack.build_benchmark(&shell)?;
    let mut programs = build_programs(&shell, &stack, &stack.prefixes[0], &PROGRAMS)?;
    programs.extend(build_programs(&shell, &stack, &traced["events"], &[TRACE_BENCH])?);

    for (variant, prefix) in VARIANTS.iter().zip(&stack.prefixes) {
        // Following the links brings the kernel library's files along.
        let (lib, folder) = (prefix.join("lib"), shell.create_dir(dir.join(variant.folder))?);
        cmd!(shell, "cp -RL {lib} {folder}").quiet().run()?;
        cmd!(shell, "chmod -R u+w {folder}").quiet().run()?;
    }
    for (profiler, prefix) in traced {
        let lib = shell.create_dir(dir.join("traced").join(profiler).join("lib"))?;
        for library in ["libforgeblas.so.0", "libforgetrace.so.0"] {
            shell.copy_file(prefix.join("lib").join(library), &lib)?;
        }
        symlink("../../../tensile/lib/rocblas", lib.join("rocblas"))?;
    }
    shell.copy_file(forgestream.join("bin/forgestream"), &dir)?;
    shell.copy_file(benchmark, shell.create_dir(dir.join("bench"))?)?;
    for ([.., name, folder], executable) in programs {
        shell.copy_file(executable, shell.create_dir(dir.join(folder))?.join(name))?;
    }
    let lu_size = if args.target.eq_ignore_ascii_case("cpu") { "256" } else { "8192" };
    let script = dir.join("run");
    shell.write_file(&script, include_str!("pack/run.sh").replace("@LU_SIZE@", lu_size))?;
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755))?;
    println!(
        "packed for {}: copy the folder to the machine, and start {}",
        args.target,
        args.dir.join("run").display()
    );
    Ok(())
}

/// Builds `programs` against the forgeblas in `prefix`, and returns each with its executable.
fn build_programs(
    shell: &Shell,
    stack: &Stack,
    prefix: &Path,
    programs: &[Program],
) -> Result<Vec<(Program, PathBuf)>> {
    let selection = programs.iter().flat_map(|[package, kind, name, _]| {
        [format!("--package={package}"), format!("--{kind}={name}")]
    });
    let (manifest, target_dir) = (checkout::top().join("Cargo.toml"), stack.work.join("cargo"));
    // The backend is the prefix's, so no feature is needed.
    let messages = cmd!(shell, "cargo build --release --manifest-path {manifest} --target-dir {target_dir} --message-format json-render-diagnostics {selection...}")
        .envs(stack.toolchain.iter().cloned())
        .env("FORGEBLAS_PREFIX", prefix)
        .env("CARGO_PROFILE_RELEASE_STRIP", "true")
        .read()?;
    let messages: Vec<Value> =
        messages.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    let with_executable = |program @ [_, kind, name, _]: &Program| {
        let mut built = messages.iter().filter(|message| message["target"]["name"] == *name);
        let executable = built.find_map(|message| message["executable"].as_str());
        let executable = executable.with_context(|| format!("Cargo built no {kind} `{name}`"))?;
        Ok((*program, executable.into()))
    };
    programs.iter().map(with_executable).collect()
}
