//! `gfxforge recipe`.

mod check;
mod defaults;
mod new;
mod origin;

use std::path::PathBuf;

use anyhow::Result;

use crate::global::Global;
use crate::output::Status;

/// Checks recipes, or drafts one
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Lints recipes, site files and matrix.toml; exits 1 if there is an error
    Check {
        /// The folders to check [default: those that a build would read]
        #[arg(value_name = "DIR")]
        folders: Vec<PathBuf>,
    },
    /// Drafts a recipe from a project's build files, and writes it to the recipe folder
    New(new::Args),
}

pub(crate) fn run(args: Args, global: &Global) -> Result<Status> {
    let is_json = global.format.is_json()?;
    match args.action {
        Action::Check { folders } => check::run(folders, global, is_json),
        Action::New(args) => new::run(args, global, is_json),
    }
}
