//! The programs that the chores need, and their installation.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use gfxforge_build::{Error, Need, Needs, installed_nvcc};
use xshell::{Cmd, Shell, cmd};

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
    install_missing(&path, &installs, install)
}

/// Puts an S3 server and a registry on the shell's PATH. Debian's registry is only unpacked, as
/// installing it would start a service that listens on every address.
pub(crate) fn provide_cache_servers(shell: &Shell, install: bool) -> Result<()> {
    let folder = shell.create_dir(checkout::target_dir().join("tools/servers"))?;
    let inherited = shell.var_os("PATH").unwrap_or_default();
    let own = [folder.join("minio/bin"), folder.join("registry/usr/bin")];
    let path = env::join_paths(env::split_paths(&inherited).chain(own))?;
    shell.set_var("PATH", &path);
    let unpack =
        "apt-get download docker-registry && dpkg-deb --extract *.deb registry && rm *.deb";
    let minio = cmd!(
        shell,
        "micromamba create --yes --quiet --prefix {folder}/minio --channel conda-forge minio-server"
    );
    let registry = cmd!(shell, "env --chdir={folder} sh -c {unpack}");
    install_missing(&path, &[("minio", vec![minio]), ("docker-registry", vec![registry])], install)
}

/// Runs the commands of each program that is not on `path`, if it may.
fn install_missing(path: &OsStr, installs: &[(&str, Vec<Cmd<'_>>)], install: bool) -> Result<()> {
    for (name, commands) in installs {
        if which::which_in(name, Some(path), ".").is_ok() {
            continue;
        }
        if !install {
            let lines: String = commands.iter().map(|command| format!("\n  {command}")).collect();
            bail!("not installed: {name}\nadd --install-deps, or run:{lines}");
        }
        commands.iter().try_for_each(Cmd::run)?;
    }
    Ok(())
}
