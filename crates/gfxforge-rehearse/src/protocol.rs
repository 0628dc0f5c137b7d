//! One question of the stand-in, and its answer. `native/ask.c` is the other side.
//!
//! | Verb | Text, then numbers | Value; bytes |
//! |---|---|---|
//! | `register` | address of a bundle, its record's magic and number | handle of the code |
//! | `load-file`, `load-memory` | path, or address | handle of the code |
//! | `unload` | code | |
//! | `kernel` | name; code, and whether it is about to be launched | handle of the kernel |
//! | `variable` | name; code | a number for it; its size |
//! | `launch` | any text if its stream is destroyed; kernel, way, grid, block, shared bytes, lists of arguments | |
//! | `describe` | kernel | ; each `hipFunction_attribute` |
//! | `occupancy` | kernel, threads, shared bytes | blocks on a compute unit |
//! | `properties` | whether in HIP 6's layout | ; `hipDeviceProp_t` |
//! | `attribute`, `version` | a `hipDeviceAttribute_t`, or nothing | its value |
//! | `opened`, `absent` | path | |
//! | `unmodelled` | name of the call | |
//! | `crashed` | name of the program; signal, and whether it is an assertion after reading results | |
//! | `results`, `exhausted` | nothing, or the size of an allocation | |

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::net::UnixStream;

/// The values of `hipError_t` that are decided here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HipError {
    InvalidValue = 1,
    InvalidConfiguration = 9,
    InvalidSymbol = 13,
    InvalidDeviceFunction = 98,
    InvalidImage = 200,
    NoBinaryForGpu = 209,
    FileNotFound = 301,
    InvalidHandle = 400,
    NotFound = 500,
    StreamDestroyed = 709,
    LaunchFailure = 719,
    CooperativeLaunchTooLarge = 720,
    NotSupported = 801,
}

#[derive(Default)]
pub(crate) struct Answer {
    pub(crate) value: u64,
    pub(crate) bytes: Vec<u8>,
}

impl From<u64> for Answer {
    fn from(value: u64) -> Self {
        Self { value, bytes: Vec::new() }
    }
}

pub(crate) struct Question {
    pub(crate) process: i32,
    /// The N of the `libamdhip64.so.N` that the process links, if it names one.
    pub(crate) hip_major: Option<u32>,
    pub(crate) verb: String,
    pub(crate) text: OsString,
    pub(crate) numbers: [u64; 10],
    /// The process's `HSA_OVERRIDE_GFX_VERSION` and `HSA_XNACK`.
    pub(crate) gpu_override: String,
    pub(crate) xnack: String,
    stream: UnixStream,
}

impl Question {
    pub(crate) fn receive(stream: UnixStream) -> io::Result<Self> {
        let process = own_process_at(&stream)?;
        let mut reader = BufReader::new(stream);
        let mut words = [[0; 8]; 11];
        reader.read_exact(words.as_flattened_mut())?;
        let [major, numbers @ ..] = words.map(u64::from_ne_bytes);
        let mut string = || -> io::Result<OsString> {
            let mut bytes = Vec::new();
            reader.read_until(0, &mut bytes)?;
            bytes.pop().ok_or(io::ErrorKind::UnexpectedEof)?;
            Ok(OsString::from_vec(bytes))
        };
        let (verb, text, gpu_override, xnack) = (string()?, string()?, string()?, string()?);
        let [verb, gpu_override, xnack] =
            [verb, gpu_override, xnack].map(|text| text.to_string_lossy().into_owned());
        let (hip_major, stream) = ((major != 0).then_some(major as u32), reader.into_inner());
        Ok(Self { process, hip_major, verb, text, numbers, gpu_override, xnack, stream })
    }

    pub(crate) fn name(&self) -> String {
        self.text.to_string_lossy().into_owned()
    }

    /// Appends some of the asking process's memory to `bytes`. False if it is not all there.
    pub(crate) fn read_memory(&self, address: u64, size: u64, bytes: &mut Vec<u8>) -> bool {
        const WANTS_MEMORY: u64 = u64::MAX;
        let asked = self.send([WANTS_MEMORY, address, size], &[]);
        let read = asked.and_then(|()| (&self.stream).take(size).read_to_end(bytes));
        read.is_ok_and(|count| count as u64 == size)
    }

    pub(crate) fn answer(self, answer: Result<Answer, HipError>) {
        // A process that has died needs none.
        let _ = match answer {
            Ok(Answer { value, bytes }) => self.send([0, value, bytes.len() as u64], &bytes),
            Err(error) => self.send([error as u64, 0, 0], &[]),
        };
    }

    fn send(&self, header: [u64; 3], bytes: &[u8]) -> io::Result<()> {
        (&self.stream).write_all(&[header.map(u64::to_ne_bytes).as_flattened(), bytes].concat())
    }
}

/// The process at the other end. Anyone can connect to an abstract socket, so other users are refused.
fn own_process_at(stream: &UnixStream) -> io::Result<i32> {
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let mut size = size_of_val(&peer) as libc::socklen_t;
    let (socket, into) = (stream.as_raw_fd(), (&raw mut peer).cast());
    // SAFETY: `into` has room for `size` bytes.
    let is_own = unsafe {
        libc::getsockopt(socket, libc::SOL_SOCKET, libc::SO_PEERCRED, into, &mut size) == 0
            && peer.uid == libc::geteuid()
    };
    if is_own { Ok(peer.pid) } else { Err(io::ErrorKind::PermissionDenied.into()) }
}
