//! AMD builds of the stack, with mocks in the place of the HIP runtime and of the profilers.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use super::{Workload, folder, install, source};
use crate::project::succeed;

static HIP: LazyLock<PathBuf> = LazyLock::new(|| {
    let library = folder("hip").join("libmock-hip.so");
    succeed(compile("mock_hip.cpp").arg("-o").arg(&library));
    library
});

fn compile(name: &str) -> Command {
    let mut compiler = Command::new("g++");
    compiler.args(["-std=c++17", "-shared", "-fPIC", "-D__HIP_PLATFORM_AMD__"]).arg(source(name));
    compiler
}

pub(super) fn with_events() -> Workload {
    let forgeblas = install("forgeblas", "profiler=events", "gfx90a", &[]);
    Workload::link("events", forgeblas, &folder("events"), std::slice::from_ref(&HIP))
}

/// Also builds and verifies forgestream with that profiler.
pub(super) fn with_profiler(profiler: &'static str, library: &str) -> Workload {
    let (root, name) = (folder(profiler), profiler.replace('-', "_"));
    let library = mock_install(&root, &format!("mock_{name}.cpp"), library);
    let variable = format!("{}_ROOT", name.to_uppercase());
    let [forgeblas, _] = ["forgeblas", "forgestream"].map(|package| {
        install(package, &format!("profiler={profiler}"), "gfx90a", &[(&variable, root.as_ref())])
    });
    let rpath = format!("-Wl,-rpath,{}", root.join("lib").display());
    Workload::link(profiler, forgeblas, &root, &[HIP.clone(), library, rpath.into()])
}

/// Lays out AMD's headers and a mock of `library` in `root`, and returns the mock.
fn mock_install(root: &Path, mock: &str, library: &str) -> PathBuf {
    let headers = env::var_os("AMD_PROFILER_HEADERS").expect(
        "AMD_PROFILER_HEADERS must name a folder that holds roctracer/ and rocprofiler-sdk/; \
         `cargo xtask test --full --install-deps` downloads one",
    );
    let include = root.join("include");
    succeed(Command::new("cp").arg("-RL").arg(headers).arg(&include));
    let umbrella = "rocprofiler-sdk/rocprofiler.h";
    if !include.join(umbrella).exists() {
        fs::copy(source(umbrella), include.join(umbrella)).unwrap();
    }
    fs::create_dir(root.join("lib")).unwrap();
    let path = root.join("lib").join(library);
    let soname = format!("-Wl,-soname,{library}");
    succeed(compile(mock).arg("-isystem").arg(include).args([&soname, "-o"]).arg(&path));
    path
}
