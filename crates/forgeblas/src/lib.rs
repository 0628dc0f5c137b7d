//! Safe matrix products and triangular solves on AMD GPUs (feature `rocm`), NVIDIA GPUs (`cuda`)
//! or the CPU (neither).
//!
//! ```
//! use forgeblas::{DeviceBuffer, Handle};
//!
//! // Matrices are column-major: this is [[1, 3], [2, 4]].
//! let a = DeviceBuffer::from_slice(&[1.0, 2.0, 3.0, 4.0])?;
//! let mut c = DeviceBuffer::<f64>::zeroed(4)?;
//! let a = a.matrix(2, 2)?;
//! Handle::new()?.gemm(1.0, a.transpose(), a, 0.0, c.matrix_mut(2, 2)?)?;
//! assert_eq!(c.to_vec()?, [5.0, 11.0, 11.0, 25.0]);
//! # Ok::<(), forgeblas::Error>(())
//! ```
//!
//! # Asynchronous calls
//!
//! On a GPU a product is only queued when its call returns, and its borrows have ended by then.
//! That is sound because:
//!
//! - the host never holds a reference into device memory;
//! - each copy to or from the host waits for all queued work, and has finished when it returns;
//! - dropping a [`DeviceBuffer`] waits for the device, and leaking one leaves its memory valid;
//! - a [`Handle`] keeps its stream and events alive.
//!
//! Two [`Stream`]s that share a buffer are ordered with an [`Event`]. Without one, the numbers are
//! unspecified, but no memory outside the views is touched.

mod buffer;
mod device;
mod element;
mod error;
mod handle;
mod matrix;
mod plan;
mod stream;
mod triangle;

pub use buffer::DeviceBuffer;
pub use device::{backend, device_count, device_name, set_device};
pub use element::{DataType, Element, Multiply, Scalar};
pub use error::{Error, Result};
pub use forgeblas_sys as sys;
pub use handle::Handle;
pub use matrix::{Layout, MatrixMut, MatrixRef, Op, Operand};
pub use plan::{Geometry, Operands, Order, Plan, Schedule};
pub use stream::{Event, Stream};
pub use triangle::{Diagonal, Fill, Side, Triangle};
