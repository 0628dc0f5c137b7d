//! The part of a command line that asks for one cell, built and found whole, in order to use it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use gfxforge_build::Plan;
use gfxforge_recipe::Repository;
use gfxforge_spec::Spec;
use gfxforge_verify::policy::Scope;

use super::{BuildOptions, Judge, RequestArgs, Workshop};
use crate::global::Global;
use crate::output::Status;
use crate::policy::PolicyArgs;
use crate::reports::Reports;

#[derive(clap::Args)]
pub(crate) struct WholeCell {
    #[command(flatten)]
    request: RequestArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    options: BuildOptions,
}

impl WholeCell {
    /// Builds and verifies, then hands the plan to `write` with the absolute path of `folder`.
    /// A cell that is not whole is reported as `build` would, and nothing is written.
    pub(crate) fn write_to(
        &self,
        folder: &Path,
        global: &Global,
        write: impl FnOnce(&Workshop<'_>, &Plan, &Path) -> Result<()>,
    ) -> Result<Status> {
        global.format.is_json()?;
        let request = self.request.request(global)?;
        let judge = Judge { policy: self.policy.load()?, scope: Scope::Whole, test: false };
        let workshop = Workshop::open(global)?;
        if request.roots.iter().all(|root| root.name.is_none()) {
            check_not_a_package(folder, &workshop.repository)?;
        }
        let folder = resolved(folder)
            .with_context(|| format!("cannot use the folder {}", folder.display()))?;
        if folder.starts_with(workshop.store.root()) {
            bail!("{} is inside the store; choose a folder outside it", folder.display());
        }
        let orders = [workshop.order(request)?];
        let plans = workshop.plan(&orders, Some(&self.options))?;
        let cells = judge.complete(&workshop, &orders, &plans, &self.options)?;
        let status = cells.outcome().into();
        match status {
            Status::Whole => write(&workshop, &plans[0], &folder)?,
            _ => Reports::default().emit(&cells, global)?,
        }
        Ok(workshop.conclude(status))
    }
}

/// With the folder left out, the spec takes its place, and all the default roots would be built.
fn check_not_a_package(folder: &Path, repository: &Repository) -> Result<()> {
    let word = folder.to_string_lossy();
    let name = word.parse::<Spec>().ok().and_then(|spec| spec.name);
    if !word.contains('/') && name.is_some_and(|name| repository.has(&name)) {
        bail!(
            "`{word}` is a package, and the folder to write comes before it; for a folder of that name, write ./{word}"
        );
    }
    Ok(())
}

/// The real path of a folder that may not exist yet.
fn resolved(folder: &Path) -> Result<PathBuf> {
    let folder = std::path::absolute(folder)?;
    let existing = folder.ancestors().find(|each| each.exists()).unwrap_or(&folder);
    let (real, rest) = (existing.canonicalize()?, folder.strip_prefix(existing)?);
    if !real.is_dir() || rest.iter().any(|part| part == "..") || folder.to_str().is_none() {
        bail!(
            "it is a file, or its path is not UTF-8 or climbs out of a folder that does not exist"
        );
    }
    Ok(real.join(rest).components().collect())
}
