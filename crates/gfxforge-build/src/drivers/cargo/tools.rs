//! Cargo and rustc, and the files that they read.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use gfxforge_recipe::{hide_credentials, is_secret_name};
use gfxforge_store::{At, Memo, Store, digest_bytes};
use toml::Table;

use super::messages::Metadata;
use crate::error::refuse;
use crate::process::ask;
use crate::system::program;
use crate::{Error, Result};

pub(super) const MANIFEST: &str = "Cargo.toml";
pub(super) const LOCK: &str = "Cargo.lock";

/// The real programs behind rustup's proxies, so that a project cannot switch toolchains unseen.
#[derive(Debug)]
pub(super) struct Rust {
    pub cargo: PathBuf,
    pub rustc: PathBuf,
    pub sysroot: PathBuf,
    pub version: String,
}

pub(super) fn rust(memo: &Memo<'_>) -> Result<Rust> {
    let Ok(proxy) = which::which("rustc") else {
        refuse!(
            "rustc is not on PATH, and Cargo packages need it; install Rust, for example with rustup"
        );
    };
    let chosen = env::var("RUSTUP_TOOLCHAIN").unwrap_or_default();
    let question = format!("toolchain behind {} {chosen}", proxy.display());
    let ((sysroot, version), _): ((PathBuf, String), _) =
        memo.recall_shareable(&question, || {
            // At the root, no project's override applies.
            let rustc = |flag: &str| ask(Command::new(&proxy).arg(flag).current_dir("/"));
            let sysroot =
                PathBuf::from(rustc("--print=sysroot")?.lines().next().unwrap_or_default());
            let details = rustc("-vV")?;
            let host =
                details.lines().find_map(|line| line.strip_prefix("host: ")).unwrap_or_default();
            let version = format!("{} {host}", details.lines().next().unwrap_or_default());
            let rustup_settings = sysroot.ancestors().nth(2).map(|home| home.join("settings.toml"));
            let witnesses =
                [proxy.clone(), sysroot.join("bin/rustc")].into_iter().chain(rustup_settings);
            Ok::<_, Error>(((sysroot.clone(), version), witnesses.collect()))
        })?;
    let real = |name: &'static str| {
        let path = sysroot.join("bin").join(name);
        if path.is_file() { Ok(path) } else { program(name) }
    };
    Ok(Rust { cargo: real("cargo")?, rustc: real("rustc")?, sysroot: sysroot.clone(), version })
}

pub(super) fn home() -> Option<PathBuf> {
    env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")))
}

pub(super) fn rustup_home() -> Option<PathBuf> {
    env::var_os("RUSTUP_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".rustup")))
}

/// Lets Cargo, in a build whose home is `home`, fetch from where the user can.
pub(super) fn lend_logins(home: &Path) -> Result<()> {
    let Some(own) = env::home_dir() else { return Ok(()) };
    for name in [".config/git", ".git-credentials", ".gitconfig", ".netrc", ".ssh"] {
        let (target, link) = (own.join(name), home.join(name));
        if target.exists() && !link.exists() {
            fs::create_dir_all(link.with_file_name(""))
                .and_then(|()| std::os::unix::fs::symlink(target, &link))
                .at("create the link", &link)?;
        }
    }
    Ok(())
}

/// The settings that change Cargo's output, from the files that it would find above the store and
/// in its home.
pub(super) fn configuration(store: &Store) -> Result<Option<String>> {
    let folders = store.root().ancestors().map(|folder| folder.join(".cargo")).chain(home());
    let (mut settings, mut sources) = (Vec::new(), Vec::new());
    for file in folders.flat_map(|folder| [folder.join("config.toml"), folder.join("config")]) {
        if file.is_file() {
            let mut table = read_table(&file)?;
            table.retain(|name, _| {
                ["build", "env", "patch", "paths", "profile", "source", "target"].contains(&name)
            });
            sources.extend(table.remove("source").map(|source| (file.clone(), source)));
            settings.extend((!table.is_empty()).then_some(table));
        }
    }
    // The lock file's checksums hold a mirror to the same crates. A folder may have any.
    let entries =
        sources.iter().filter_map(|(_, source)| source.as_table()).flat_map(Table::values);
    if entries.into_iter().any(|entry| entry.get("directory").is_some()) {
        // The folder may be relative to the file.
        let by_file =
            sources.iter().map(|(file, source)| (file.display().to_string(), source.clone()));
        settings.push(by_file.collect());
    }
    let text: String =
        settings.iter().map(Table::to_string).collect::<BTreeSet<_>>().into_iter().collect();
    let variables = settings.iter().filter_map(|table| table.get("env")?.as_table());
    let is_secret = variables.flat_map(Table::keys).any(|name| is_secret_name(name))
        || hide_credentials(&text) != text;
    Ok(if is_secret {
        Some(store.salted(&text)?)
    } else {
        (!text.is_empty()).then(|| digest_bytes(text))
    })
}

/// Reads a workspace's manifests. Nothing is resolved, so nothing is fetched or written.
pub(super) fn metadata(rust: &Rust, folder: &Path) -> Result<Metadata> {
    let mut command = Command::new(&rust.cargo);
    command.args(["metadata", "--format-version=1", "--no-deps", "--manifest-path"]);
    command.arg(folder.join(MANIFEST)).env("RUSTC", &rust.rustc).current_dir("/");
    let output = command.output().at("start", &rust.cargo)?;
    let cause = match serde_json::from_slice(&output.stdout) {
        Ok(metadata) => return Ok(metadata),
        Err(error) if output.status.success() => error.to_string(),
        Err(_) => String::from_utf8_lossy(&output.stderr).trim_end().to_owned(),
    };
    refuse!("cannot read the Cargo project in {}: {cause}", folder.display())
}

/// Cargo looks upwards for a workspace, and the store may lie inside one. `private` is a copy of a
/// source, which this may edit, and `project` is a folder in it.
pub fn detach_from_outer_workspace(project: &Path, private: &Path) -> Result<()> {
    let manifests =
        project.ancestors().map(|folder| folder.join("Cargo.toml")).filter(|file| file.exists());
    let (own, outer): (Vec<_>, Vec<_>) = manifests.partition(|file| file.starts_with(private));
    let is_workspace =
        |file: &PathBuf| read_table(file).is_ok_and(|table| table.contains_key("workspace"));
    if let Some(manifest) = own.first()
        && !outer.is_empty()
        && !own.iter().any(is_workspace)
    {
        let file = fs::File::options().append(true).open(manifest);
        file.and_then(|mut file| file.write_all(b"\n[workspace]\n")).at("write", manifest)?;
    }
    Ok(())
}

pub(super) fn read_table(path: &Path) -> Result<Table> {
    fs::read_to_string(path).at("read", path)?.parse().map_err(|error| unreadable(path, &error))
}

pub(super) fn unreadable(path: &Path, error: &toml::de::Error) -> Error {
    Error::Refused(format!("cannot read {}: {error}", path.display()))
}
