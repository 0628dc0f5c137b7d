//! Refinement runs to its end. No result is looked at, so `gfxforge rehearse` can run this too.

use forgeblas::{DeviceBuffer, Handle};
use forgesolver_mixed::{Error, Precision, solve};

/// More than one panel, so that the factorization needs GEMM.
const ORDER: usize = 200;

#[test]
fn each_precision_is_taken() -> Result<(), Error> {
    let diagonal = |at: usize| if at.is_multiple_of(ORDER + 1) { 2.0_f64 } else { 0.0 };
    let a = DeviceBuffer::from_slice(&Vec::from_iter((0..ORDER * ORDER).map(diagonal)))?;
    let (handle, mut x) = (Handle::new()?, DeviceBuffer::zeroed(ORDER)?);
    for precision in [Precision::Single, Precision::Half] {
        let (a, b) = (a.matrix(ORDER, ORDER)?, a.matrix(ORDER, 1)?);
        solve(&handle, precision, a, b, x.matrix_mut(ORDER, 1)?)?;
    }
    Ok(())
}
