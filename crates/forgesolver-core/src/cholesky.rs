//! `A = L L^H` by recursive halving of the columns, and its solve.
//!
//! The upper form is the lower one on the transposed block, so there is one algorithm.

use forgeblas::{Diagonal, Op, Result};

use crate::kernels::TRIANGLE_ORDER;
use crate::triangular::{Triangle, split};
use crate::{Block, Queue, gemm};

/// LAPACK's `potrf`. The other triangle is neither read nor written.
pub fn factor(queue: &Queue, upper: bool, a: Block, info: Block) -> Result<()> {
    queue.zero(info)?;
    if a.is_empty() {
        return Ok(());
    }
    factor_lower(queue, if upper { a.transpose() } else { a }, 0, info)
}

/// Factors the columns of a tall panel whose corner is at `offset` on the diagonal.
fn factor_lower(queue: &Queue, a: Block, offset: usize, info: Block) -> Result<()> {
    let width = a.cols();
    if width <= TRIANGLE_ORDER {
        let (top, below) = (a.part(..width, ..), a.part(width.., ..));
        queue.cholesky_tile(top, offset, info)?;
        // X L^H = B is conj(L) X^T = B^T.
        return Triangle::lower(top.conjugate(), Diagonal::Stored).solve(queue, below.transpose());
    }
    let half = split(width);
    factor_lower(queue, a.part(.., ..half), offset, info)?;
    let (beside, below) = (a.part(half..width, ..half), a.part(width.., ..half));
    gemm::subtract_from_lower(queue.handle, beside, beside.adjoint(), a.part(half..width, half..))?;
    queue.subtract_product(below, beside.adjoint(), a.part(width.., half..))?;
    factor_lower(queue, a.part(half.., half..), offset + half, info)
}

/// LAPACK's `potrs`: overwrites `b` with the solution of `A X = B`.
pub fn solve(queue: &Queue, upper: bool, factor: Block, b: Block) -> Result<()> {
    let (triangle, ops) = if upper {
        (Triangle::upper(factor, Diagonal::Stored), [Op::Adjoint, Op::None])
    } else {
        (Triangle::lower(factor, Diagonal::Stored), [Op::None, Op::Adjoint])
    };
    ops.into_iter().try_for_each(|op| triangle.apply(op).solve(queue, b))
}
