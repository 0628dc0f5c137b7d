//! Device code: bundles, compressed or not, and the code objects inside them.
//!
//! A reader is told which kernels are wanted and reports those that each object lacks, so that
//! the hundreds of megabytes of kernel names in an install are never copied.

mod amd;
mod bundle;
mod compressed;
mod contents;
mod cuda;
pub(crate) mod embedded;
mod facts;
mod image;
pub mod kpack;
mod magic;
pub(crate) mod offload;
mod read;

pub use contents::{Contents, KernelNeeds};
pub use facts::{Bundle, CodeObject, CodeTarget, Query};
pub use image::{length_of_image, read_image};
pub use read::read_file;
pub(crate) use read::{first_bundle, is_device_code, read_bundle, split};

pub use crate::compress::MAX_EXPANDED_BYTES;
