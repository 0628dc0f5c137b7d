//! `--timings`: where a run's time went.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use gfxforge_report::{Span, Timings};

use super::order::Outcomes;
use crate::output;

/// Prints the table, and writes the chart.
pub(super) fn show(outcomes: &Outcomes, chart: &Path) -> Result<()> {
    let spans = outcomes.iter().flat_map(|(id, outcome)| {
        outcome.spans.iter().map(move |span| Span {
            package: format!("{}/{}", id.name(), &id.hash()[..7]),
            phase: span.phase.name().to_owned(),
            start: span.start.as_secs_f64(),
            end: span.end.as_secs_f64(),
        })
    });
    let timings = Timings::new(spans.collect());
    chart
        .parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(chart, timings.html()))
        .with_context(|| format!("cannot write the chart {}", chart.display()))?;
    output::note(&format!("{}chart: {}", timings.text(), chart.display()));
    Ok(())
}
