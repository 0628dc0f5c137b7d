//! `A = Q R` by Householder reflections, products with `Q`, and least squares.

use forgeblas::{DataType, Diagonal, Op, Result};

use crate::kernels::{mailbox_len, narrow_width};
use crate::lu::panels;
use crate::triangular::Triangle;
use crate::{Block, Queue, Scratch, Transfer};

/// Reflectors are applied this many at a time.
const PANEL_WIDTH: usize = 128;

/// LAPACK's `geqrf`. `tau` is a row of `min(m, n)` elements.
pub fn factor(queue: &Queue, a: Block, tau: Block) -> Result<()> {
    let count = a.rows().min(a.cols());
    if count == 0 {
        return Ok(());
    }
    let reflector = BlockReflector::new(queue, a, count)?;
    let mailbox = Scratch::new(DataType::I32, 1, mailbox_len(a))?;
    queue.zero(mailbox.block())?;
    for panel in panels(0..count, PANEL_WIDTH) {
        for narrow in panels(panel.clone(), narrow_width(a.data_type())) {
            let (v, tau) = (a.part(narrow.start.., narrow.clone()), tau.part(.., narrow.clone()));
            queue.householder_panel(v, narrow.start, [tau, mailbox.block()])?;
            reflector.apply(Op::Adjoint, v, tau, a.part(narrow.start.., narrow.end..panel.end))?;
        }
        let (v, tau) = (a.part(panel.start.., panel.clone()), tau.part(.., panel.clone()));
        reflector.apply(Op::Adjoint, v, tau, a.part(panel.start.., panel.end..))?;
    }
    Ok(())
}

/// LAPACK's `ormqr` and `unmqr` from the left: `c := Q c`, or `Q^H c` if `adjoint`.
pub fn multiply(queue: &Queue, adjoint: bool, factors: Block, tau: Block, c: Block) -> Result<()> {
    let reflector = BlockReflector::new(queue, c, tau.cols())?;
    let apply = |panel: std::ops::Range<usize>| {
        let op = if adjoint { Op::Adjoint } else { Op::None };
        let v = factors.part(panel.start.., panel.clone());
        reflector.apply(op, v, tau.part(.., panel.clone()), c.part(panel.start.., ..))
    };
    let mut panels = panels(0..tau.cols(), PANEL_WIDTH);
    if adjoint { panels.try_for_each(apply) } else { panels.rev().try_for_each(apply) }
}

/// Sets `info` to the place, from 1, of the first zero on the diagonal of `R`, or to 0.
pub fn check_rank(queue: &Queue, factors: Block, info: Block) -> Result<()> {
    let order = factors.rows().min(factors.cols());
    queue.first_zero(factors.part(..order, ..order), info)
}

/// Overwrites the first `n` rows of `b` with the `X` that minimises `|A X - B|`, for `m >= n`.
pub fn solve(queue: &Queue, factors: Block, tau: Block, b: Block) -> Result<()> {
    let n = factors.cols();
    multiply(queue, true, factors, tau, b)?;
    Triangle::upper(factors.part(..n, ..), Diagonal::Stored).solve(queue, b.part(..n, ..))
}

/// Applies a product of reflectors, `I - V T V^H`, in three GEMMs and a triangular solve.
///
/// `T` is never formed: its inverse is the upper triangle of `V^H V` with `1 / tau` on the
/// diagonal. Where `tau` is 0 that is infinite, and the solve gives the row of zeros that is due.
struct BlockReflector<'a> {
    queue: &'a Queue<'a>,
    vectors: Scratch,
    inverse_t: Scratch,
    weights: Scratch,
}

impl<'a> BlockReflector<'a> {
    /// Makes room to apply `count` reflectors, a panel at a time, to parts of `target`.
    fn new(queue: &'a Queue<'a>, target: Block, count: usize) -> Result<Self> {
        let width = count.min(PANEL_WIDTH);
        Ok(Self {
            queue,
            vectors: Scratch::new(target.data_type(), target.rows(), width)?,
            inverse_t: Scratch::new(target.data_type(), width, width)?,
            weights: Scratch::new(target.data_type(), width, target.cols())?,
        })
    }

    fn apply(&self, op: Op, panel: Block, tau: Block, c: Block) -> Result<()> {
        if c.is_empty() {
            return Ok(());
        }
        let (queue, width) = (self.queue, panel.cols());
        let v = self.vectors.block().part(..panel.rows(), ..width);
        let inverse_t = self.inverse_t.block().part(..width, ..width);
        let weights = self.weights.block().part(..width, ..c.cols());
        queue.transfer(panel, v, Transfer::UnitLower, 1.0, None)?;
        queue.product(v.adjoint(), v, inverse_t)?;
        queue.transfer(tau, inverse_t.diagonal(), Transfer::Invert, 1.0, None)?;
        queue.product(v.adjoint(), c, weights)?;
        Triangle::upper(inverse_t, Diagonal::Stored).apply(op).solve(queue, weights)?;
        queue.subtract_product(v, weights, c)
    }
}
