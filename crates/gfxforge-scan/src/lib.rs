//! The launcher's hot loops, which go through megabytes of preprocessed text for each pass.
//!
//! They are a crate so that `cargo xtask` can optimise them alone.

pub mod bytes;
pub mod digest;
pub mod preprocessed;
