//! Fits a kernel's cost to measured times, by Levenberg and Marquardt's method.
//!
//! It works on logarithms: of the times, so that errors are relative, and of the coefficients, so
//! that they stay positive.

use std::array;

use crate::cost::{COEFFICIENTS, Cost, Load};

type Vector = [f64; COEFFICIENTS];

/// How strongly a coefficient is drawn to its guess. It decides those that no sample bears on.
const PULL: f64 = 0.04;
/// A sample that is further off than this counts for less.
const OUTLIER: f64 = 0.08;
const ITERATIONS: usize = 40;

pub(crate) struct Sample {
    pub(crate) load: Load,
    pub(crate) microseconds: f64,
    pub(crate) weight: f64,
}

pub(crate) fn fit(guess: Cost, samples: &[Sample]) -> Cost {
    let cost_at = |at: &Vector| Cost::within_bounds(array::from_fn(|i| guess.0[i] * at[i].exp()));
    let error =
        |cost: &Cost, sample: &Sample| (cost.microseconds(&sample.load) / sample.microseconds).ln();
    let loss = |at: &Vector| {
        let cost = cost_at(at);
        let misfit = |sample| 2.0 * OUTLIER * error(&cost, sample).hypot(OUTLIER) * sample.weight;
        samples.iter().map(misfit).sum::<f64>() + at.iter().map(|x| (PULL * x).powi(2)).sum::<f64>()
    };

    let (mut at, mut damping) = ([0.0; COEFFICIENTS], 0.1);
    for _ in 0..ITERATIONS {
        const NUDGE: f64 = 1e-4;
        let cost = cost_at(&at);
        let nudged: [Cost; COEFFICIENTS] = array::from_fn(|i| {
            cost_at(&array::from_fn(|j| at[j] + if i == j { NUDGE } else { 0.0 }))
        });
        let mut normal = [[0.0; COEFFICIENTS]; COEFFICIENTS];
        let mut downhill = at.map(|x| -PULL * PULL * x);
        for sample in samples {
            let here = error(&cost, sample);
            let weight = sample.weight * OUTLIER / here.hypot(OUTLIER);
            let slopes = nudged.each_ref().map(|cost| (error(cost, sample) - here) / NUDGE);
            for (i, slope) in slopes.iter().enumerate().filter(|(_, slope)| **slope != 0.0) {
                downhill[i] -= weight * slope * here;
                add_multiple(&mut normal[i], weight * slope, &slopes);
            }
        }
        for (i, row) in normal.iter_mut().enumerate() {
            row[i] += PULL * PULL + damping;
        }
        let mut next = at;
        add_multiple(&mut next, 1.0, &solve(normal, downhill));
        if loss(&next) < loss(&at) {
            (at, damping) = (next, damping / 3.0);
        } else {
            damping *= 5.0;
        }
    }
    cost_at(&at)
}

fn add_multiple(to: &mut Vector, factor: f64, of: &Vector) {
    to.iter_mut().zip(of).for_each(|(to, of)| *to += factor * of);
}

/// The matrix is positive definite, so elimination needs no pivoting.
fn solve(mut matrix: [Vector; COEFFICIENTS], mut right: Vector) -> Vector {
    for pivot in 0..COEFFICIENTS {
        let source = matrix[pivot];
        for row in (0..COEFFICIENTS).filter(|row| *row != pivot) {
            let factor = -matrix[row][pivot] / source[pivot];
            add_multiple(&mut matrix[row], factor, &source);
            right[row] += factor * right[pivot];
        }
    }
    array::from_fn(|i| right[i] / matrix[i][i])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fit::Fit;
    use crate::problem::Kind;
    use crate::target::Family;
    use crate::{candidates, cost, shapes};

    #[test]
    fn a_fit_predicts_sizes_that_it_has_not_seen_despite_some_wild_times() {
        let (family, kind) = (Family::Hopper, Kind::all().next().unwrap());
        let kernel = candidates::kernels(family, kind)[0];
        let (layout, guess) = (Fit::of(&kernel, family).unwrap(), Cost::guess(&kernel, family));
        let truth = Cost(array::from_fn(|i| guess.0[i] * [0.5, 1.0, 1.7][i % 3]));
        let sizes = shapes::for_tuning(kind, 60);
        let ways = sizes.iter().flat_map(|&size| cost::ways(kernel, &layout, size, 132));
        let loads: Vec<Load> = ways.map(|(_, load)| load).collect();
        let (seen, unseen) = loads.split_at(loads.len() / 2);
        let sample = |(at, &load): (usize, &Load)| {
            let glitch = if at % 20 == 0 { 3.0 } else { 1.0 };
            Sample { load, microseconds: truth.microseconds(&load) * glitch, weight: 1.0 }
        };
        let fitted = fit(guess, &seen.iter().enumerate().map(sample).collect::<Vec<_>>());

        let mean_error = |cost: Cost| {
            let error = |load| (cost.microseconds(load) / truth.microseconds(load)).ln().abs();
            unseen.iter().map(error).sum::<f64>() / unseen.len() as f64
        };
        assert!(mean_error(guess) > 0.2 && mean_error(fitted) < 0.02, "{}", mean_error(fitted));
    }
}
