//! Untuned logic for GPUs that nobody has measured, from the cost model and published figures.

use crate::candidates;
use crate::choose::{self, Trials};
use crate::cost::{self, Cost};
use crate::fit::Fit;
use crate::logic::{Logic, Row};
use crate::problem::{Kind, Size};
use crate::solution::{Kernel, Solution};
use crate::target::{Family, Target};

const SIZES: [Size; 9] = [
    Size::cube(256),
    Size::cube(1024),
    Size::cube(4096),
    Size::new(8192, 8192, 256),
    Size::new(256, 256, 65536),
    Size::cube(64).times(1024),
    Size::cube(255),
    Size::cube(1025),
    Size::new(255, 255, 65535),
];

pub(crate) fn logic(target: &Target) -> Logic {
    let family = target.family;
    let mut rows = Vec::new();
    for kind in Kind::all() {
        let kernels = candidates::kernels(family, kind);
        let estimates: Trials =
            SIZES.into_iter().map(|size| (size, estimates(family, &kernels, size))).collect();
        // Build time is what people turn the library off for, so a guess gets few kernels.
        let most = match kind.input.bytes() {
            _ if family == Family::Cpu || kind.input.is_complex() => 1,
            2 if kernels.iter().any(|kernel| kernel.thread.is_none()) => 3,
            _ => 2,
        };
        let kept = choose::keep(&estimates, most);
        let best = estimates.values().filter_map(|rows| choose::fastest(rows, &kept));
        rows.extend(best.map(|row| Row { microseconds: None, ..row }));
    }
    Logic { target: target.clone(), device: None, rows }
}

/// A row with a guessed time for each way to run these kernels on a size.
pub(crate) fn estimates(family: Family, kernels: &[Kernel], size: Size) -> Vec<Row> {
    let mut rows = Vec::new();
    for &kernel in kernels {
        let Ok(fit) = Fit::of(&kernel, family) else { continue };
        let guess = Cost::guess(&kernel, family);
        let row = |(solution, load): (Solution, _)| Row {
            size: Some(size),
            microseconds: Some(guess.microseconds(&load)),
            ..Row::from(solution)
        };
        rows.extend(cost::ways(kernel, &fit, size, family.compute_units()).into_iter().map(row));
    }
    rows
}
