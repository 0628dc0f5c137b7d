//! The safe API, on whichever backend is linked. Entries are small integers, so results are exact.

mod gemm;
mod plans;
mod streams;
mod trsm;
mod views;

use forgeblas::{Error, Result};

#[track_caller]
fn shape_error<T: std::fmt::Debug>(result: Result<T>) -> String {
    match result {
        Err(Error::Shape(message)) => message,
        other => panic!("expected a shape error, got {other:?}"),
    }
}

fn integers(len: usize, seed: u64) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| rng.i8(-2..=2).into()).collect()
}
