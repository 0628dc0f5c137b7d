//! Raw bindings to `libforgeblas.so`. The C headers in `native/include/forgeblas` document each
//! item, under the same name.
//!
//! The library is the one in the prefix that `FORGEBLAS_PREFIX` names. With that unset, the build
//! script builds `native/` for the backend of the feature `rocm` or `cuda`, or else for the CPU.
#![no_std]
#![allow(non_camel_case_types, non_upper_case_globals)]
#![allow(missing_docs, reason = "the C headers are the documentation")]

mod device;
mod gemm;
mod handle;
mod trsm;
mod types;

pub use device::*;
pub use gemm::*;
pub use handle::*;
pub use trsm::*;
pub use types::*;
