//! `gfxforge build`.

use anyhow::Result;
use gfxforge_verify::policy::Scope;

use crate::cells::{BuildOptions, Judge, RequestArgs, Workshop};
use crate::global::Global;
use crate::output::Status;
use crate::policy::PolicyArgs;
use crate::reports::Reports;

/// Builds one variant of the stack, then verifies it
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    request: RequestArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    reports: Reports,
    #[command(flatten)]
    options: BuildOptions,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<Status> {
    args.reports.guard(|| {
        let request = args.request.request(global)?;
        let judge = Judge { policy: args.policy.load()?, scope: Scope::Whole, test: false };
        let workshop = Workshop::open(global)?;
        let orders = [workshop.order(request)?];
        let plans = workshop.plan(&orders, Some(&args.options))?;
        let cells = judge.complete(&workshop, &orders, &plans, &args.options)?;
        args.reports.emit(&cells, global)?;
        Ok(workshop.conclude(cells.outcome().into()))
    })
}
