//! The programs other than compilers that builds need, each resolved once.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use gfxforge_store::Memo;

use crate::error::refuse;
use crate::process::ask;
use crate::system::{Need, missing, program};
use crate::{Error, Result};

/// CMake and the Make that it generates for. Unlike Ninja before 1.13, Make shares a jobserver.
#[derive(Clone, Debug)]
pub(crate) struct Cmake {
    pub program: PathBuf,
    pub make: PathBuf,
    pub version: String,
}

/// The real programs behind rustup's proxies, so that a project cannot switch toolchains unseen.
#[derive(Clone, Debug)]
pub(crate) struct Rust {
    pub cargo: PathBuf,
    pub rustc: PathBuf,
    pub version: String,
}

pub(crate) fn cmake(memo: &Memo<'_>) -> Result<Cmake> {
    let (program, make) = match (which::which("cmake"), which::which("make")) {
        (Ok(cmake), Ok(make)) => (cmake, make),
        (Ok(_), Err(_)) => return Err(missing(&[Need::Debian("make")])),
        (Err(_), Ok(_)) => return Err(missing(&[Need::Debian("cmake")])),
        (Err(_), Err(_)) => return Err(missing(&[Need::Debian("cmake"), Need::Debian("make")])),
    };
    let (version, _) = memo.recall(&format!("version of {}", program.display()), || {
        let text = ask(Command::new(&program).arg("--version"))?;
        let version = text.split_whitespace().nth(2).unwrap_or_default().to_owned();
        Ok::<_, Error>((version, vec![program.clone()]))
    })?;
    // Make does not quote its own path when it calls itself, so a link in an odd folder is avoided.
    Ok(Cmake { program, make: make.canonicalize().unwrap_or(make), version })
}

pub(crate) fn rust(memo: &Memo<'_>) -> Result<Rust> {
    let Ok(proxy) = which::which("rustc") else {
        refuse!(
            "rustc is not on PATH, and Cargo packages need it; install Rust, for example with rustup"
        );
    };
    let chosen = env::var("RUSTUP_TOOLCHAIN").unwrap_or_default();
    let question = format!("toolchain behind {} {chosen}", proxy.display());
    let ((sysroot, version), _): ((PathBuf, String), _) = memo.recall(&question, || {
        // At the root, no project's override applies.
        let rustc = |flag: &str| ask(Command::new(&proxy).arg(flag).current_dir("/"));
        let sysroot = PathBuf::from(rustc("--print=sysroot")?.lines().next().unwrap_or_default());
        let details = rustc("-vV")?;
        let host = details.lines().find_map(|line| line.strip_prefix("host: ")).unwrap_or_default();
        let version = format!("{} {host}", details.lines().next().unwrap_or_default());
        let rustup_settings = sysroot.ancestors().nth(2).map(|home| home.join("settings.toml"));
        let witnesses =
            [proxy.clone(), sysroot.join("bin/rustc")].into_iter().chain(rustup_settings);
        Ok::<_, Error>(((sysroot.clone(), version), witnesses.collect()))
    })?;
    let real = |name: &'static str| {
        let path = sysroot.join("bin").join(name);
        if path.is_file() { Ok(path) } else { program(name, name) }
    };
    Ok(Rust { cargo: real("cargo")?, rustc: real("rustc")?, version })
}

/// The files directly in `folder`; none if there is no such folder.
pub(crate) fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> =
        entries.map(|entry| entry.path()).filter(|p| p.is_file()).collect();
    files.sort();
    files
}
