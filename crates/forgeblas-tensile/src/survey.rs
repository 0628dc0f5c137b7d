//! `survey`: the share of cuBLAS's speed on shapes that nobody tuned.

use anyhow::{Context, Result};

use crate::report::{Rates, Rivals};
use crate::shapes::{Dice, GROUPS};

/// The shapes of one group, or of all.
pub(crate) struct Sample {
    pub(crate) title: String,
    pub(crate) shapes: Vec<Shares>,
}

/// The speed of each variant on one shape, as a share of the vendor's.
#[derive(Clone, Copy)]
pub(crate) struct Shares {
    pub(crate) rates: Rates,
    pub(crate) tensile: f64,
    pub(crate) fallback: f64,
}

/// Below this time, the host's cost of a call decides much of the result.
const SHORT_MICROSECONDS: f64 = 20.0;

impl Sample {
    /// The geometric mean.
    pub(crate) fn mean(&self, share: impl Fn(&Shares) -> f64) -> f64 {
        let logarithms: f64 = self.shapes.iter().map(|shape| share(shape).ln()).sum();
        (logarithms / self.shapes.len() as f64).exp()
    }
}

pub(crate) fn measure(rivals: &mut Rivals, seed: u64, count: usize) -> Result<Vec<Sample>> {
    let mut samples = Vec::new();
    for (place, group) in (0..).zip(GROUPS) {
        let mut dice = Dice(seed.wrapping_mul(1009).wrapping_add(place));
        let mut shapes = Vec::new();
        for _ in 0..count {
            let (kind, size) = group.draw(&mut dice);
            let rates = rivals.measure(kind, size)?;
            let vendor = rates.vendor.context("a survey needs cuBLAS on the loader's path")?;
            let (tensile, fallback) = (rates.tensile / vendor, rates.fallback / vendor);
            eprintln!("{kind} size={size}: {vendor:.1} TFLOP/s, {tensile:.2}, {fallback:.2}");
            shapes.push(Shares { rates, tensile, fallback });
        }
        samples.push(Sample { title: group.title(), shapes });
    }
    Ok(samples)
}

/// A Markdown table.
pub(crate) fn table(device: &str, seed: u64, samples: &[Sample]) -> String {
    let all: Vec<_> = samples.iter().flat_map(|sample| sample.shapes.clone()).collect();
    let is_long = |Shares { rates, .. }: &Shares| {
        rates.vendor.is_some_and(|vendor| vendor <= rates.tflops_at(SHORT_MICROSECONDS))
    };
    let long = Sample {
        title: format!("those that take cuBLAS {SHORT_MICROSECONDS} µs or more"),
        shapes: all.iter().copied().filter(is_long).collect(),
    };
    let all = Sample { title: "**all**".to_owned(), shapes: all };
    let mut text = format!(
        "Speed as a share of cuBLAS on {device}, seed {seed}\n\n\
         | Shapes | Count | +tensile, mean | Worst | Worst shape | ~tensile, mean |\n\
         |---|--:|--:|--:|---|--:|\n"
    );
    for sample in samples.iter().chain([&all, &long]) {
        let worst = sample.shapes.iter().min_by(|a, b| a.tensile.total_cmp(&b.tensile));
        let Some(Shares { rates: Rates { kind, size, .. }, tensile, .. }) = worst else { continue };
        text += &format!(
            "| {} | {} | {:.2} | {tensile:.2} | {} {size} | {:.2} |\n",
            sample.title,
            sample.shapes.len(),
            sample.mean(|shape| shape.tensile),
            kind.transposes,
            sample.mean(|shape| shape.fallback),
        );
    }
    text
}
