//! The one table of GPUs: target IDs, families, which code runs on which device, and which
//! runtimes know it. This crate does no I/O.

mod cuda;
mod error;
mod hip;
mod processor;
mod table;
mod target;
mod target_id;
#[cfg(feature = "serde")]
mod text;

pub use cuda::{CudaArch, CudaScope};
pub use error::ParseError;
pub use hip::HipRelease;
pub use processor::Processor;
pub use table::Architecture;
pub use target::{Target, parse_list};
pub use target_id::TargetId;

#[cfg(test)]
mod tests;
