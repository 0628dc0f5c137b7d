//! Compiles `native/` for the backend and the profiler of the `libforgeblas.so` that is linked.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

fn main() -> Result<(), String> {
    let from_cargo = |name| env::var(name).map_err(|error| format!("{name}: {error}"));
    let backend = from_cargo("DEP_FORGEBLAS_BACKEND")?;
    let profiler = from_cargo("DEP_FORGEBLAS_PROFILER")?;
    let headers = from_cargo("DEP_FORGEBLAS_SOURCE_INCLUDE")?;
    println!("cargo::rerun-if-changed=native");
    println!("cargo::rerun-if-changed={headers}");
    let toolchain = forge_runtime::track_toolchain();
    let folder = format!("{}/{backend}-{profiler}-{toolchain}", from_cargo("OUT_DIR")?);

    // CMake is started directly: the `cmake` crate would first probe the compiler, which for hipcc
    // takes longer than the kernels do.
    let mut configure = Command::new("cmake");
    configure.args(["-S", "native", "-B", &folder]).args([
        format!("-DCMAKE_INSTALL_PREFIX={folder}"),
        format!("-DFORGE_BACKEND={backend}"),
        format!("-DForgeRuntime_ROOT={}", forge_runtime::ROOT),
        format!("-DFORGEBLAS_SOURCE_INCLUDE={headers}"),
    ]);
    if profiler != "none" {
        // These kernels report to the tracer that was installed with forgeblas.
        let tracer = from_cargo("DEP_FORGEBLAS_LIB")? + "/libforgetrace.so";
        configure.arg(format!("-DFORGE_PROFILER={profiler}"));
        configure.arg(format!("-DFORGE_TRACE_LIBRARY={tracer}"));
        println!("cargo::rustc-link-lib=dylib=forgetrace");
    }
    if backend == "rocm" && env::var_os("CXX").is_none() {
        configure.env("CXX", "hipcc");
    }
    run(&mut configure)?;
    run(Command::new("cmake").args(["--build", &folder, "--target", "install"]))?;

    let flags = Path::new(&folder).join("lib/cargo-link.txt");
    let text =
        fs::read_to_string(&flags).map_err(|error| format!("{}: {error}", flags.display()))?;
    print!("{text}");
    Ok(())
}

/// Runs a command, whose output Cargo shows if the build fails.
fn run(command: &mut Command) -> Result<(), String> {
    match command.stdout(std::io::stderr()).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("cmake ended with {status}; its output is above")),
        Err(error) => Err(format!("cannot start cmake, which must be installed: {error}")),
    }
}
