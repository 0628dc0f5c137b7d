//! Scripts that stand for a program with some words ahead of its arguments.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use gfxforge_store::At;

use super::job::Job;
use crate::Result;
use crate::paths::SYSTEM_PATH;
use crate::shell::quoted;

/// Makes `folder`, with a script for each name and its words.
pub(super) fn write(
    job: &Job<'_>,
    folder: &Path,
    scripts: impl IntoIterator<Item = (OsString, Vec<OsString>)>,
) -> Result<()> {
    let drafts = folder.with_extension("drafts");
    fs::create_dir_all(&drafts).at("create", &drafts)?;
    for (name, words) in scripts {
        let (script, words) = (drafts.join(name), words.iter().map(|word| word.to_string_lossy()));
        fs::write(&script, format!("#!/bin/sh\nexec {} \"$@\"\n", quoted(words)))
            .and_then(|()| fs::set_permissions(&script, fs::Permissions::from_mode(0o755)))
            .at("write", &script)?;
    }
    // Another process copies them: a file that any thread here has open for writing cannot run.
    job.log.run(Command::new("cp").env("PATH", SYSTEM_PATH).arg("-R").arg(&drafts).arg(folder))
}
