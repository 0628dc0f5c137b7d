//! Random cases, their reference results, and safe wrappers for what the tests allocate.

mod case;
mod device;
mod functions;
mod matrix;
mod number;
pub(crate) mod solve;
pub(crate) mod solve_functions;

use forgeblas_sys::{rocblas_status, rocblas_status_success};

pub(crate) use case::{Case, OPERATIONS, Trial};
pub(crate) use device::{Buffer, Event, Handle, Stream, last_error, ok};
pub(crate) use functions::{Args, Batching, FUNCTIONS, Function, Kind, function, solution_lister};
pub(crate) use number::{ALL_TYPES, Number, Type, Types};

/// Asserts that the call on `case` succeeded, and then that `compare` finds no fault in its answer.
#[track_caller]
fn expect_right(
    status: rocblas_status,
    what: &str,
    case: &dyn std::fmt::Debug,
    compare: impl FnOnce() -> Result<(), String>,
) {
    assert_eq!(status, rocblas_status_success, "{what}: {} in {case:?}", last_error());
    if let Err(fault) = compare() {
        panic!("{what}: {fault} in {case:?}");
    }
}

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
