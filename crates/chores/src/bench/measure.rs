//! What the suites measure with.

use std::process::Child;
use std::time::{Duration, Instant};
use std::{fs, thread};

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
    let status = fs::read_to_string("/proc/self/stat")?;
    let (_, after_name) = status.rsplit_once(") ").context("cannot read /proc/self/stat")?;
    let ticks = after_name.split(' ').skip(13).take(2).map(str::parse::<f64>);
    Ok(ticks.sum::<Result<f64, _>>()? / TICKS_PER_SECOND)
}

/// The most anonymous memory seen, looking every millisecond. Mapped files are not heap.
pub(super) fn peak_heap_megabytes(mut child: Child) -> Result<u64> {
    let mut peak = 0;
    while child.try_wait()?.is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let field = status.lines().find_map(|line| line.strip_prefix("RssAnon:"));
        let kibibytes =
            field.and_then(|field| field.split_whitespace().next()?.parse::<u64>().ok());
        peak = peak.max(kibibytes.unwrap_or(0));
        thread::sleep(Duration::from_millis(1));
    }
    Ok((peak * 1024).div_ceil(1_000_000))
}
