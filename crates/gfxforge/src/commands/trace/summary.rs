//! Adds up a trace's events by name.

use std::collections::HashMap;

use serde::Serialize;

/// One timed event. Times are in microseconds.
pub(super) struct Span {
    pub category: String,
    pub name: String,
    pub start: f64,
    pub duration: f64,
    pub flops: Option<f64>,
    pub bytes: Option<f64>,
}

#[derive(Serialize)]
pub(super) struct Summary {
    format: u32,
    pub events: u64,
    pub kernels: u64,
    pub dropped_events: u64,
    pub lost_events: u64,
    pub total_us: f64,
    /// From the first start to the last end.
    pub span_us: f64,
    /// The longest first.
    pub rows: Vec<Row>,
}

#[derive(Serialize)]
pub(super) struct Row {
    pub name: String,
    category: String,
    pub count: u64,
    pub share: f64,
    pub total_us: f64,
    pub mean_us: f64,
    pub min_us: f64,
    pub max_us: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gflops: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gbytes_per_s: Option<f64>,
}

/// An amount, and the time of the events that state one.
#[derive(Default)]
struct Rate {
    amount: f64,
    time: f64,
}

impl Rate {
    fn add(&mut self, amount: Option<f64>, time: f64) {
        if let Some(amount) = amount {
            self.amount += amount;
            self.time += time;
        }
    }

    fn billions_a_second(&self) -> Option<f64> {
        (self.time > 0.0).then(|| self.amount / self.time / 1e3)
    }
}

#[derive(Default)]
struct Total {
    count: u64,
    time: f64,
    least: f64,
    most: f64,
    flops: Rate,
    bytes: Rate,
}

/// Its size follows the number of names, not of events.
#[derive(Default)]
pub(super) struct Tally {
    /// By category and name.
    totals: HashMap<(String, String), Total>,
    extent: Option<(f64, f64)>,
    pub dropped_events: u64,
    pub lost_events: u64,
}

impl Tally {
    pub(super) fn add(&mut self, span: Span) {
        let Span { category, name, start, duration, flops, bytes } = span;
        let total = self.totals.entry((category, name)).or_default();
        total.least = if total.count == 0 { duration } else { total.least.min(duration) };
        total.most = total.most.max(duration);
        total.count += 1;
        total.time += duration;
        total.flops.add(flops, duration);
        total.bytes.add(bytes, duration);
        let (first, last) = self.extent.unwrap_or((start, start));
        self.extent = Some((first.min(start), last.max(start + duration)));
    }

    pub(super) fn summary(self) -> Summary {
        let mut totals: Vec<_> = self.totals.into_iter().collect();
        totals.sort_by(|(a_key, a), (b_key, b)| b.time.total_cmp(&a.time).then(a_key.cmp(b_key)));
        let total_us = totals.iter().fold(0.0, |sum, (_, total)| sum + total.time);
        let row = |((category, name), total): ((String, String), Total)| Row {
            name,
            category,
            count: total.count,
            share: if total_us > 0.0 { total.time / total_us } else { 0.0 },
            total_us: total.time,
            mean_us: total.time / total.count as f64,
            min_us: total.least,
            max_us: total.most,
            gflops: total.flops.billions_a_second(),
            gbytes_per_s: total.bytes.billions_a_second(),
        };
        let rows: Vec<Row> = totals.into_iter().map(row).collect();
        let kernels = rows.iter().filter(|row| row.category.eq_ignore_ascii_case("kernel"));
        Summary {
            format: 1,
            events: rows.iter().map(|row| row.count).sum(),
            kernels: kernels.map(|row| row.count).sum(),
            dropped_events: self.dropped_events,
            lost_events: self.lost_events,
            total_us,
            span_us: self.extent.map_or(0.0, |(first, last)| last - first),
            rows,
        }
    }
}
