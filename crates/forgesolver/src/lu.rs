//! LU with partial pivoting.

use forgeblas::{DeviceBuffer, Handle, MatrixMut, MatrixRef, Op, Scalar};
use forgesolver_core::{Block, lu};

use crate::support::{Result, queue, require, require_regular, require_rows, with_info};

/// `P A = L U`, stored in the matrix that it borrows.
#[derive(Debug)]
pub struct Lu<'a, T: Scalar> {
    factors: MatrixRef<'a, T>,
    pivots: DeviceBuffer<i32>,
    info: usize,
}

impl<'a, T: Scalar> Lu<'a, T> {
    /// Factors a matrix of any shape in place, and waits for it (LAPACK's `getrf`). A singular
    /// matrix is factored too: see [`info`](Self::info).
    pub fn factor(handle: &Handle, mut a: MatrixMut<'a, T>) -> Result<Self> {
        let block = Block::writing(&mut a)?;
        let pivots = DeviceBuffer::zeroed(block.rows().min(block.cols()))?;
        let info =
            with_info(handle, |queue, info| lu::factor(queue, block, Block::row(&pivots)?, info))?;
        Ok(Self { factors: a.into_view(), pivots, info })
    }

    /// 0, or the place, from 1, of the first exact zero on the diagonal of `U`.
    pub fn info(&self) -> usize {
        self.info
    }

    /// `U` on and above the diagonal, and below it `L`, whose diagonal is all ones.
    pub fn factors(&self) -> MatrixRef<'a, T> {
        self.factors
    }

    /// Row `i` changed places with row `pivots[i] - 1`, in that order.
    pub fn pivots(&self) -> &DeviceBuffer<i32> {
        &self.pivots
    }

    /// Queues overwriting `b` with the solution of `op(A) X = B`, for a square `A` (`getrs`).
    pub fn solve(&self, handle: &Handle, op: Op, mut b: MatrixMut<T>) -> Result<()> {
        require(self.factors.rows() == self.factors.cols(), self.factors, "be square")?;
        require_rows(b.view(), self.factors.rows())?;
        require_regular(self.info)?;
        let (factors, pivots) = (Block::reading(self.factors)?, Block::row(&self.pivots)?);
        Ok(lu::solve(&queue(handle)?, op, factors, pivots, Block::writing(&mut b)?)?)
    }
}
