//! Every solver runs to its end. No result is looked at, so `gfxforge rehearse` can run this too.

use forgeblas::{DeviceBuffer, Handle, Op, Scalar};
use forgesolver::{Cholesky, Lu, Qr, Triangle};
use num_complex::{Complex32, Complex64};

/// More than one panel, so that each solver needs GEMM.
const ORDER: usize = 200;

fn solve_all<T: Scalar>(zero: T, two: T) -> forgesolver::Result<()> {
    let diagonal = |at: usize| if at.is_multiple_of(ORDER + 1) { two } else { zero };
    let fresh = || DeviceBuffer::from_slice(&Vec::from_iter((0..ORDER * ORDER).map(diagonal)));
    let (handle, mut b) = (Handle::new()?, fresh()?);
    Lu::factor(&handle, fresh()?.matrix_mut(ORDER, ORDER)?)?.solve(
        &handle,
        Op::None,
        b.matrix_mut(ORDER, 3)?,
    )?;
    for triangle in [Triangle::Lower, Triangle::Upper] {
        Cholesky::factor(&handle, triangle, fresh()?.matrix_mut(ORDER, ORDER)?)?
            .solve(&handle, b.matrix_mut(ORDER, 3)?)?;
    }
    Qr::factor(&handle, fresh()?.matrix_mut(ORDER, ORDER)?)?.solve(&handle, b.matrix_mut(ORDER, 3)?)
}

#[test]
fn each_solver_takes_each_type() {
    solve_all(0.0_f32, 2.0).unwrap();
    solve_all(0.0_f64, 2.0).unwrap();
    solve_all(Complex32::ZERO, Complex32::from(2.0)).unwrap();
    solve_all(Complex64::ZERO, Complex64::from(2.0)).unwrap();
}
