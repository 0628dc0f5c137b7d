//! What the suites measure with.

use std::time::Instant;

use anyhow::{Context, Result};

/// The median wall time of `runs` calls of `work`, in seconds.
pub(super) fn median_seconds(runs: usize, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..runs {
        let start = Instant::now();
        work()?;
        times.push(start.elapsed().as_secs_f64());
    }
    median(times)
}

pub(super) fn median(mut times: Vec<f64>) -> Result<f64> {
    times.sort_by(f64::total_cmp);
    times.get(times.len() / 2).copied().context("no run was made")
}

/// The user and system time of every process that has been waited for, with its descendants.
pub(super) fn children_cpu_seconds() -> Result<f64> {
    const TICKS_PER_SECOND: f64 = 100.0;
    let status = std::fs::read_to_string("/proc/self/stat")?;
    let (_, after_name) = status.rsplit_once(") ").context("cannot read /proc/self/stat")?;
    let ticks = after_name.split(' ').skip(13).take(2).map(str::parse::<f64>);
    Ok(ticks.sum::<Result<f64, _>>()? / TICKS_PER_SECOND)
}
