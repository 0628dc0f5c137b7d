//! `gfxforge modules`.

mod modulefile;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use gfxforge_build::{Package, Plan, search_paths};
use gfxforge_store::{Content, place};
use serde_json::json;

use self::modulefile::Modulefile;
use super::run::prefix_variable;
use crate::cells::WholeCell;
use crate::global::Global;
use crate::output::{self, Status};

/// Builds and verifies, then writes modulefiles for Lmod and Environment Modules
///
/// Each root, and all that it links to or runs, gets a module NAME/VERSION-HASH in Lua and in Tcl.
/// The modules of other builds stay, and a file that this command did not write is never replaced.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder for `module use`
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    cell: WholeCell,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<Status> {
    args.cell.write_to(&args.folder, global, |workshop, plan, folder| {
        let (packages, mut files) = (plan.runtime_packages(), BTreeMap::new());
        for package in &packages {
            let (name, module) = (module_name(*package), describe(*package, plan));
            workshop.store.keep(&format!("the module {name} in {}", folder.display()), vec![package.id().clone()])?;
            files.insert(format!("{name}.lua"), Content::Bytes(module.lua().into_bytes(), 0o644));
            files.insert(name, Content::Bytes(module.tcl().into_bytes(), 0o644));
        }
        place(folder, "modules", &files, false)?;

        let roots: Vec<String> = plan.graph.roots.iter().map(|&root| module_name(plan.package(root))).collect();
        if global.format.is_json()? {
            let modules: Vec<String> = packages.into_iter().map(module_name).collect();
            return output::print_json(
                &json!({ "format": 1, "verdict": "complete", "folder": folder, "modules": modules, "roots": roots }),
            );
        }
        let folder = folder.to_string_lossy();
        output::print(&format!("module use {}\nmodule load {}\n", shlex::try_quote(&folder)?, roots.join(" ")))
    })
}

fn module_name(package: Package<'_>) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    let version = package.node().version.to_string().replace(|c| !is_plain(c), "_");
    format!("{}/{version}-{}", package.id().name(), &package.id().hash()[..7])
}

fn describe(package: Package<'_>, plan: &Plan) -> Modulefile {
    let (node, prefix) = (package.node(), package.prefix());
    let linked = node.dependencies.iter().filter(|edge| edge.types.is_linked());
    let folders = search_paths(&[prefix]).into_iter().flat_map(|(name, folders)| {
        folders.into_iter().rev().map(move |folder| (name, folder.display().to_string()))
    });
    let variable =
        Some(prefix_variable(package)).filter(|name| !name.starts_with(char::is_numeric));
    Modulefile {
        name: node.name.clone(),
        about: [node.to_string()].into_iter().chain(node.recipe.description.clone()).collect(),
        dependencies: linked.map(|edge| module_name(plan.package(edge.node))).collect(),
        folders: folders.collect(),
        variable: variable.map(|name| (name, prefix.display().to_string())),
    }
}
