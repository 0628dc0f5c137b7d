//! `gfxforge build`.

use anyhow::Result;

use super::Reports;
use crate::cells::{BuildOptions, RequestArgs, Workshop};
use crate::cli::Global;
use crate::output::Status;

/// Builds one variant of the stack, then verifies it
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    request: RequestArgs,
    #[command(flatten)]
    reports: Reports,
    #[command(flatten)]
    options: BuildOptions,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<Status> {
    let request = args.request.request()?;
    let workshop = Workshop::open(global)?;
    let orders = [workshop.order(request)?];
    let plans = workshop.plan(&orders, args.options.install_deps)?;
    let cells = workshop.complete(&orders, &plans, &args.options, false)?;
    args.reports.emit(&cells, global)?;
    Ok(cells.outcome().into())
}
