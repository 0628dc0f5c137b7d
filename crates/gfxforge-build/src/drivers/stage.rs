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

/// The folder under `DESTDIR` that stands for the prefix.
pub(super) fn staged_prefix(build: &Build<'_>) -> PathBuf {
    let prefix = build.job.prefix;
    build.job.destdir().join(prefix.strip_prefix("/").unwrap_or(prefix))
}

/// Makes that folder, as install rules may count on a prefix that exists.
pub(super) fn create_prefix(build: &Build<'_>) -> Result<()> {
    let staged = staged_prefix(build);
    Ok(fs::create_dir_all(&staged).at("create", &staged)?)
}

/// Runs a command that installs under `DESTDIR`, and returns the folder that stands for the prefix.
/// One that `only_copies` from the private folder to there needs no watching.
pub(super) fn install(
    build: &Build<'_>,
    command: &mut Command,
    only_copies: bool,
) -> Result<PathBuf> {
    let (stage, prefix, staged) = (build.job.destdir(), build.job.prefix, staged_prefix(build));
    let mut strays = build.reads.borrow_mut().take_written(true);
    command.env("DESTDIR", &stage);
    if only_copies {
        build.job.log.run(command)?;
    } else {
        build.run(command)?;
    }

    let in_stage = files_under(&stage, &staged).into_iter();
    strays.extend(
        in_stage.map(|file| Path::new("/").join(file.strip_prefix(&stage).unwrap_or(&file))),
    );
    strays.extend(build.reads.borrow_mut().take_written(false));
    if !prefix.join(PRIVATE_FOLDER).exists() {
        strays.extend(files_under(prefix, &staged));
        remove_tree(prefix)?;
    }
    refuse_any(strays).map(|()| staged)
}

fn refuse_any(mut strays: Vec<PathBuf>) -> Result<()> {
    if strays.is_empty() {
        return Ok(());
    }
    strays.sort();
    strays.dedup();
    let names: String =
        strays.iter().take(NAMED_STRAYS).map(|file| format!("\n  {}", file.display())).collect();
    let more = strays.len().checked_sub(NAMED_STRAYS).filter(|more| *more > 0);
    refuse!(
        "the build installs files outside its prefix or past DESTDIR, where they would be lost:{names}{}\n\
         give them a destination that is relative to the prefix; in a recipe, that is {{destdir}}{{prefix}}",
        more.map(|more| format!("\n  and {more} more")).unwrap_or_default()
    )
}

fn files_under(folder: &Path, left_out: &Path) -> Vec<PathBuf> {
    let entries =
        WalkDir::new(folder).into_iter().filter_entry(|entry| entry.path() != left_out).flatten();
    entries.filter(|entry| !entry.file_type().is_dir()).map(|entry| entry.into_path()).collect()
}

pub(super) fn complete(build: &Build<'_>, staged: &Path) -> Result<()> {
    refuse_any(build.reads.borrow_mut().take_written(true))?;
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
             relative destinations, or the like, or the recipe an [install] table"
        );
    }
    Ok(())
}
