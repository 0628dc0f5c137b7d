//! The programs that the chores need, and their installation.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use gfxforge_build::{Error, Need, Needs, installed_nvcc};
use xshell::{Shell, cmd};

use crate::checkout;

/// A program on PATH or an absolute path.
pub(crate) type Tool = &'static str;

pub(crate) fn lacking(tools: &[Tool]) -> Needs {
    let is_absent = |name: &str| {
        which::which(name).is_err() && !(name.starts_with('/') && Path::new(name).exists())
    };
    Needs(tools.iter().filter(|name| is_absent(name)).map(|name| Need::of(name)).collect())
}

/// Where nvcc is, or will be once `needs` are installed.
pub(crate) fn nvcc(needs: &mut Needs) -> PathBuf {
    let found = env::var_os("CUDACXX").map(PathBuf::from).or_else(|| which::which("nvcc").ok());
    let nvcc = found.filter(|nvcc| nvcc.exists()).unwrap_or_else(installed_nvcc);
    needs.0.extend((!nvcc.exists()).then_some(Need::Nvcc));
    nvcc
}

/// Installs `needs` if it may; else they are an error that gives the command.
pub(crate) fn provide(needs: Needs, install: bool) -> Result<()> {
    if needs.0.is_empty() {
        return Ok(());
    }
    if !install {
        return Err(Error::Missing(needs).into());
    }
    eprintln!("installing {}", needs.names());
    Ok(needs.install()?)
}

/// Puts the validators of pipelines and of SPDX, which Debian lacks, on the shell's PATH.
pub(crate) fn provide_validators(shell: &Shell, install: bool) -> Result<()> {
    let folder = checkout::target_dir().join("tools");
    let inherited = env::var_os("PATH").unwrap_or_default();
    let own: [PathBuf; 2] = [folder.join("conda/bin"), folder.join("python/bin")];
    let path = env::join_paths(env::split_paths(&inherited).chain(own))?;
    shell.set_var("PATH", &path);

    let installs = [
        (
            "actionlint",
            vec![cmd!(
                shell,
                "micromamba create --yes --quiet --prefix {folder}/conda --channel conda-forge actionlint"
            )],
        ),
        (
            "check-jsonschema",
            vec![
                cmd!(shell, "python3 -m venv {folder}/python"),
                cmd!(shell, "{folder}/python/bin/pip install --quiet check-jsonschema"),
            ],
        ),
        (
            "pyspdxtools",
            vec![
                cmd!(shell, "python3 -m venv {folder}/python"),
                cmd!(shell, "{folder}/python/bin/pip install --quiet spdx-tools"),
            ],
        ),
    ];
    for (name, commands) in installs {
        if which::which_in(name, Some(&path), ".").is_ok() {
            continue;
        }
        if !install {
            let lines: String = commands.iter().map(|command| format!("\n  {command}")).collect();
            bail!("not installed: {name}\nadd --install-deps, or run:{lines}");
        }
        commands.iter().try_for_each(xshell::Cmd::run)?;
    }
    Ok(())
}
