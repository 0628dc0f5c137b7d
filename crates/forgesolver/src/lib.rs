//! Dense factorizations and solves on [`forgeblas`], for `f32`, `f64` and complex numbers.
//!
//! Matrices stay on the device and are factored in place, in LAPACK's storage.
//!
//! ```
//! use forgeblas::{DeviceBuffer, Handle, Op};
//! use forgesolver::Lu;
//!
//! // 2x + y = 4 and 4x + 4y = 12
//! let mut a = DeviceBuffer::from_slice(&[2.0, 4.0, 1.0, 4.0])?;
//! let mut b = DeviceBuffer::from_slice(&[4.0, 12.0])?;
//! let handle = Handle::new()?;
//! let lu = Lu::factor(&handle, a.matrix_mut(2, 2)?)?;
//! lu.solve(&handle, Op::None, b.matrix_mut(2, 1)?)?;
//! assert_eq!(b.to_vec()?, [1.0, 2.0]);
//! # Ok::<(), forgesolver::Error>(())
//! ```

mod c_api;
mod cholesky;
mod lu;
mod qr;

pub use cholesky::{Cholesky, Triangle};
pub use forgesolver_core::Error;
pub use lu::Lu;
pub use qr::Qr;

use forgeblas::{DataType, Handle, MatrixRef, Scalar};
use forgesolver_core::{Block, Queue, Scratch, gemm};

/// The result of a call in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Runs a factorization, waits for it, and gives the `info` that it wrote.
fn with_info(
    handle: &Handle,
    factor: impl FnOnce(&Queue, Block) -> forgeblas::Result<()>,
) -> Result<usize> {
    let (queue, info) = (queue(handle)?, Scratch::new(DataType::I32, 1, 1)?);
    factor(&queue, info.block())?;
    Ok(queue.download::<i32>(info.block())?[0] as usize)
}

fn queue(handle: &Handle) -> Result<Queue<'_>> {
    Ok(Queue::new(handle, gemm::typed)?)
}

/// Refuses `a` unless `holds`, which says that it is as `needed`.
fn require<T: Scalar>(holds: bool, a: MatrixRef<T>, needed: &str) -> Result<()> {
    if holds {
        return Ok(());
    }
    let message = format!("the matrix is {} x {}, but must {needed}", a.rows(), a.cols());
    Err(forgeblas::Error::Shape(message).into())
}

fn require_rows<T: Scalar>(b: MatrixRef<T>, rows: usize) -> Result<()> {
    require(b.rows() == rows, b, &format!("have {rows} rows, as the factors do"))
}

fn require_regular(info: usize) -> Result<()> {
    if info == 0 { Ok(()) } else { Err(Error::Singular { info }) }
}
