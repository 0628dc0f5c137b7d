//! `A = L L^H` and its solve. The factorization is right-looking, and halves each wide panel
//! until one kernel can take it.
//!
//! The upper form is the lower one on the transposed block, so there is one algorithm.

use forgeblas::{Diagonal, Op, Result};

use crate::kernels::CHOLESKY_WIDTH;
use crate::triangular::Triangle;
use crate::{Block, Queue, gemm};

/// A wide panel takes this share of the columns that are left. Wider ones give GEMM deeper
/// products, but an update within a panel takes two launches and one after it only one.
const PANELS: usize = 8;

/// LAPACK's `potrf`. The other triangle is neither read nor written.
pub fn factor(queue: &Queue, upper: bool, a: Block, info: Block) -> Result<()> {
    queue.zero(info)?;
    if a.is_empty() {
        return Ok(());
    }
    let a = if upper { a.transpose() } else { a };
    let mut done = 0;
    while a.cols() - done > CHOLESKY_WIDTH {
        let width = ((a.cols() - done) / PANELS).next_multiple_of(CHOLESKY_WIDTH);
        eliminate(queue, a.part(done.., done..), width, done, info)?;
        done += width;
    }
    queue.cholesky(a, 0, info)
}

/// Factors the first `width` columns of `a`, whose corner is at `offset` on the diagonal, and
/// subtracts them from the others. Their tiles on the diagonal are left for later.
fn eliminate(queue: &Queue, a: Block, width: usize, offset: usize, info: Block) -> Result<()> {
    let panel = a.part(.., ..width);
    let mut done = 0;
    while width - done > CHOLESKY_WIDTH {
        let half = ((width - done) / 2).next_multiple_of(CHOLESKY_WIDTH);
        eliminate(queue, panel.part(done.., done..), half, offset + done, info)?;
        done += half;
    }
    queue.cholesky(panel.part(done.., done..), offset + done, info)?;

    let cols = a.cols();
    let (beside, below) = (panel.part(width..cols, ..), panel.part(cols.., ..));
    gemm::subtract_from_lower(
        queue.handle,
        beside,
        beside.adjoint(),
        a.part(width..cols, width..),
    )?;
    queue.subtract_product(below, beside.adjoint(), a.part(cols.., width..))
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
