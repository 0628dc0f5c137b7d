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
mod support;

pub use cholesky::{Cholesky, Triangle};
pub use forgesolver_core::Error;
pub use lu::Lu;
pub use qr::Qr;
pub use support::Result;
