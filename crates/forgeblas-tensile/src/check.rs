//! `check`: runs every solution of a kernel library on awkward problems.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use crate::probe::{Job, Outcome, Probe};
use crate::problem::{Kind, Size, Transposes, Type};
use crate::shard::FIRST_INDEX;
use crate::target::Family;

/// A size, whether D is wide, the padding, alpha, beta and the call.
type Case = (Size, bool, u32, i32, i32, &'static str);

/// Multiples of 16 suit every vector width, and these are multiples of no tile.
const CASES: [Case; 8] = [
    (Size::new(144, 144, 80), false, 16, 2, -1, "strided"),
    (Size::new(48, 16, 208).times(2), false, 0, -1, 0, "device-scalars"),
    (Size::new(16, 48, 16), true, 32, 1, 3, "in-place"),
    (Size::new(16, 16, 16), false, 0, 0, 2, "device-scalars"),
    (Size::new(67, 65, 71), false, 3, 1, 1, "in-place"),
    (Size::new(1, 1, 1), true, 0, 3, 0, "strided"),
    (Size::new(5, 3, 131).times(3), false, 1, -2, 1, "pointer-arrays"),
    (Size::new(32, 7, 48), false, 16, 1, 0, "adjoint"),
];

/// Too slow to emulate: more tiles than compute units, and rings that go round many times.
const LARGE_CASES: [Case; 6] = [
    (Size::new(5008, 40, 1296), false, 0, 1, 1, "in-place"),
    (Size::new(3088, 2192, 464), false, 16, 2, 0, "strided"),
    (Size::new(2320, 2448, 48).times(2), false, 0, -1, 1, "in-place"),
    (Size::new(272, 144, 16400), true, 16, 1, 2, "device-scalars"),
    (Size::new(1031, 1029, 1033), false, 1, 1, -1, "strided"),
    (Size::new(16, 16, 16).times(70_000), false, 0, 1, 0, "strided"),
];

/// gemmt takes no solution index, so these run on the solutions that the library chooses.
const TRIANGLES: [Case; 2] = [
    (Size::new(144, 144, 48), false, 0, 2, 0, "lower"),
    (Size::new(67, 67, 21), false, 1, -1, 0, "upper"),
];

/// A line for each failure and a summary, and whether there were none.
pub(crate) fn check(probe: &mut Probe, types: &[Type]) -> Result<(String, bool)> {
    let large = if probe.target.family == Family::Cpu { &[][..] } else { &LARGE_CASES };
    let mut failures = Vec::new();
    let mut passed = BTreeMap::new();
    for &input in types {
        let mut indices = probe.solutions(input)?;
        indices.retain(|&index| index >= FIRST_INDEX);
        ensure!(
            !indices.is_empty(),
            "the kernel library has no usable {input} solution: choose types with --type"
        );
        passed.extend(indices.iter().map(|&index| (index, 0)));
        let whole = CASES
            .iter()
            .chain(large)
            .flat_map(|case| indices.iter().map(move |&index| (case, index)));
        let triangles = TRIANGLES
            .iter()
            .filter(|_| matches!(input, Type::F32 | Type::F64))
            .map(|case| (case, 0));
        let runs: Vec<_> = whole.chain(triangles).collect();
        for transposes in Transposes::ALL {
            for &(&(size, wide, padding, alpha, beta, call), index) in &runs {
                let job = Job {
                    kind: Kind { input, transposes },
                    size,
                    wide,
                    padding,
                    alpha,
                    beta,
                    call,
                };
                match probe.run(job, index, 0.0)? {
                    Outcome::Declined => {}
                    Outcome::Right { .. } => {
                        _ = passed.entry(index).and_modify(|count| *count += 1)
                    }
                    Outcome::Wrong { name } => {
                        failures.push(format!("wrong: solution {index} ({name}) on {job}\n"))
                    }
                    Outcome::Crashed => {
                        failures.push(format!("crashed: solution {index} on {job}\n"))
                    }
                }
            }
        }
    }
    let idle = passed.iter().filter(|(_, count)| **count == 0);
    failures.extend(idle.map(|(index, _)| format!("unproven: solution {index} passed no case\n")));
    let right: u32 = passed.values().sum();
    let summary = format!(
        "{} solutions on {}: {right} runs right, {} failures\n",
        passed.len(),
        probe.device,
        failures.len()
    );
    Ok((failures.concat() + &summary, failures.is_empty()))
}
