//! What the three factorizations share.

use forgeblas::{DataType, Handle, MatrixRef, Scalar};
use forgesolver_core::{Block, Error, Queue, Scratch, gemm};

/// The result of a call in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Runs a factorization, waits for it, and gives the `info` that it wrote.
pub(crate) fn with_info(
    handle: &Handle,
    factor: impl FnOnce(&Queue, Block) -> forgeblas::Result<()>,
) -> Result<usize> {
    let (queue, info) = (queue(handle)?, Scratch::new(DataType::I32, 1, 1)?);
    factor(&queue, info.block())?;
    Ok(queue.download::<i32>(info.block())?[0] as usize)
}

pub(crate) fn queue(handle: &Handle) -> Result<Queue<'_>> {
    Ok(Queue::new(handle, gemm::typed)?)
}

/// Refuses `a` unless `holds`, which says that it is as `needed`.
pub(crate) fn require<T: Scalar>(holds: bool, a: MatrixRef<T>, needed: &str) -> Result<()> {
    if holds {
        return Ok(());
    }
    let message = format!("the matrix is {} x {}, but must {needed}", a.rows(), a.cols());
    Err(forgeblas::Error::Shape(message).into())
}

pub(crate) fn require_rows<T: Scalar>(b: MatrixRef<T>, rows: usize) -> Result<()> {
    require(b.rows() == rows, b, &format!("have {rows} rows, as the factors do"))
}

pub(crate) fn require_regular(info: usize) -> Result<()> {
    if info == 0 { Ok(()) } else { Err(Error::Singular { info }) }
}
