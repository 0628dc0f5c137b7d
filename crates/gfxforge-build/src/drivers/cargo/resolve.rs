//! Makes a lock file for a package that has none, so that its key covers the crates that it gets.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use gfxforge_store::{At, Key, relative_path};

use super::tools::{MANIFEST, Rust, detach_from_outer_workspace};
use super::workspace::{Workspace, read_lock};
use crate::drivers::driver::Planning;
use crate::process::{Log, ask};
use crate::source::{Fetcher, Sources};
use crate::{Error, Result, Supervisor};

/// A lock file that was made for this run.
#[derive(Clone, Debug)]
pub(super) struct Resolution {
    /// Where it goes, from the project's folder.
    pub path: PathBuf,
    pub text: Vec<u8>,
    /// The checksum or commit of each published crate in it.
    pub pins: Vec<(String, String)>,
}

/// `None` if the sources need no lock file, or have their own.
pub(super) fn resolve(
    planning: Planning<'_>,
    rust: &Rust,
    sources: &Sources,
) -> Result<Option<Resolution>> {
    let is_as_on_disk = sources.patches.is_empty() && sources.resources.is_empty();
    let is_pinned = if let Some(folder) = sources.main.folder().filter(|_| is_as_on_disk) {
        let project: PathBuf =
            folder.join(sources.subdir.as_deref().unwrap_or(Path::new(""))).components().collect();
        Workspace::load(planning.memo, rust, &project)?.is_pinned()
    } else {
        let mut key = Key::default();
        sources.add_to(&mut key);
        let look = || {
            in_copy(planning, rust, sources, |_, workspace| Ok((workspace.is_pinned(), Vec::new())))
        };
        planning.memo.recall_shareable(&format!("cargo lock in {}", key.hash()), look)?.0
    };
    if is_pinned {
        return Ok(None);
    }
    in_copy(planning, rust, sources, |project, workspace| {
        let generate = |offline: bool| {
            let mut command = Command::new(&rust.cargo);
            command.args(["generate-lockfile", "--manifest-path"]).arg(project.join(MANIFEST));
            // From here it finds the settings that a build in the store would.
            command.current_dir(planning.store.root()).env("RUSTC", &rust.rustc);
            ask(command.args(offline.then_some("--offline")))
        };
        // With no network, the crates that were fetched before still make a build.
        generate(planning.offline).or_else(|error| generate(true).map_err(|_| error))?;
        let lock = workspace.lock_file();
        let pins = read_lock(&lock)?
            .into_iter()
            .filter_map(|each| Some((format!("{} {}", each.name, each.version), each.pin()?)));
        Ok(Some(Resolution {
            path: relative_path(project, &lock),
            text: fs::read(&lock).at("read", &lock)?,
            pins: pins.collect(),
        }))
    })
}

fn in_copy<T>(
    planning: Planning<'_>,
    rust: &Rust,
    sources: &Sources,
    work: impl FnOnce(&Path, &Workspace) -> Result<T, Error>,
) -> Result<T> {
    let folder = tempfile::tempdir().at("create a folder in", &std::env::temp_dir())?;
    let private = folder.path().canonicalize().at("resolve", folder.path())?;
    let supervisor = Supervisor::default();
    let log = Log::create(private.join("log"), &supervisor)?;
    let fetcher =
        Fetcher { store: planning.store, log: &log, offline: planning.offline, scratch: &private };
    let layout = sources.lay_out(&fetcher, &private);
    supervisor.sweep();
    let project: PathBuf = layout?.project.components().collect();
    detach_from_outer_workspace(&project, &private)?;
    work(&project, &Workspace::read(rust, &project)?)
}
