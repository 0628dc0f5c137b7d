//! `gfxforge trace`.

mod read;
mod summary;

use std::path::PathBuf;

use anyhow::Result;

use self::summary::{Row, Summary};
use crate::global::Global;
use crate::output::{self, Status};

/// Prints the time by kernel in a Chrome trace, such as FORGE_TRACE writes
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The trace, or - for standard input
    file: PathBuf,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<Status> {
    let is_json = global.format.is_json()?;
    let summary = read::summarize(&args.file)?;
    if is_json {
        output::print_json(&summary)?;
    } else {
        output::print(&text(&summary))?;
    }
    Ok(Status::Whole)
}

fn text(summary: &Summary) -> String {
    let header = ["share", "total ms", "count", "mean us", "min us", "max us", "rate", "name"];
    let mut rows = vec![header.map(str::to_owned)];
    rows.extend(summary.rows.iter().map(cells));
    // Numbers are read from the right.
    for column in 0..header.len() - 1 {
        let width = rows.iter().map(|row| row[column].len()).max().unwrap_or_default();
        rows.iter_mut().for_each(|row| row[column] = format!("{:>width$}", row[column]));
    }
    let mut text: String = rows.iter().map(|row| row.join("  ") + "\n").collect();

    let Summary { events, kernels, total_us, span_us, .. } = summary;
    text += &format!(
        "\n{events} events, {kernels} of them kernels: {:.3} ms of work within {:.3} ms\n",
        total_us / 1e3,
        span_us / 1e3
    );
    if summary.dropped_events != 0 {
        text += &format!("{} more were dropped at the trace's cap\n", summary.dropped_events);
    }
    if summary.lost_events != 0 {
        text += &format!("{} more were lost by the profiler\n", summary.lost_events);
    }
    text
}

fn cells(row: &Row) -> [String; 8] {
    let flops = row.gflops.map(|rate| format!("{rate:.1} GFLOP/s"));
    let bytes = row.gbytes_per_s.map(|rate| format!("{rate:.1} GB/s"));
    [
        format!("{:.1}%", 100.0 * row.share),
        format!("{:.3}", row.total_us / 1e3),
        row.count.to_string(),
        format!("{:.1}", row.mean_us),
        format!("{:.1}", row.min_us),
        format!("{:.1}", row.max_us),
        flops.or(bytes).unwrap_or_default(),
        row.name.replace(char::is_control, " "),
    ]
}
