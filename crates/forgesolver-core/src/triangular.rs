//! Triangular solves on blocks, which are forgeblas's TRSM.

use forgeblas::{Diagonal, Result};

use crate::{Block, Queue, gemm};

/// One triangle of a square block. The other is never read.
#[derive(Clone, Copy)]
pub(crate) struct Triangle<'a> {
    square: Block<'a>,
    upper: bool,
    diagonal: Diagonal,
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
        if b.is_empty() {
            return Ok(());
        }
        gemm::solve(queue.handle, self.square, self.upper, self.diagonal, b)
    }
}
