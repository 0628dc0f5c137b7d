//! Both variants of forgeblas for one target, and the benchmark that runs on them.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::checkout;

pub(crate) struct Variant {
    pub(crate) spec: &'static str,
    /// Its folder in a pack.
    pub(super) folder: &'static str,
}

pub(crate) const VARIANTS: [Variant; 2] = [
    Variant { spec: "forgeblas~tensile", folder: "fallback" },
    Variant { spec: "forgeblas+tensile", folder: "tensile" },
];

pub(crate) struct Stack {
    /// The install of each of `VARIANTS`.
    pub(crate) prefixes: Vec<PathBuf>,
    backend: &'static str,
    /// The environment in which CMake picks the compiler and the target.
    pub(super) toolchain: Vec<(&'static str, String)>,
    /// Where builds for this target that are no package's go.
    pub(super) work: PathBuf,
}

impl Stack {
    /// Builds and verifies the variants, unless the store has them.
    pub(crate) fn build(shell: &Shell, target: &str) -> Result<Self> {
        let target = target.to_lowercase();
        let compiler = compiler_for(shell, &target)?;
        let (backend, toolchain) = match target.strip_prefix("sm_") {
            Some(arch) => ("cuda", vec![("CUDACXX", compiler), ("CUDAARCHS", arch.to_owned())]),
            None if target == "cpu" => ("cpu", vec![("CXX", compiler)]),
            None => ("rocm", vec![("CXX", compiler), ("GPU_TARGETS", target.clone())]),
        };
        let prefixes = VARIANTS
            .iter()
            .map(|variant| install(shell, "forgeblas", variant.spec, &target))
            .collect::<Result<_>>()?;
        let folder = target.replace(':', "_").replace('+', "on");
        Ok(Self {
            prefixes,
            backend,
            toolchain,
            work: checkout::top().join("target/gpu").join(folder),
        })
    }

    /// Returns `forgeblas-bench`, which runs on the variant that `LD_LIBRARY_PATH` leads to.
    pub(crate) fn build_benchmark(&self, shell: &Shell) -> Result<PathBuf> {
        let (source, build) =
            (checkout::top().join("crates/forgeblas-sys/bench"), self.work.join("bench"));
        let (backend, package) = (self.backend, self.prefixes[0].join("lib/cmake/forgeblas"));
        let runtime = forge_runtime::ROOT;
        eprintln!("building the benchmark");
        cmd!(shell, "cmake -S {source} -B {build} -DFORGE_BACKEND={backend} -Dforgeblas_DIR={package} -DForgeRuntime_ROOT={runtime} -DCMAKE_SKIP_RPATH=ON").envs(self.toolchain.iter().cloned()).read()?;
        cmd!(shell, "cmake --build {build} --parallel").read()?;
        Ok(build.join("forgeblas-bench"))
    }
}

/// Runs a gfxforge command for its JSON report.
fn gfxforge(shell: &Shell, arguments: &[&str]) -> Result<Value> {
    let xtask = std::env::current_exe()?;
    let report = cmd!(shell, "{xtask} {arguments...} --format json").ignore_status().read()?;
    let report: Value = serde_json::from_str(&report)
        .with_context(|| format!("`{}` gave no report", arguments.join(" ")))?;
    match report["error"].as_str() {
        Some(error) => bail!("{error}"),
        None => Ok(report),
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The first toolchain that can build the target, as for a cell.
fn compiler_for(shell: &Shell, target: &str) -> Result<String> {
    let processor = target.split(':').next().unwrap_or(target);
    let report = gfxforge(shell, &["doctor"])?;
    let toolchain = items(&report["toolchains"])
        .find(|toolchain| items(&toolchain["targets"]).any(|name| name == processor));
    toolchain.and_then(|toolchain| toolchain["path"].as_str()).map(str::to_owned).with_context(|| {
        format!("no toolchain here builds '{target}'; `cargo xtask doctor` lists the targets, and `cargo xtask build --target {target} --install-deps` installs a toolchain")
    })
}

/// Builds and verifies `spec`, and returns the prefix of its package `name`.
pub(super) fn install(shell: &Shell, name: &str, spec: &str, target: &str) -> Result<PathBuf> {
    let report = gfxforge(shell, &["build", spec, "--target", target])?;
    let cell = &report["cells"][0];
    let package = items(&cell["packages"]).find(|package| package["name"] == name);
    let prefix = package
        .filter(|_| cell["verdict"] == "complete")
        .and_then(|package| package["prefix"].as_str());
    prefix.map(PathBuf::from).with_context(|| {
        format!("{spec} is not whole; `cargo xtask build '{spec}' --target {target}` says why")
    })
}
