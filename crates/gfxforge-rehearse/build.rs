//! Compiles the stand-in runtime, which the program carries, so that a user needs no compiler.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

const SOURCES: [&str; 10] = [
    "ask", "code", "device", "errors", "extras", "graphs", "launch", "memory", "streams", "volumes",
];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=native");
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let compiler = cc::Build::new().std("gnu11").warnings(false).debug(false).get_compiler();
    let compile = |output: &str| {
        let mut command = compiler.to_command();
        command.args(["-fPIC", "-fvisibility=hidden", "-o"]).arg(out.join(output));
        command
    };
    // Its `dlopen` must end in a jump, which takes the optimizer.
    run(compile("process.o").args(["-O2", "-fno-lto", "-c", "native/process.c"]))?;
    run(compile("stand-in.so")
        .args(["-shared", "-s", "-Wl,-Bsymbolic-functions", "-pthread"])
        .args(SOURCES.map(|name| format!("native/{name}.c")))
        .arg(out.join("process.o"))
        .arg("-ldl"))?;

    // An empty library with the runtime's SONAME and symbol versions keeps the real one out.
    let versions = (4..8).flat_map(|major| (0..20).map(move |minor| (major, minor)));
    let script: String =
        versions.map(|(major, minor)| format!("hip_{major}.{minor} {{}};\n")).collect();
    fs::write(out.join("versions.map"), script)?;
    run(compile("name.so")
        .args(["-shared", "-s", "-nostdlib", "-xc", "/dev/null", "-Wl,-soname,libamdhip64.so.N"])
        .args(["-Xlinker", "--version-script", "-Xlinker"])
        .arg(out.join("versions.map")))
}

fn run(command: &mut Command) -> io::Result<()> {
    let has_passed = command.status()?.success();
    has_passed.then_some(()).ok_or_else(|| io::Error::other(format!("{command:?} failed")))
}
