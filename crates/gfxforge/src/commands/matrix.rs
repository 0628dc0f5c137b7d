//! `gfxforge matrix`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, bail};
use gfxforge_build::Plan;
use gfxforge_verify::policy::Scope;
use serde_json::json;

use crate::cells::matrix::LoadedMatrix;
use crate::cells::{BuildOptions, Extent, Judge, Order, Workshop, package_row};
use crate::global::Global;
use crate::output::{self, Status};
use crate::policy::PolicyArgs;
use crate::reports::Reports;

/// The options that mean nothing where nothing is built or reported.
const OF_A_RUN: [&str; 9] = [
    "files",
    "verbose",
    "deny",
    "waivers",
    "jobs",
    "memory",
    "timings",
    "no_launcher",
    "keep_work",
];

/// Builds and verifies every cell of a matrix file, and ends in a grid
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The matrix file [default: matrix.toml beside the recipes]
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Lists the cells, and builds nothing
    #[arg(long, conflicts_with_all = OF_A_RUN)]
    list: bool,
    /// Takes only part I of N; cells that share work stay together
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Takes only this cell; may repeat
    #[arg(long = "cell", value_name = "NAME")]
    cells: Vec<String>,
    /// Builds only this package of each cell, with all under it, and verifies nothing; may repeat
    #[arg(long = "package", value_name = "NAME", conflicts_with_all = ["list", "test", "files", "deny", "waivers"])]
    packages: Vec<String>,
    /// Also runs each recipe's test command
    #[arg(long)]
    test: bool,
    /// Writes the lock file beside the matrix file, and builds nothing
    #[arg(long, conflicts_with_all = ["list", "shard", "cells", "packages", "test", "locked"])]
    #[arg(conflicts_with_all = OF_A_RUN)]
    lock: bool,
    /// Refuses to build anything but what the lock file says
    #[arg(long)]
    locked: bool,
    /// Builds each cell in a Slurm job, and waits; -j and --memory are then for each job
    #[arg(long, conflicts_with_all = ["list", "lock", "packages", "timings"])]
    slurm: bool,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    reports: Reports,
    #[command(flatten)]
    options: BuildOptions,
}

#[derive(Clone, Copy)]
struct Shard {
    number: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
        match numbers {
            Some((number, count)) if (1..=count).contains(&number) && count <= 10_000 => {
                Ok(Self { number, count })
            }
            _ => Err("write I/N, with I from 1 to N and N at most 10000, as in 2/4"),
        }
    }
}

pub(crate) fn run(args: Args, global: &Global) -> Result<Status> {
    args.reports.guard(|| carry_out(&args, global))
}

fn carry_out(args: &Args, global: &Global) -> Result<Status> {
    let is_part = args.shard.is_some() || !args.cells.is_empty();
    let workshop = Workshop::open(global)?;
    // The lock file knows no test dependencies.
    let load = |tests: bool| -> Result<LoadedMatrix> {
        let mut matrix =
            LoadedMatrix::load(global, &workshop.repository, args.file.as_deref(), tests)?;
        select(&mut matrix.orders, args)?;
        Ok(matrix)
    };
    if args.slurm {
        return on_slurm(args, global, &workshop, load(false)?);
    }
    let plan = |matrix: &LoadedMatrix| workshop.plan(&matrix.orders, Some(&args.options));
    let check_lock = |matrix: &LoadedMatrix| -> Result<Vec<Plan>> {
        let plans = plan(matrix)?;
        matrix.check_lock(&plans, is_part)?;
        Ok(plans)
    };
    let mut matrix = load(args.test)?;
    let followed =
        if args.lock || args.locked { None } else { matrix.follow_lock(&workshop.repository)? };
    let policy = args.policy.and(&matrix.policy).load()?;
    let checked = match (args.locked, args.test) {
        (true, false) => Some(check_lock(&matrix)?),
        (true, true) => check_lock(&load(false)?).map(|_| None)?,
        (false, _) => None,
    };
    if args.list {
        return list(&matrix.orders, global);
    }
    let plans = checked.map_or_else(|| plan(&matrix), Ok)?;
    followed.inspect(|lock| matrix.tell_of_edits(lock, &plans));
    if args.lock {
        return write_lock(&matrix, &plans, global);
    }
    if !args.packages.is_empty() {
        return build_packages(&workshop, &matrix.orders, &plans, args, global);
    }
    let scope = if is_part { Scope::Part } else { Scope::Whole };
    let judge = Judge { policy, scope, test: args.test };
    let cells = judge.complete(&workshop, &matrix.orders, &plans, &args.options)?;
    args.reports.emit(&cells, global)?;
    Ok(workshop.conclude(cells.outcome().into()))
}

#[cfg(feature = "orchestrator")]
fn on_slurm(
    args: &Args,
    global: &Global,
    workshop: &Workshop<'_>,
    mut matrix: LoadedMatrix,
) -> Result<Status> {
    if !args.locked {
        matrix.follow_lock(&workshop.repository)?;
    }
    // A mistake in a waiver should show before any job is queued.
    args.policy.and(&matrix.policy).load()?;
    let (cells, failed_pushes) = super::ci::slurm::submit(
        global,
        &matrix,
        &args.options,
        &args.policy,
        args.test,
        args.locked,
    )?;
    args.reports.emit(&cells, global)?;
    Ok(crate::cells::after_pushes(cells.outcome().into(), &failed_pushes))
}

#[cfg(not(feature = "orchestrator"))]
fn on_slurm(_: &Args, _: &Global, _: &Workshop<'_>, _: LoadedMatrix) -> Result<Status> {
    bail!("--slurm needs a gfxforge that was compiled with the feature `orchestrator`")
}

fn select(orders: &mut Vec<Order>, args: &Args) -> Result<()> {
    if let Some(name) =
        args.cells.iter().find(|name| orders.iter().all(|order| order.cell.name != **name))
    {
        let hint =
            gfxforge_util::suggest(name, orders.iter().map(|order| order.cell.name.as_str()));
        bail!("the matrix has no cell `{name}`; {}", hint.as_deref().unwrap_or("it has no cell"));
    }
    orders.retain(|order| args.cells.is_empty() || args.cells.contains(&order.cell.name));
    if let Some(Shard { number, count }) = args.shard {
        let work: Vec<Vec<String>> =
            orders.iter().map(|order| gfxforge_concretize::shared_work(&order.graph)).collect();
        let shard = gfxforge_concretize::split(&work, count).into_iter().nth(number - 1);
        let shard = shard.unwrap_or_default();
        let kept =
            std::mem::take(orders).into_iter().enumerate().filter(|(at, _)| shard.contains(at));
        *orders = kept.map(|(_, order)| order).collect();
    }
    Ok(())
}

fn list(orders: &[Order], global: &Global) -> Result<Status> {
    let cells = orders.iter().map(|order| &order.cell);
    if global.format.is_json()? {
        let entry = |cell: &gfxforge_report::Cell| json!({ "name": cell.name, "spec": cell.spec, "expected": cell.expected, "expected_code": cell.expected_code, "also_expected": cell.also_expected });
        output::print_json(&json!({ "format": 1, "cells": cells.map(entry).collect::<Vec<_>>() }))?;
    } else {
        let row = |cell: &gfxforge_report::Cell| {
            let codes: Vec<_> = cell.expected_codes().iter().map(|code| code.name()).collect();
            let expected =
                cell.expected_code.map(|_| format!("must fail with {}", codes.join(" and ")));
            vec![cell.name.clone(), cell.spec.clone(), expected.unwrap_or_default()]
        };
        output::print(&output::columns(&cells.map(row).collect::<Vec<_>>()))?;
    }
    Ok(Status::Whole)
}

fn write_lock(matrix: &LoadedMatrix, plans: &[Plan], global: &Global) -> Result<Status> {
    let (is_json, file) = (global.format.is_json()?, matrix.lock_file());
    // A file that cannot be read may be a later release's.
    if file.exists() {
        gfxforge_concretize::Lock::read(&file)
            .context("the lock file is left as it is, unless you remove it")?;
    }
    gfxforge_store::write_atomically(&file, matrix.lock(plans).to_json().as_bytes())?;
    if is_json {
        output::print_json(&json!({ "format": 1, "lock": file.to_string_lossy() }))?;
    } else {
        output::print(&format!("wrote {}\n", file.display()))?;
    }
    Ok(Status::Whole)
}

fn build_packages(
    workshop: &Workshop<'_>,
    orders: &[Order],
    plans: &[Plan],
    args: &Args,
    global: &Global,
) -> Result<Status> {
    let is_json = global.format.is_json()?;
    let all = || plans.iter().flat_map(Plan::packages);
    if let Some(name) =
        args.packages.iter().find(|name| all().all(|each| each.id().name() != *name))
    {
        bail!("--package: none of these cells has `{name}`");
    }
    let outcomes =
        workshop.build(orders, plans, &args.options, Extent::Packages(&args.packages))?;
    let ended: BTreeMap<_, _> =
        all().filter_map(|each| Some((each.id(), (each, outcomes.get(each.id())?)))).collect();
    let failures: Vec<String> =
        ended.values().filter_map(|(package, outcome)| outcome.failure(*package)).collect();
    failures.iter().for_each(|failure| output::note(&format!("error: {failure}")));
    let rows: Vec<_> =
        ended.values().map(|(package, outcome)| package_row(*package, outcome)).collect();
    if is_json {
        output::print_json(&json!({ "format": 1, "packages": rows }))?;
    } else {
        let line = |row: &gfxforge_report::Package| {
            vec![format!("{:?}", row.status).to_lowercase(), row.prefix.display().to_string()]
        };
        output::print(&output::columns(&rows.iter().map(line).collect::<Vec<_>>()))?;
    }
    Ok(workshop.conclude(if failures.is_empty() { Status::Whole } else { Status::NotWhole }))
}
