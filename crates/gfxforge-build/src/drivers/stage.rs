//! The recipe's `[install]` table, on top of what the build system installed.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use gfxforge_store::At;

use super::Build;
use super::prepare::require_inside;
use crate::Result;
use crate::error::refuse;
use crate::source::copy_all;

pub(super) fn complete(build: &Build<'_>, staged: &Path) -> Result<()> {
    let package = build.job.package;
    let install = package.recipe();
    for file in &install.files {
        let (from, to) = (build.source.join(&file.from), staged.join(&file.to));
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
