//! From the times of many candidates to the few kernels that are worth building.

use std::collections::{BTreeMap, BTreeSet};

use crate::logic::Row;
use crate::problem::{Kind, Size};
use crate::solution::Kernel;

/// A kernel must gain this much, as a share of one size's best speed, to earn its build time.
const WORTHWHILE: f64 = 0.03;

/// The fastest row for each size, using at most `most_kernels` kernels for each kind of problem.
pub(crate) fn best_rows(timed: &[Row], most_kernels: usize) -> Vec<Row> {
    let mut kinds: BTreeMap<Kind, BTreeMap<Size, Vec<Row>>> = BTreeMap::new();
    for row in timed {
        if let (Some(size), Some(_)) = (row.size, row.microseconds) {
            kinds.entry(row.kind).or_default().entry(size).or_default().push(*row);
        }
    }
    let mut best = Vec::new();
    for sizes in kinds.values() {
        let kept = keep(sizes, most_kernels);
        best.extend(sizes.values().filter_map(|rows| fastest(rows, &kept)));
    }
    best
}

fn time(row: &Row) -> f64 {
    row.microseconds.unwrap_or(f64::INFINITY)
}

/// The fallback is always there to be had.
fn fastest(rows: &[Row], kept: &BTreeSet<Kernel>) -> Option<Row> {
    let usable = |row: &&Row| row.solution.is_none_or(|solution| kept.contains(&solution.kernel));
    rows.iter().filter(usable).min_by(|a, b| time(a).total_cmp(&time(b))).copied()
}

/// Starts with every kernel, and drops the one that is missed least until all are missed enough.
fn keep(sizes: &BTreeMap<Size, Vec<Row>>, most: usize) -> BTreeSet<Kernel> {
    let mut kept: BTreeSet<Kernel> =
        sizes.values().flatten().filter_map(|row| Some(row.solution?.kernel)).collect();
    let best: Vec<f64> =
        sizes.values().map(|rows| rows.iter().map(time).fold(f64::INFINITY, f64::min)).collect();
    let score = |kept: &BTreeSet<Kernel>| -> f64 {
        let shares = sizes.iter().zip(&best).map(|((size, rows), best)| {
            weight(*size) * fastest(rows, kept).map_or(-1.0, |row| best / time(&row))
        });
        shares.sum()
    };
    loop {
        let whole = score(&kept);
        let losses = kept.iter().map(|kernel| {
            let mut without = kept.clone();
            without.remove(kernel);
            (whole - score(&without), *kernel)
        });
        match losses.min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((loss, kernel)) if loss < WORTHWHILE || kept.len() > most => kept.remove(&kernel),
            _ => return kept,
        };
    }
}

/// Large products are where the time goes.
fn weight(size: Size) -> f64 {
    if size.m.min(size.n).min(size.k) >= 2048 { 4.0 } else { 1.0 }
}
