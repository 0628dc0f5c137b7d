//! From this command line to those of its jobs.

use std::path::Path;

use anyhow::Result;
use gfxforge_ci::{Graph, Invocation, Plan, portable_option};

use crate::cells::Order;
use crate::global::Global;

pub(super) fn plan(orders: &[Order], max_jobs: u16, test: bool) -> Plan {
    let graph = Graph::of(orders.iter().map(|order| (order.cell.name.as_str(), &order.graph)));
    let mut plan = Plan::new(&graph, max_jobs.into());
    if test {
        plan.add_to_cell_jobs(&["--test".to_owned()]);
    }
    plan
}

/// The options that lead a job to the same matrix, and those of `flags` that are on.
pub(super) fn invocation(
    global: &Global,
    file: Option<&Path>,
    flags: &[(&str, bool)],
) -> Result<Invocation> {
    let recipes = global.recipes.iter().map(|folder| portable_option("recipes", folder));
    let file = file.map(|file| portable_option("file", file));
    Ok(Invocation {
        common: recipes.chain(file).collect::<Result<_>>()?,
        matrix: flags.iter().filter(|(_, on)| *on).map(|(flag, _)| (*flag).to_owned()).collect(),
    })
}
