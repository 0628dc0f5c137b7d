//! Compiles the tuner's candidates, through the CMake project in `native/`.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::files::write_file;
use crate::library;
use crate::logic::Logic;
use crate::target::Family;

/// Builds the candidates as a kernel library, and returns its folder.
pub(crate) fn build(
    candidates: &Logic,
    project: &Path,
    work: &Path,
    arguments: &[OsString],
) -> Result<PathBuf> {
    let work = std::path::absolute(work)?;
    let target = &candidates.target;
    write_file(&library::logic_path(&work.join("logic"), target), candidates.to_string())?;
    let backend = match (target.family, target.processor.strip_prefix("sm_")) {
        (Family::Cpu, _) => vec!["-DFORGE_BACKEND=cpu".to_owned()],
        (_, Some(number)) => {
            vec!["-DFORGE_BACKEND=cuda".to_owned(), format!("-DCMAKE_CUDA_ARCHITECTURES={number}")]
        }
        (_, None) => [
            "-DFORGE_BACKEND=rocm".to_owned(),
            "-DCMAKE_CXX_COMPILER=hipcc".to_owned(),
            format!("-DGPU_TARGETS={}", target.processor),
        ]
        .into(),
    };
    let define = |name: &str, path: PathBuf| {
        OsString::from_iter([format!("-D{name}=").into(), path.into_os_string()])
    };
    let (tree, log) = (work.join("build"), work.join("build.log"));
    let mut configure = Command::new("cmake");
    configure.args(["-GNinja", "-DFORGEBLAS_KERNELS_PER_FILE=3"]).args(backend).args(arguments);
    configure.arg("-S").arg(project).arg("-B").arg(&tree).args([
        define("FORGEBLAS_GENERATOR", std::env::current_exe()?),
        define("FORGEBLAS_LOGIC", work.join("logic")),
        define("CMAKE_INSTALL_PREFIX", work.clone()),
    ]);
    let mut compile = Command::new("cmake");
    compile.arg("--build").arg(&tree).args(["--target", "install"]);

    eprintln!("building the candidates, see {}", log.display());
    let output = File::create(&log)?;
    for mut command in [configure, compile] {
        let status = command
            .stdout(output.try_clone()?)
            .stderr(output.try_clone()?)
            .status()
            .context("cannot run cmake")?;
        ensure!(status.success(), "the candidates did not build: see {}", log.display());
    }
    Ok(work.join("lib/rocblas/library"))
}
