//! `gfxforge cache prune`.

use std::time::Duration;

use anyhow::{Result, ensure};
use gfxforge_launcher::Size;
use gfxforge_store::{Cache, PrunePolicy};
use serde_json::json;

use crate::output::{self, Status};

/// Removes the oldest builds and compiled passes from each cache
///
/// A build stays for as long as one that was made with it does.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("limit").multiple(true).required(true))]
pub(super) struct Args {
    /// Removes what was pushed this many days ago, or more
    #[arg(long, group = "limit", value_name = "DAYS")]
    older_than: Option<u32>,
    /// Removes the oldest until the rest is no larger than this, such as 200G
    #[arg(long, group = "limit", value_name = "SIZE", value_parser = size_with_unit)]
    max_size: Option<Size>,
    /// Only lists what would be removed
    #[arg(short = 'n', long)]
    dry_run: bool,
}

/// `200` where `200G` was meant would empty the cache.
fn size_with_unit(text: &str) -> Result<Size, String> {
    let size: Size = text.parse()?;
    if size.0 > 0 && !text.trim_end().ends_with(char::is_alphabetic) {
        return Err(format!("give a unit, as in {text}G, or {text}B for bytes"));
    }
    Ok(size)
}

pub(super) fn run(args: &Args, caches: &[&Cache], is_json: bool) -> Result<Status> {
    let policy = PrunePolicy {
        older_than: args.older_than.map(|days| Duration::from_hours(u64::from(days) * 24)),
        max_bytes: args.max_size.map(|size| size.0),
        dry_run: args.dry_run,
    };
    let (mut results, mut errors) = (Vec::new(), Vec::new());
    for cache in caches {
        let pruned = cache.prune(policy).map_err(|error| errors.push(error.to_string()));
        let Ok(pruned) = pruned else { continue };
        let bytes: u64 = pruned.removed.iter().map(|object| object.bytes).sum();
        let names: Vec<&str> = pruned.removed.iter().map(|object| &*object.name).collect();
        if is_json {
            results.push(
                json!({ "cache": cache.to_string(), "removed": names, "bytes": bytes, "kept_bytes": pruned.kept_bytes }),
            );
            continue;
        }
        let builds = names.iter().filter_map(|n| n.strip_prefix("entries/")?.strip_suffix(".json"));
        let builds: String = builds.map(|build| format!("{build}\n")).collect();
        let passes = names.iter().filter(|name| name.starts_with("passes/")).count();
        output::print(&format!(
            "{builds}{cache}: {} {} with {passes} compiled passes; {} stay\n",
            if args.dry_run { "would free" } else { "freed" },
            Size(bytes),
            Size(pruned.kept_bytes),
        ))?;
    }
    ensure!(errors.len() < caches.len(), "{}", errors.join("\n"));
    errors.iter().for_each(|error| output::note(&format!("error: {error}")));
    if is_json {
        output::print_json(
            &json!({ "format": 1, "dry_run": args.dry_run, "caches": results, "errors": errors }),
        )?;
    }
    Ok(if errors.is_empty() { Status::Whole } else { Status::NotWhole })
}
