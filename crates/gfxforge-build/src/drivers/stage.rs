//! The staging folder: what a build system installs into it, and the recipe's `[install]` table.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use gfxforge_store::{At, PRIVATE_FOLDER, remove_tree};
use walkdir::WalkDir;

use super::build::Build;
use crate::Result;
use crate::error::refuse;
use crate::source::{copy_all, require_inside};

const NAMED_STRAYS: usize = 10;

/// Runs a command that installs under `DESTDIR`, and returns the folder that stands for the prefix.
/// One that `only_copies` from the private folder to there needs no watching.
pub(super) fn install(
    build: &Build<'_>,
    command: &mut Command,
    only_copies: bool,
) -> Result<PathBuf> {
    let (stage, prefix) = (build.folder("stage"), build.job.prefix);
    let staged = stage.join(prefix.strip_prefix("/").unwrap_or(prefix));
    let before = build.reads.borrow().written().clone();
    command.env("DESTDIR", &stage);
    if only_copies {
        build.job.log.run(command)?;
    } else {
        build.run(command)?;
    }

    let in_stage = files_under(&stage, &staged).into_iter();
    let mut strays: Vec<PathBuf> = in_stage
        .map(|file| Path::new("/").join(file.strip_prefix(&stage).unwrap_or(&file)))
        .collect();
    let reads = build.reads.borrow();
    strays.extend(reads.written().difference(&before).filter(|file| is_installed(file)).cloned());
    if !prefix.join(PRIVATE_FOLDER).exists() {
        strays.extend(files_under(prefix, &staged));
        remove_tree(prefix)?;
    }
    if strays.is_empty() {
        return Ok(staged);
    }
    strays.sort();
    strays.dedup();
    let names: String =
        strays.iter().take(NAMED_STRAYS).map(|file| format!("\n  {}", file.display())).collect();
    let more = strays.len().checked_sub(NAMED_STRAYS).filter(|more| *more > 0);
    refuse!(
        "the build installs files outside its prefix or past DESTDIR, where they would be lost:{names}{}\n\
         give them a destination that is relative to the prefix",
        more.map(|more| format!("\n  and {more} more")).unwrap_or_default()
    )
}

/// Whether a file that the install step wrote is a result, unlike a lock or what a tool caches.
fn is_installed(file: &Path) -> bool {
    let is_cached = file.starts_with("/var/cache")
        || file
            .iter()
            .any(|part| [".cache", ".cargo", "__pycache__"].iter().any(|name| part == *name));
    !is_cached
        && file.symlink_metadata().is_ok_and(|m| (m.is_file() || m.is_symlink()) && m.len() > 0)
}

fn files_under(folder: &Path, left_out: &Path) -> Vec<PathBuf> {
    let entries =
        WalkDir::new(folder).into_iter().filter_entry(|entry| entry.path() != left_out).flatten();
    entries.filter(|entry| !entry.file_type().is_dir()).map(|entry| entry.into_path()).collect()
}

pub(super) fn complete(build: &Build<'_>, staged: &Path) -> Result<()> {
    let install = build.job.recipe;
    for file in &install.files {
        let (from, to) = (build.layout.source.join(&file.from), staged.join(&file.to));
        if !from.exists() {
            refuse!("[install] names {}, which the source does not have", file.from.display());
        }
        require_inside(&to, build.job.private)?;
        copy_all(&from, &to)?;
    }
    for link in &install.links {
        let path = staged.join(&link.path);
        require_inside(&path, build.job.private)?;
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder).at("create", folder)?;
        }
        symlink(build.expand(&link.to)?, &path).at("create the link", &path)?;
    }
    if fs::read_dir(staged).map_or(true, |mut entries| entries.next().is_none()) {
        refuse!(
            "the build installed nothing into its prefix; the project needs install() rules with \
             relative destinations, or the recipe an [install] table"
        );
    }
    Ok(())
}
