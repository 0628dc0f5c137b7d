//! `cargo xtask test`.

use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::tools::{self, Tool};
use crate::{amd_headers, checkout, current, debian_rocblas, module_tools};

const QUICK: &[Tool] = &[
    "g++",
    "make",
    "cmake",
    "ninja",
    "meson",
    "automake",
    "libtoolize",
    "gfortran",
    "/usr/share/doc/python3-setuptools",
    "/usr/share/doc/python3-wheel",
    "tclsh",
    "lua5.3",
    "/usr/share/doc/lua-filesystem",
    "/usr/share/doc/lua-json",
    "/usr/share/doc/lua-posix",
    "/usr/share/doc/lua-term",
    "hipcc",
    "/usr/include/hip/hip_runtime_api.h",
    "clang++-22",
    "ld.lld-22",
    "clang-offload-bundler-22",
    "llvm-readobj-22",
    "git",
    "curl",
    "patch",
    "patchelf",
    "pkg-config",
    "bzip2",
    "python3",
    "/usr/share/doc/libblas-test",
];

const FULL: &[Tool] = &[
    "clang++-19",
    "ld.lld-19",
    "clang-offload-bundler-19",
    "chromium",
    "/usr/sbin/slurmctld",
    "/usr/sbin/slurmd",
    "sbatch",
    "munge",
    "hostname",
    "rpmbuild",
    "shellcheck",
    "ssh-keygen",
    "strace",
    "pip3",
    "unzip",
    "unshare",
    "/usr/share/doc/python3-venv",
];

/// The crates whose tests run on whichever `libforgeblas.so` FORGEBLAS_PREFIX names.
const STACK: [&str; 4] = ["forgeblas-sys", "forgeblas", "forgesolver", "forgesolver-mixed"];

/// AMD's libraries whose own headers a test compares with ours, and the Debian packages that have them.
const HEADERS: [(&str, &[&str]); 2] = [
    ("rocblas", &["librocblas-dev"]),
    ("hipblas", &["libhipblas-common-dev", "libhipblas-dev", "libamdhip64-dev"]),
];

/// Runs the tests: the quick tier, or with --full all of them
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Adds what is heavy: the whole matrix, Slurm, a browser, nvcc and every compiler
    #[arg(long)]
    full: bool,
    /// Runs only the full tier's part under hipcc 7 and clang 23
    #[arg(long, conflicts_with = "full")]
    current: bool,
    /// Installs the system packages that are missing, and says which
    #[arg(long)]
    install_deps: bool,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let shell = checkout::shell()?;
    let mut needs = tools::lacking(&[QUICK, if args.full { FULL } else { &[] }].concat());
    if args.full {
        shell.set_var("CUDACXX", tools::nvcc(&mut needs));
    }
    tools::provide(needs, args.install_deps)?;
    module_tools::provide(&shell, args.install_deps)?;
    if args.full {
        tools::provide_validators(&shell, args.install_deps)?;
        tools::provide_cache_servers(&shell, args.install_deps)?;
        shell.set_var(amd_headers::VARIABLE, amd_headers::provide(&shell, args.install_deps)?);
        shell
            .set_var(debian_rocblas::VARIABLE, debian_rocblas::provide(&shell, args.install_deps)?);
    }

    let wants_current = args.full || args.current;
    let runner = wants_current.then(|| current::runner(&shell, args.install_deps)).transpose()?;

    // Cargo is about to replace this program's file, after which it cannot be found by its path.
    let scratch = shell.create_temp_dir()?;
    let xtask = scratch.path().join("xtask");
    shell.copy_file(std::env::current_exe()?, &xtask)?;

    if let Some(runner) = runner.as_ref().filter(|_| args.current) {
        return under_current_compilers(&shell, runner, &xtask);
    }

    let tier = args.full.then_some("--include-ignored");
    let mut lacking = Vec::new();
    for (library, packages) in HEADERS {
        if args.full && !find_headers(&shell, library, packages)? {
            lacking.push(library);
        }
    }
    let left_out = lacking.iter().map(|library| format!("--skip={library}_headers_agree"));
    cmd!(shell, "cargo test --workspace --no-fail-fast -- {tier...} {left_out...}").run()?;

    // That ran the stack's tests on the fallback. These are the same tests on the kernel library.
    let store = checkout::target_dir().join("tmp/stack-store");
    let packages = STACK.map(|name| format!("--package={name}"));
    cmd!(shell, "{xtask} run forgeblas+tensile --target cpu --store {store} -- cargo test --tests {packages...}").run()?;
    if let Some(runner) = &runner {
        under_current_compilers(&shell, runner, &xtask)?;
    }
    for library in lacking {
        eprintln!("not run: the check against {library}'s own headers; set {}", variable(library));
    }
    Ok(())
}

/// The launcher's tests, and the build that the README opens with, under hipcc 7 and clang 23.
fn under_current_compilers(shell: &Shell, runner: &[String], xtask: &Path) -> Result<()> {
    // Only the tests run there. What was compiled there would not start on this machine.
    let setting = format!("target.'cfg(unix)'.runner={}", serde_json::to_string(runner)?);
    cmd!(shell, "cargo test --workspace --test launcher --config {setting} -- --include-ignored --skip=clang_19 --skip=clang_new_driver")
        .env("TEST_CLANG_VERSION", current::CLANG_VERSION)
        .run()?;

    let store = shell.create_temp_dir()?;
    let (store, (program, options)) = (store.path(), (&runner[0], &runner[1..]));
    // A hipcc goes by the version of its HIP, and Debian pairs hipcc 7 with HIP 6.4.
    for toolchain in ["%hipcc@6.4:".to_owned(), format!("%clang@{}", current::CLANG_VERSION)] {
        cmd!(shell, "{program} {options...} {xtask} build {toolchain} --no-tensile --target gfx90a --store {store}").run()?;
    }
    Ok(())
}

fn variable(library: &str) -> String {
    format!("{}_INCLUDE_DIR", library.to_uppercase())
}

/// Names the folder that holds `LIBRARY/LIBRARY.h` to the tests, if this machine has one.
fn find_headers(shell: &Shell, library: &str, packages: &[&str]) -> Result<bool> {
    const UNPACKER: &str = "../shared/debian-rocm";
    let has_them = |folder: &&str| shell.path_exists(format!("{folder}/{library}/{library}.h"));
    let installed = ["/usr/include", "/opt/rocm/include"].into_iter().find(has_them);
    let mut folder = shell.var(variable(library)).ok().or(installed.map(str::to_owned));
    if folder.is_none() && shell.path_exists(UNPACKER) {
        folder = Some(cmd!(shell, "{UNPACKER} sid {packages...}").read()? + "/rocm/usr/include");
    }
    Ok(folder.map(|folder| shell.set_var(variable(library), folder)).is_some())
}
