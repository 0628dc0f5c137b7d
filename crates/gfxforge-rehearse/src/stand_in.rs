//! Puts the stand-in's libraries where other processes can load them. They are files in memory,
//! so nothing is left behind, and no folder has to be writable or executable.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};

const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/stand-in.so"));
const NAME_HOLDER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/name.so"));

/// Python wheels link to the name with no version.
const SONAMES: [&str; 4] =
    ["libamdhip64.so.5", "libamdhip64.so.6", "libamdhip64.so.7", "libamdhip64.so"];

pub(crate) struct StandIn {
    /// What to add to `LD_PRELOAD`.
    pub(crate) preload: String,
    _files: Vec<File>,
}

impl StandIn {
    /// A stand-in that puts its questions to the abstract socket of this name.
    pub(crate) fn new(socket: &str) -> io::Result<Self> {
        let files = (0..=SONAMES.len()).map(|_| memory_file()).collect::<io::Result<Vec<_>>>()?;
        let path = |file: &File| format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd());
        let preload = files.iter().map(path).collect::<Vec<_>>().join(":");
        let runtime = patched(RUNTIME, "@SETTINGS@", &format!("{socket}\0{preload}"));
        let holders = SONAMES.map(|name| patched(NAME_HOLDER, "libamdhip64.so.N", name));
        for (mut file, content) in files.iter().zip([runtime].into_iter().chain(holders)) {
            file.write_all(&content)?;
        }
        Ok(Self { preload, _files: files })
    }
}

fn memory_file() -> io::Result<File> {
    // SAFETY: the name is a C string, and a descriptor that is returned has no other owner.
    unsafe {
        match libc::memfd_create(c"gfxforge-stand-in".as_ptr(), libc::MFD_CLOEXEC) {
            ..0 => Err(io::Error::last_os_error()),
            descriptor => Ok(File::from_raw_fd(descriptor)),
        }
    }
}

fn patched(library: &[u8], mark: &str, text: &str) -> Vec<u8> {
    let at = library.windows(mark.len()).position(|bytes| bytes == mark.as_bytes());
    let at = at.expect("the build puts the mark there");
    [&library[..at], text.as_bytes(), &[0], &library[at + text.len() + 1..]].concat()
}
