//! Householder QR, and least squares.

use forgeblas::{DeviceBuffer, Handle, MatrixMut, MatrixRef, Scalar};
use forgesolver_core::{Block, qr};

use crate::support::{Result, queue, require, require_regular, require_rows, with_info};

/// `A = Q R`, stored in the matrix that it borrows.
///
/// ```
/// use forgeblas::{DeviceBuffer, Handle};
/// use forgesolver::Qr;
///
/// // The line c + d t that is nearest to (0, 1), (1, 2) and (2, 6).
/// let mut a = DeviceBuffer::from_slice(&[1.0f64, 1.0, 1.0, 0.0, 1.0, 2.0])?;
/// let mut b = DeviceBuffer::from_slice(&[1.0, 2.0, 6.0])?;
/// let handle = Handle::new()?;
/// Qr::factor(&handle, a.matrix_mut(3, 2)?)?.solve(&handle, b.matrix_mut(3, 1)?)?;
/// let line = b.to_vec()?;
/// assert!((line[0] - 0.5).abs() < 1e-14 && (line[1] - 2.5).abs() < 1e-14);
/// # Ok::<(), forgesolver::Error>(())
/// ```
#[derive(Debug)]
pub struct Qr<'a, T: Scalar> {
    factors: MatrixRef<'a, T>,
    tau: DeviceBuffer<T>,
    info: usize,
}

impl<'a, T: Scalar> Qr<'a, T> {
    /// Factors a matrix of any shape in place, and waits for it (LAPACK's `geqrf`).
    pub fn factor(handle: &Handle, mut a: MatrixMut<'a, T>) -> Result<Self> {
        let block = Block::writing(&mut a)?;
        let tau = DeviceBuffer::zeroed(block.rows().min(block.cols()))?;
        let info = with_info(handle, |queue, info| {
            qr::factor(queue, block, Block::row(&tau)?)?;
            qr::check_rank(queue, block, info)
        })?;
        Ok(Self { factors: a.into_view(), tau, info })
    }

    /// 0, or the place, from 1, of the first exact zero on the diagonal of `R`.
    pub fn info(&self) -> usize {
        self.info
    }

    /// `R` on and above the diagonal, and below it the reflectors' vectors.
    pub fn factors(&self) -> MatrixRef<'a, T> {
        self.factors
    }

    /// The reflectors' weights: `Q` is the product of `I - tau[i] v[i] v[i]^H`.
    pub fn tau(&self) -> &DeviceBuffer<T> {
        &self.tau
    }

    /// Overwrites `c` with `Q c` (`ormqr`, `unmqr`). On an identity matrix this forms `Q`.
    pub fn apply_q(&self, handle: &Handle, c: MatrixMut<T>) -> Result<()> {
        self.multiply(handle, false, c)
    }

    /// Overwrites `c` with `Q^H c`.
    pub fn apply_q_adjoint(&self, handle: &Handle, c: MatrixMut<T>) -> Result<()> {
        self.multiply(handle, true, c)
    }

    fn multiply(&self, handle: &Handle, adjoint: bool, mut c: MatrixMut<T>) -> Result<()> {
        require_rows(c.view(), self.factors.rows())?;
        let (factors, tau) = (Block::reading(self.factors)?, Block::row(&self.tau)?);
        Ok(qr::multiply(&queue(handle)?, adjoint, factors, tau, Block::writing(&mut c)?)?)
    }

    /// Finds the `X` that minimises `|A X - B|`, for an `m` x `n` matrix with `m >= n` (`gels`).
    /// `X` overwrites the first `n` rows of `b`; the rest of each column has the residual's length.
    pub fn solve(&self, handle: &Handle, mut b: MatrixMut<T>) -> Result<()> {
        let a = self.factors;
        require(a.rows() >= a.cols(), a, "have at least as many rows as columns")?;
        require_rows(b.view(), a.rows())?;
        require_regular(self.info)?;
        let (factors, tau) = (Block::reading(a)?, Block::row(&self.tau)?);
        Ok(qr::solve(&queue(handle)?, factors, tau, Block::writing(&mut b)?)?)
    }
}
