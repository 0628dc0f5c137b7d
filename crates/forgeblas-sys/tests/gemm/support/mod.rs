//! Random cases, their reference results, and safe wrappers for what the tests allocate.

mod case;
mod device;
mod functions;
mod matrix;
mod number;
pub(crate) mod solve;
pub(crate) mod solve_functions;

pub(crate) use case::{Case, OPERATIONS, Trial};
pub(crate) use device::{Buffer, Event, Handle, Stream, last_error, ok};
pub(crate) use functions::{Args, Batching, FUNCTIONS, Function, Kind, function, solution_lister};
pub(crate) use number::{ALL_TYPES, Number, Type, Types};

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("the setting is a number"))
}

/// The same numbers on every run with the same seed.
pub(crate) fn rng() -> fastrand::Rng {
    fastrand::Rng::with_seed(setting("FORGEBLAS_TEST_SEED", 1))
}

/// One item for each random case that a test should draw.
pub(crate) fn rounds(usual: u64) -> std::ops::Range<u64> {
    0..usual * setting("FORGEBLAS_TEST_ROUNDS", 1)
}
