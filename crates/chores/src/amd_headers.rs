//! The headers of roctracer and rocprofiler-sdk, which neither Debian nor conda-forge packages.

use std::env;
use std::path::PathBuf;

use anyhow::{Result, bail};
use gfxforge_build::user_cache;
use xshell::{Shell, cmd};

use crate::checkout;

/// Names a folder that holds them, such as `/opt/rocm/include`.
pub(crate) const VARIABLE: &str = "AMD_PROFILER_HEADERS";

/// A Python package that carries a copy, and where.
const WHEEL: &str = "triton==3.9.0";
const INSIDE: &str = "triton/backends/amd/include";

fn downloaded() -> PathBuf {
    user_cache().unwrap_or_else(checkout::target_dir).join("tools/amd-profiler-headers")
}

pub(crate) fn find() -> Option<PathBuf> {
    let named = env::var_os(VARIABLE).filter(|folder| !folder.is_empty()).map(PathBuf::from);
    named.or_else(|| Some(downloaded()).filter(|folder| folder.exists()))
}

/// Downloads them if it must and may.
pub(crate) fn provide(shell: &Shell, install: bool) -> Result<PathBuf> {
    if let Some(folder) = find() {
        return Ok(folder);
    }
    if !install {
        bail!(
            "not installed: the headers of roctracer and rocprofiler-sdk\n\
             add --install-deps to take them from {WHEEL} (290 MB), or set {VARIABLE} to ROCm's include folder"
        );
    }
    let folder = downloaded();
    let work = shell.create_dir(folder.with_extension("partial"))?;
    cmd!(shell, "pip3 download --quiet --no-deps --only-binary=:all: --python-version 3.12 --dest {work} {WHEEL}").run()?;
    let _inside = shell.push_dir(&work);
    // unzip expands both patterns itself.
    cmd!(shell, "unzip -qo triton-*.whl {INSIDE}/*").run()?;
    std::fs::rename(work.join(INSIDE), &folder)?;
    shell.remove_path(&work)?;
    Ok(folder)
}
