//! `gfxforge ci`.

mod hosted;
mod jobs;
mod merge;
pub(super) mod slurm;

use std::path::PathBuf;

use anyhow::Result;
use gfxforge_ci::MAX_JOBS;
use serde_json::json;

use crate::cells::matrix::LoadedMatrix;
use crate::global::Global;
use crate::output::{self, Status};

/// Prints the matrix as jobs for a CI engine, or merges their reports
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Prints a GitHub Actions workflow
    Github(PipelineArgs),
    /// Prints a GitLab CI pipeline
    Gitlab(PipelineArgs),
    /// Prints a shell script that submits the jobs to Slurm
    Slurm(PipelineArgs),
    Merge(merge::Args),
}

#[derive(clap::Args)]
struct PipelineArgs {
    /// The matrix file [default: matrix.toml beside the recipes]
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// With more cells than this, a job takes several
    #[arg(long, value_name = "N", default_value_t = MAX_JOBS)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=i64::from(MAX_JOBS)))]
    max_jobs: u16,
    /// Jobs also run each recipe's test command
    #[arg(long)]
    test: bool,
    /// Jobs refuse to build anything but what the lock file says
    #[arg(long)]
    locked: bool,
    /// Jobs install the system packages that are missing
    #[arg(long)]
    install_deps: bool,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<Status> {
    let options = match &args.action {
        Action::Github(options) | Action::Gitlab(options) | Action::Slurm(options) => options,
        Action::Merge(args) => return merge::run(args, global),
    };
    let is_json = global.format.is_json()?;
    let file = options.file.as_deref();
    let repository = global.repository()?;
    let mut matrix = LoadedMatrix::load(global, &repository, file, false)?;
    if !options.locked {
        matrix.follow_lock(&repository)?;
    }
    let plan = jobs::plan(&matrix.orders, options.max_jobs, options.test);
    let flags = [("--locked", options.locked), ("--install-deps", options.install_deps)];
    let invocation = jobs::invocation(global, file, &flags)?;
    let text = match args.action {
        Action::Github(_) => gfxforge_ci::github(
            &plan,
            &hosted::settings(global, &repository.site, matrix.ci, invocation)?,
        )?,
        Action::Gitlab(_) => gfxforge_ci::gitlab(
            &plan,
            &hosted::settings(global, &repository.site, matrix.ci, invocation)?,
        )?,
        _ => {
            slurm::cluster(global, &matrix.ci, "gfxforge".to_owned(), invocation)?.submission(&plan)
        }
    };
    if is_json {
        let jobs = Vec::from_iter(plan.jobs());
        output::print_json(&json!({ "format": 1, "pipeline": text, "jobs": jobs }))?;
    } else {
        output::print(&text)?;
    }
    Ok(Status::Whole)
}
