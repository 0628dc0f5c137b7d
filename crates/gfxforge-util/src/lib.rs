//! What several crates need, and none is about: atomic writes, file digests and the nearest name.

#[cfg(feature = "digest")]
mod digest;
mod suggest;
mod write;

#[cfg(feature = "digest")]
pub use digest::{digest_file, digest_stream};
pub use suggest::{nearest, suggest};
pub use write::{PARTIAL, write_atomically};
