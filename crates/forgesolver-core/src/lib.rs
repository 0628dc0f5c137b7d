//! The kernels and blocked algorithms behind `forgesolver` and `forgesolver-mixed`.
//!
//! This crate is internal: use those two. It exports no C function, so each of their shared
//! libraries holds only its own API and imports only the GEMM functions that it calls. Element
//! types are values here, not generics, so that each algorithm is compiled once.

mod block;
pub mod c_api;
pub mod cholesky;
mod error;
pub mod gemm;
mod kernels;
pub mod lu;
pub mod qr;
mod queue;
mod triangular;

pub use block::{Block, Scratch};
pub use error::Error;
pub use kernels::{Norm, Transfer};
pub use queue::Queue;
