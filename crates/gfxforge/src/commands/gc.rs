//! `gfxforge gc`.

use std::time::Duration;

use anyhow::Result;
use gfxforge_store::{Garbage, GcPolicy, Store};
use indicatif::DecimalBytes;

use crate::global::Global;
use crate::output::{self, Status};

/// Removes the builds that newer ones have superseded, and the remains of interrupted ones
///
/// The latest whole build of each request is kept, with all that it was built with.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Also removes the builds that nobody has asked for in this many days
    #[arg(long, value_name = "DAYS")]
    unused_for: Option<u32>,
    /// Removes every build, and empties the compile cache
    #[arg(long, conflicts_with = "unused_for")]
    all: bool,
    /// Only lists what would be removed
    #[arg(short = 'n', long)]
    dry_run: bool,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<Status> {
    let is_json = global.format.is_json()?;
    let days = if args.all { Some(0) } else { args.unused_for };
    let unused_for = days.map(|days| Duration::from_secs(u64::from(days) * 24 * 60 * 60));
    let store = Store::open_existing(&global.store_root()?)?;
    let garbage = store.collect_garbage(GcPolicy { unused_for, dry_run: args.dry_run }, || {
        output::note("waiting for the other processes that use the store");
    })?;
    if !args.dry_run {
        let passes = gfxforge_launcher::Cache::in_store(store.root());
        if args.all {
            passes.clear()?;
        }
        passes.trim()?;
    }

    let bytes: u64 = garbage.iter().map(|each| each.bytes).sum();
    if is_json {
        output::print_json(
            &serde_json::json!({ "format": 1, "dry_run": args.dry_run, "removed": garbage, "bytes": bytes }),
        )?;
    } else {
        let row = |each: &Garbage| {
            vec![DecimalBytes(each.bytes).to_string(), each.path.display().to_string()]
        };
        let rows = output::columns(&garbage.iter().map(row).collect::<Vec<_>>());
        output::print(&format!(
            "{rows}{} {}\n",
            if args.dry_run { "would free" } else { "freed" },
            DecimalBytes(bytes)
        ))?;
    }
    Ok(Status::Whole)
}
