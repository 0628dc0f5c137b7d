//! From concretized cells to jobs. Nothing here starts a compiler or hashes a source.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use gfxforge_report::pipeline::{Graph, Invocation, PackageNode, Plan, PlannedCell};

use crate::cells::Order;
use crate::cli::Global;

/// With the shared jobs and the last one, this stays within GitHub's 256 for a run.
pub(super) const MAX_JOBS: u16 = 200;

pub(super) fn plan(orders: &[Order], max_jobs: u16, test: bool) -> Plan {
    let mut plan = Plan::new(&graph(orders), max_jobs.into());
    if test {
        plan.cells
            .iter_mut()
            .flat_map(|job| &mut job.runs)
            .for_each(|run| run.push("--test".into()));
    }
    plan
}

/// Two cells share a package when it, its toolchain requests and all under it are the same.
fn graph(orders: &[Order]) -> Graph {
    let mut graph = Graph::default();
    let mut known: BTreeMap<(String, Vec<usize>), usize> = BTreeMap::new();
    for order in orders {
        // An external has no package: there is nothing to build.
        let mut packages: Vec<Option<usize>> = Vec::new();
        for node in &order.graph.nodes {
            let dependencies: Vec<usize> =
                node.dependencies.iter().filter_map(|edge| packages[edge.node]).collect();
            let toolchains = node.toolchain_requests.iter().map(|request| format!(" %{request}"));
            let identity =
                (format!("{node}{}", toolchains.collect::<String>()), dependencies.clone());
            packages.push(node.external.is_none().then(|| {
                *known.entry(identity).or_insert_with(|| {
                    let memory = node.recipe.build.as_ref().and_then(|build| build.memory);
                    graph.packages.push(PackageNode {
                        name: node.name.clone(),
                        dependencies,
                        memory,
                    });
                    graph.packages.len() - 1
                })
            }));
        }
        let packages = packages.into_iter().flatten().collect();
        graph.cells.push(PlannedCell { name: order.cell.name.clone(), packages });
    }
    graph
}

/// The options that lead a job to the same matrix, and those of `flags` that are on.
pub(super) fn invocation(
    global: &Global,
    file: Option<&Path>,
    flags: &[(&str, bool)],
) -> Result<Invocation> {
    // Jobs start in their own copy of this folder.
    let here = std::env::current_dir().context("cannot tell the current folder")?;
    let portable = |name, path: &Path| match path.strip_prefix(&here) {
        Ok(inside) => option(name, &Path::new(".").join(inside)),
        Err(_) => option(name, path),
    };
    let recipes = global.recipes.iter().map(|folder| portable("recipes", folder));
    Ok(Invocation {
        common: recipes.chain(file.map(|file| portable("file", file))).collect::<Result<_>>()?,
        matrix: flags.iter().filter(|(_, on)| *on).map(|(flag, _)| (*flag).to_owned()).collect(),
    })
}

/// `--NAME=PATH`, for a script.
pub(super) fn option(name: &str, path: &Path) -> Result<String> {
    let text =
        path.to_str().with_context(|| format!("{path:?} is not UTF-8, so a job cannot name it"))?;
    Ok(format!("--{name}={text}"))
}
