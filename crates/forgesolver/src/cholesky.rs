//! Cholesky, for Hermitian positive definite matrices.

use forgeblas::{Handle, MatrixMut, MatrixRef, Scalar};
use forgesolver_core::{Block, Error, cholesky};

use crate::support::{Result, queue, require, require_rows, with_info};

/// The half of a Hermitian matrix that is used. The other is neither read nor written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Triangle {
    /// `A = L L^H`
    Lower,
    /// `A = U^H U`
    Upper,
}

/// A Cholesky factor, stored in one triangle of the matrix that it borrows.
///
/// ```
/// use forgeblas::{DeviceBuffer, Handle};
/// use forgesolver::{Cholesky, Error, Triangle};
///
/// let mut a = DeviceBuffer::from_slice(&[1.0, 2.0, 2.0, 1.0])?;
/// let result = Cholesky::factor(&Handle::new()?, Triangle::Lower, a.matrix_mut(2, 2)?);
/// assert_eq!(result.unwrap_err(), Error::NotPositiveDefinite { info: 2 });
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Cholesky<'a, T: Scalar> {
    factors: MatrixRef<'a, T>,
    upper: bool,
}

impl<'a, T: Scalar> Cholesky<'a, T> {
    /// Factors a square matrix in place, and waits for it (LAPACK's `potrf`).
    pub fn factor(handle: &Handle, triangle: Triangle, mut a: MatrixMut<'a, T>) -> Result<Self> {
        require(a.view().rows() == a.view().cols(), a.view(), "be square")?;
        let (block, upper) = (Block::writing(&mut a)?, triangle == Triangle::Upper);
        match with_info(handle, |queue, info| cholesky::factor(queue, upper, block, info))? {
            0 => Ok(Self { factors: a.into_view(), upper }),
            info => Err(Error::NotPositiveDefinite { info }),
        }
    }

    /// The matrix whose chosen triangle holds `L` or `U`.
    pub fn factors(&self) -> MatrixRef<'a, T> {
        self.factors
    }

    /// Queues overwriting `b` with the solution of `A X = B` (`potrs`).
    pub fn solve(&self, handle: &Handle, mut b: MatrixMut<T>) -> Result<()> {
        require_rows(b.view(), self.factors.rows())?;
        let (factors, b) = (Block::reading(self.factors)?, Block::writing(&mut b)?);
        Ok(cholesky::solve(&queue(handle)?, self.upper, factors, b)?)
    }
}
