//! Triangular solves of any size: GEMM does all but the small triangles on the diagonal.

use forgeblas::Result;

use crate::kernels::{Diagonal, TRIANGLE_ORDER};
use crate::{Block, Queue};

/// One triangle of a square block. The other is never read.
#[derive(Clone, Copy)]
pub(crate) struct Triangle<'a> {
    square: Block<'a>,
    upper: bool,
    diagonal: Diagonal,
}

/// Where to halve `order` rows so that the first part is made of whole tiles.
pub(crate) fn split(order: usize) -> usize {
    (order / 2).next_multiple_of(TRIANGLE_ORDER)
}

impl<'a> Triangle<'a> {
    pub(crate) fn lower(square: Block<'a>, diagonal: Diagonal) -> Self {
        Self { square, upper: false, diagonal }
    }

    pub(crate) fn upper(square: Block<'a>, diagonal: Diagonal) -> Self {
        Self { square, upper: true, diagonal }
    }

    pub(crate) fn apply(self, op: forgeblas::Op) -> Self {
        let upper = self.upper == (op == forgeblas::Op::None);
        Self { square: self.square.apply(op), upper, ..self }
    }

    /// `b := inverse(self) b`
    pub(crate) fn solve(self, queue: &Queue, b: Block) -> Result<()> {
        let order = self.square.rows();
        if b.is_empty() {
            return Ok(());
        }
        if order <= TRIANGLE_ORDER {
            return queue.substitute(self.square, self.upper, self.diagonal, b);
        }
        let (top, bottom) = (0..split(order), split(order)..order);
        let (first, second) = if self.upper { (bottom, top) } else { (top, bottom) };
        let corner = |rows: &std::ops::Range<usize>| Self {
            square: self.square.part(rows.clone(), rows.clone()),
            ..self
        };
        let (solved, rest) = (b.part(first.clone(), ..), b.part(second.clone(), ..));
        corner(&first).solve(queue, solved)?;
        queue.subtract_product(self.square.part(second.clone(), first), solved, rest)?;
        corner(&second).solve(queue, rest)
    }
}
