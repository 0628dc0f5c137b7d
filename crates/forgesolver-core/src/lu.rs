//! `P A = L U` with partial pivoting, and its solve.
//!
//! The factorization is right-looking at two widths. Wide panels give GEMM a deep product; each
//! is factored in narrow panels, which one kernel holds on chip. The host never waits for a result.

use std::ops::Range;

use forgeblas::{DataType, Diagonal, Op, Result};

use crate::kernels::{Swaps, mailbox_len, narrow_width};
use crate::triangular::Triangle;
use crate::{Block, Queue, Scratch};

/// The columns of a wide panel: the depth of the products that do most of the work.
pub const PANEL_WIDTH: usize = 512;

/// Computes `c -= a b` for the columns right of a wide panel.
pub type Update<'a> = &'a dyn Fn(Block, Block, Block) -> Result<()>;

/// LAPACK's `getrf`. `pivots` is a row of `min(m, n)` integers, and `info` one integer.
pub fn factor(queue: &Queue, a: Block, pivots: Block, info: Block) -> Result<()> {
    factor_with(queue, a, pivots, info, &|l, u, rest| queue.subtract_product(l, u, rest))
}

/// [`factor`], with the caller's own way to compute the large products.
pub fn factor_with(
    queue: &Queue,
    a: Block,
    pivots: Block,
    info: Block,
    update: Update,
) -> Result<()> {
    queue.zero(info)?;
    if a.is_empty() {
        return Ok(());
    }
    let mailbox = Scratch::new(DataType::I32, 1, mailbox_len(a))?;
    queue.zero(mailbox.block())?;
    let work = Factorization { queue, a, pivots, info, mailbox: mailbox.block() };
    for panel in panels(0..a.rows().min(a.cols()), PANEL_WIDTH) {
        work.factor_panel(panel.clone())?;
        work.propagate(panel, 0..a.cols(), update)?;
    }
    Ok(())
}

pub(crate) fn panels(
    cols: Range<usize>,
    width: usize,
) -> impl DoubleEndedIterator<Item = Range<usize>> {
    let end = cols.end;
    cols.step_by(width).map(move |start| start..end.min(start + width))
}

struct Factorization<'a> {
    queue: &'a Queue<'a>,
    a: Block<'a>,
    pivots: Block<'a>,
    info: Block<'a>,
    mailbox: Block<'a>,
}

impl Factorization<'_> {
    fn factor_panel(&self, cols: Range<usize>) -> Result<()> {
        let queue = self.queue;
        for narrow in panels(cols.clone(), narrow_width(self.a.data_type())) {
            let panel = self.a.part(narrow.start.., narrow.clone());
            queue.lu_panel(panel, narrow.start, [self.pivots, self.info, self.mailbox])?;
            self.propagate(narrow, cols.clone(), &|l, u, rest| queue.subtract_product(l, u, rest))?;
        }
        Ok(())
    }

    /// Brings a factored panel's interchanges to the other columns of `cols`, and its elimination
    /// to those on its right.
    fn propagate(&self, panel: Range<usize>, cols: Range<usize>, update: Update) -> Result<()> {
        let a = self.a;
        let skip = panel.start - cols.start..panel.end - cols.start;
        let right = panel.end..cols.end;
        let swaps = Swaps { pivots: self.pivots, rows: panel.clone(), skip, backwards: false };
        self.queue.swap_rows(a.part(.., cols), swaps)?;
        let u = a.part(panel.clone(), right.clone());
        Triangle::lower(a.part(panel.clone(), panel.clone()), Diagonal::Unit)
            .solve(self.queue, u)?;
        update(a.part(panel.end.., panel.clone()), u, a.part(panel.end.., right))
    }
}

/// LAPACK's `getrs`: overwrites `b` with the solution of `op(A) X = B`.
pub fn solve(queue: &Queue, op: Op, factors: Block, pivots: Block, b: Block) -> Result<()> {
    let l = Triangle::lower(factors, Diagonal::Unit).apply(op);
    let u = Triangle::upper(factors, Diagonal::Stored).apply(op);
    let swaps = Swaps { pivots, rows: 0..b.rows(), skip: 0..0, backwards: op != Op::None };
    if op == Op::None {
        queue.swap_rows(b, swaps)?;
        l.solve(queue, b)?;
        u.solve(queue, b)
    } else {
        u.solve(queue, b)?;
        l.solve(queue, b)?;
        queue.swap_rows(b, swaps)
    }
}
