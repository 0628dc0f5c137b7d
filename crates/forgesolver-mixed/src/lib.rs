//! Solves `A X = B` to `f64` accuracy from LU factors in a lower precision.
//!
//! The solution is corrected until its residual is as small as an `f64` factorization would leave
//! it. Where that fails, the system is factored in `f64` after all. Every product goes through
//! `rocblas_gemm_ex`.
//!
//! ```
//! use forgeblas::{DeviceBuffer, Handle};
//! use forgesolver_mixed::{Outcome, Precision, solve};
//!
//! let a = DeviceBuffer::from_slice(&[0.7f64, 0.1, 0.2, 0.9])?;
//! let b = DeviceBuffer::from_slice(&[0.9, 1.0])?;
//! let mut x = DeviceBuffer::zeroed(2)?;
//! let (a, b) = (a.matrix(2, 2)?, b.matrix(2, 1)?);
//! let outcome = solve(&Handle::new()?, Precision::Single, a, b, x.matrix_mut(2, 1)?)?;
//! assert!(matches!(outcome, Outcome::Refined { .. }));
//! assert!(x.to_vec()?.iter().all(|x| (x - 1.0).abs() < 1e-15));
//! # Ok::<(), forgesolver_mixed::Error>(())
//! ```

mod c_api;
mod outcome;
mod refine;

pub use forgesolver_core::Error;
pub use outcome::{Fallback, Outcome, Precision};

use forgeblas::{DataType, Handle, MatrixMut, MatrixRef, Scalar};
use forgesolver_core::{Block, Queue, gemm};

/// Writes the solution of `A X = B` to `x`, and waits for it. `T` is `f64` or `Complex64`; any
/// other type does not build. [`Error::Singular`] means that `A` is singular in `f64` too.
pub fn solve<T: Scalar>(
    handle: &Handle,
    precision: Precision,
    a: MatrixRef<T>,
    b: MatrixRef<T>,
    mut x: MatrixMut<T>,
) -> Result<Outcome, Error> {
    const {
        let is_double = matches!(T::DATA_TYPE, DataType::F64 | DataType::C64);
        assert!(is_double, "refinement is for f64 and Complex64");
    }
    let queue = Queue::new(handle, gemm::extended)?;
    let (a, b, x) = (Block::reading(a)?, Block::reading(b)?, Block::writing(&mut x)?);
    match refine::solve(&queue, precision, a, b, x)? {
        (outcome, 0) => Ok(outcome),
        (_, info) => Err(Error::Singular { info: info as usize }),
    }
}
