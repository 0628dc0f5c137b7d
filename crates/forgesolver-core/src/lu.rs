//! `P A = L U` with partial pivoting, and its solve.
//!
//! The factorization is right-looking at two widths. Wide panels give GEMM a deep product; each
//! is factored in narrow panels, which one kernel holds on chip. The host never waits for a result.

use std::ops::Range;

use forgeblas::{DataType, Op, Result};

use crate::kernels::{Diagonal, Swaps, lu_mailbox_len, lu_panel_width};
use crate::queue::SideQueue;
use crate::triangular::Triangle;
use crate::{Block, Queue, Scratch};

/// The columns of a wide panel: the depth of the products that do most of the work.
pub const PANEL_WIDTH: usize = 256;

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
    let mailbox = Scratch::new(DataType::I32, 1, lu_mailbox_len(a))?;
    queue.zero(mailbox.block())?;
    let work = Factorization { a, pivots, info, mailbox: mailbox.block() };
    let order = a.rows().min(a.cols());
    if order > 2 * PANEL_WIDTH {
        return work.look_ahead(queue, update);
    }
    for panel in panels(0..order, PANEL_WIDTH) {
        work.factor_panel(queue, panel.clone())?;
        work.propagate(queue, &panel, 0..a.cols(), panel.clone(), update)?;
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
    a: Block<'a>,
    pivots: Block<'a>,
    info: Block<'a>,
    mailbox: Block<'a>,
}

impl Factorization<'_> {
    /// Updates the next panel's columns first, and factors them on a second stream while the rest
    /// are updated.
    fn look_ahead(&self, main: &Queue, update: Update) -> Result<()> {
        let streams = SideQueue::new()?;
        let side = streams.beside(main)?;
        let (order, cols) = (self.a.rows().min(self.a.cols()), self.a.cols());
        streams.order(main, &side)?;
        for panel in panels(0..order, PANEL_WIDTH) {
            self.factor_panel(&side, panel.clone())?;
            streams.order(&side, main)?;
            let next = panel.end..order.min(panel.end + PANEL_WIDTH);
            self.propagate(main, &panel, next.clone(), next.start..next.start, update)?;
            streams.order(main, &side)?;
            self.propagate(main, &panel, 0..cols, panel.start..next.end, update)?;
        }
        Ok(())
    }

    fn factor_panel(&self, queue: &Queue, cols: Range<usize>) -> Result<()> {
        let update: Update = &|l, u, rest| queue.subtract_product(l, u, rest);
        for narrow in panels(cols.clone(), lu_panel_width(self.a.data_type())) {
            let panel = self.a.part(narrow.start.., narrow.clone());
            queue.lu_panel(panel, narrow.start, [self.pivots, self.info, self.mailbox])?;
            self.propagate(queue, &narrow, cols.clone(), narrow.clone(), update)?;
        }
        Ok(())
    }

    /// Brings a factored panel's interchanges to the columns of `cols` on both sides of `skip`,
    /// and its elimination to those on the right.
    fn propagate(
        &self,
        queue: &Queue,
        panel: &Range<usize>,
        cols: Range<usize>,
        skip: Range<usize>,
        update: Update,
    ) -> Result<()> {
        let (a, right) = (self.a, skip.end..cols.end);
        let skip = skip.start - cols.start..skip.end - cols.start;
        let swaps = Swaps { pivots: self.pivots, rows: panel.clone(), skip, backwards: false };
        queue.swap_rows(a.part(.., cols), swaps)?;
        let u = a.part(panel.clone(), right.clone());
        Triangle::lower(a.part(panel.clone(), panel.clone()), Diagonal::Unit).solve(queue, u)?;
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
