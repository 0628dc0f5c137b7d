//! `gfxforge site`.

mod draft;
mod install;

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::json;

use self::install::Install;
use crate::draft::write_new;
use crate::global::Global;
use crate::output::{self, Status};

/// Drafts site.toml, the file of what is particular to this machine
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Drafts site.toml from an installed ROCm: its compiler, and its libraries as externals
    New {
        /// ROCm's folder [default: that of the first hipcc or amdclang++ that `doctor` lists]
        #[arg(value_name = "DIR")]
        rocm: Option<PathBuf>,
        /// Prints the draft, and writes nothing
        #[arg(long)]
        print: bool,
    },
}

pub(crate) fn run(args: Args, global: &Global) -> Result<Status> {
    let is_json = global.format.is_json()?;
    let Action::New { rocm, print } = args.action;
    let install = Install::read(&rocm.map_or_else(|| usual_rocm(global), Ok)?)?;
    // Recipes that do not load yet only keep the draft from being fitted to them.
    let text = draft::render(&install, &global.repository().unwrap_or_default());

    let folder = global.recipes.first().cloned().unwrap_or_else(|| "recipes".into());
    let file = folder.join("site.toml");
    if !print {
        write_new(&file, &text)?;
    }
    if is_json {
        let file = (!print).then(|| file.to_string_lossy());
        output::print_json(&json!({ "format": 1, "file": file, "site": text }))?;
    } else {
        output::print(&if print { text } else { format!("wrote {}\n", file.display()) })?;
    }
    Ok(Status::Whole)
}

/// The ROCm that a build would use if there were no site file.
fn usual_rocm(global: &Global) -> Result<PathBuf> {
    let store = global.open_store()?;
    let memo = store.memo();
    let planner = gfxforge_build::Planner::new(&store, &memo, &Default::default(), true);
    let root = planner.rocm_toolchain().map(|toolchain| toolchain.root().to_owned());
    root.context(
        "no hipcc or amdclang++ works here; name ROCm's folder, as in `site new /opt/rocm`",
    )
}
