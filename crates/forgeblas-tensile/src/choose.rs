//! From the times of many candidates to the few kernels that are worth building.

use std::collections::{BTreeMap, BTreeSet};

use crate::logic::Row;
use crate::problem::Size;
use crate::solution::Kernel;

/// A kernel must gain this share of the mean speed to earn its build time. One that shares its code
/// with others only has to earn the time that a call spends considering it.
const WORTH_BUILDING: f64 = 0.002;
const WORTH_CONSIDERING: f64 = 0.0005;
/// How much a call counts that cannot have its matrices copied: it has no workspace, or pointer
/// arrays.
const WITHOUT_COPIES: f64 = 0.3;

/// The trials of one kind of problem, by size.
pub(crate) type Trials = BTreeMap<Size, Vec<Row>>;

pub(crate) fn time(row: &Row) -> f64 {
    row.microseconds.unwrap_or(f64::INFINITY)
}

/// The fastest of one size's rows. The fallback is always there to be had.
pub(crate) fn fastest(rows: &[Row], kept: &BTreeSet<Kernel>) -> Option<Row> {
    let usable = |row: &&Row| row.solution.is_none_or(|solution| kept.contains(&solution.kernel));
    rows.iter().filter(usable).min_by(|a, b| time(a).total_cmp(&time(b))).copied()
}

/// The speeds on one size as shares of the best, fastest first. None is the fallback.
struct Contest {
    weight: f64,
    ranking: Vec<(Option<Kernel>, f64)>,
}

impl Contest {
    fn among<'a>(weight: f64, rows: impl Iterator<Item = &'a Row>) -> Self {
        let mut rows: Vec<_> = rows.collect();
        rows.sort_by(|a, b| time(a).total_cmp(&time(b)));
        let entry = |row: &&Row| (row.solution.map(|s| s.kernel), time(rows[0]) / time(row));
        let mut seen = BTreeSet::new();
        let ranking = rows.iter().map(entry).filter(|(kernel, _)| seen.insert(*kernel)).collect();
        Self { weight, ranking }
    }
}

/// Starts with every kernel, and drops the one that is missed least until all are missed enough and
/// at most `most` have code of their own.
pub(crate) fn keep(trials: &Trials, most: usize) -> BTreeSet<Kernel> {
    let mut contests = Vec::new();
    for (&size, rows) in trials {
        // Large products are where the time goes.
        let weight = if size.m.min(size.n).min(size.k) >= 2048 { 4.0 } else { 1.0 };
        let needs_no_copy = |row: &&Row| row.solution.is_none_or(|s| s.kernel.serves(size));
        contests.push(Contest::among(weight, rows.iter()));
        contests.push(Contest::among(weight * WITHOUT_COPIES, rows.iter().filter(needs_no_copy)));
    }
    let total: f64 = contests.iter().map(|contest| contest.weight).sum();
    let mut kept: BTreeSet<Kernel> =
        trials.values().flatten().filter_map(|row| Some(row.solution?.kernel)).collect();
    loop {
        let mut losses: BTreeMap<Kernel, f64> = kept.iter().map(|&kernel| (kernel, 0.0)).collect();
        for Contest { weight, ranking } in &contests {
            let mut left = ranking.iter().filter(|(k, _)| k.is_none_or(|k| kept.contains(&k)));
            if let Some(&(Some(winner), speed)) = left.next() {
                let second = left.next().map_or(0.0, |(_, speed)| *speed);
                *losses.entry(winner).or_default() += weight * (speed - second) / total;
            }
        }
        let is_crowded = kept.iter().filter(|kernel| kernel.body().is_none()).count() > most;
        let can_go = |(kernel, loss): &(Kernel, f64)| match kernel.body() {
            Some(_) => *loss < WORTH_CONSIDERING,
            None => *loss < WORTH_BUILDING || is_crowded,
        };
        match losses.into_iter().filter(can_go).min_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((kernel, _)) => kept.remove(&kernel),
            None => return kept,
        };
    }
}
