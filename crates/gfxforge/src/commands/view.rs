//! `gfxforge view`.

use std::path::PathBuf;

use anyhow::Result;
use gfxforge_store::{PackageId, View, place};
use serde_json::json;

use crate::cells::WholeCell;
use crate::global::Global;
use crate::output::{self, Status};
use crate::patience::patiently;

/// Builds and verifies, then merges the packages into one prefix to point at or ship
///
/// The prefix has the roots and all that they link to or run. Run the command again to bring it up
/// to date. It never replaces a file that it did not write.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder that is to be the prefix
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Copies the files, so that the prefix needs no store [default: links into the store]
    #[arg(long)]
    copy: bool,
    /// Leaves out a file or folder of every package, or of one; may repeat
    #[arg(long, value_name = "[PACKAGE:]PATH")]
    exclude: Vec<String>,
    #[command(flatten)]
    cell: WholeCell,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<Status> {
    args.cell.write_to(&args.folder, global, |workshop, plan, folder| {
        let (store, packages) = (&workshop.store, plan.runtime_packages());
        let (externals, built): (Vec<_>, Vec<_>) =
            packages.into_iter().partition(|each| each.node().external.is_some());
        let members: Vec<PackageId> = built.iter().map(|each| each.id().clone()).collect();
        let view = View { store, members: &members, folder, copies: args.copy, excluded: &args.exclude };
        let request = format!("the view in {}", folder.display());
        let merged = patiently(&format!("writing {}", folder.display()), || -> Result<_> {
            let merged = view.merge()?;
            store.keep_also(&request, members.clone())?;
            place(folder, "view", &merged.files, true)?;
            Ok(merged)
        })?;
        let needs_store = !args.copy || !merged.tied_to_store.is_empty();
        store.keep(&request, if needs_store { members.clone() } else { Vec::new() })?;

        for each in &externals {
            let (name, prefix) = (each.id().name(), each.prefix().display());
            output::note(&format!("note: the external {name} stays in {prefix}"));
        }
        for path in &merged.excluded_in_vain {
            output::note(&format!("warning: --exclude {path} matches nothing; give a path from the top of a prefix"));
        }
        for (name, package) in &merged.stranded {
            output::note(&format!("warning: {name} looks for libraries in {package}, which the view lacks; give that dependency the type \"link\""));
        }
        if args.copy {
            for name in &merged.tied_to_folder {
                output::note(&format!("warning: {name} names this folder, and works only at this path"));
            }
            for name in &merged.tied_to_store {
                output::note(&format!("warning: {name} names the store, and may need it"));
            }
        }
        if global.format.is_json()? {
            let externals: Vec<_> = externals.iter().map(|each| json!({ "name": each.id().name(), "prefix": each.prefix() })).collect();
            return output::print_json(&json!({
                "format": 1, "verdict": "complete", "prefix": folder, "packages": members, "externals": externals,
                "files": merged.files.len(), "tied_to_folder": merged.tied_to_folder, "tied_to_store": merged.tied_to_store,
            }));
        }
        let names: Vec<&str> = members.iter().map(PackageId::name).collect();
        output::print(&format!("{} has {}\n", folder.display(), names.join(", ")))
    })
}
