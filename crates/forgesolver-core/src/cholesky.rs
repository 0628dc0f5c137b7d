//! `A = L L^H` by recursive halving, and its solve.
//!
//! The upper form is the lower one on the transposed block, so there is one algorithm.

use forgeblas::{Op, Result};

use crate::kernels::{Diagonal, TRIANGLE_ORDER};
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

fn factor_lower(queue: &Queue, a: Block, offset: usize, info: Block) -> Result<()> {
    if a.rows() <= TRIANGLE_ORDER {
        return queue.cholesky_tile(a, offset, info);
    }
    let half = split(a.rows());
    let (top, below, rest) =
        (a.part(..half, ..half), a.part(half.., ..half), a.part(half.., half..));
    factor_lower(queue, top, offset, info)?;
    // X L^H = B is conj(L) X^T = B^T.
    Triangle::lower(top.conjugate(), Diagonal::Stored).solve(queue, below.transpose())?;
    gemm::subtract_from_lower(queue, below, below.adjoint(), rest)?;
    factor_lower(queue, rest, offset + half, info)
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
