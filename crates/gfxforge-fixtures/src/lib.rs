//! Makes small good and broken libraries for tests. Everything here panics on failure.
//!
//! Device code is written byte by byte, so that a test can have any target, version or fault at
//! no cost. Host code comes from the real compiler and linker.

pub mod device;
mod folder;
mod msgpack;
pub mod tensile;

pub use folder::{Folder, output};
pub use msgpack::msgpack;
