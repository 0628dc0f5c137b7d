//! Bytes in, facts out: ELF files, bundles, code objects, kpack archives, Tensile indexes
//! and aotriton's packs.
//!
//! Every parser borrows its input, touches only the tables that it needs, and answers bad input
//! with a [`Problem`]. Nothing that is read is ever loaded or run.

pub mod aotriton;
mod bytes;
mod compress;
pub mod device;
pub mod elf;
pub mod host;
mod msgpack;
mod problem;
mod repeats;
mod spelling;
pub mod tensile;

use std::fs::File;
use std::io;
use std::path::Path;

pub use memmap2::Mmap;

use bytes::Fields;
pub use problem::{Problem, Result};

/// What a file's first bytes say that it is. Its name is never evidence.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// ELF for a host processor.
    Host,
    /// A code object, a cubin, or a bundle of either.
    Device,
    /// A static archive or an rlib.
    Archive,
    /// A split library's device code.
    Kpack,
}

impl Format {
    /// The format of data that starts with these bytes, of which 24 are enough.
    pub fn of(start: &[u8]) -> Option<Self> {
        if device::is_device_code(start) {
            Some(Self::Device)
        } else if start.starts_with(elf::MAGIC) {
            Some(Self::Host)
        } else if start.starts_with(b"!<arch>\n") {
            Some(Self::Archive)
        } else {
            start.starts_with(device::kpack::MAGIC).then_some(Self::Kpack)
        }
    }
}

/// The name of another operating system's binary format, if `data` is in one. Such a file is not
/// damaged, whatever its name says, and no loader here takes it.
pub fn foreign_format(data: &[u8]) -> Option<&'static str> {
    const MACH_O: [u32; 4] = [0xfeed_face, 0xfeed_facf, 0xcafe_babe, 0xcafe_babf];
    let magic = data.u32_at(0)?;
    if MACH_O.contains(&magic) || MACH_O.contains(&magic.swap_bytes()) {
        return Some("Mach-O");
    }
    let header = data.tail(data.u32_at(0x3c)?.into())?;
    (data.starts_with(b"MZ") && header.starts_with(b"PE\0\0")).then_some("PE")
}

/// Maps a file for reading.
pub fn map(path: &Path) -> io::Result<Mmap> {
    // SAFETY: the bytes are only read, and every read is bounds-checked. Changing an install
    // while it is inspected is not supported.
    unsafe { Mmap::map(&File::open(path)?) }
}
