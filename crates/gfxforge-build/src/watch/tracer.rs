//! Follows a program and all that it starts.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, iter, mem, ptr};

use libc::{c_int, pid_t};

use super::Reads;
use super::calls::{Access, CALLS, Call, filter};

#[cfg(target_env = "gnu")]
type Request = libc::c_uint;
#[cfg(not(target_env = "gnu"))]
type Request = c_int;

const OPTIONS: c_int = libc::PTRACE_O_TRACESECCOMP
    | libc::PTRACE_O_TRACECLONE
    | libc::PTRACE_O_TRACEFORK
    | libc::PTRACE_O_TRACEVFORK
    | libc::PTRACE_O_TRACEEXEC
    | libc::PTRACE_O_EXITKILL;
const PTRACE_GET_SYSCALL_INFO: Request = 0x420e;
/// Memory is read in pieces that never cross a page.
const PIECE: u64 = 256;
/// The kernel's limits on a `#!` line, and on interpreters that are scripts themselves.
const LONGEST_FIRST_LINE: u64 = 256;
const MOST_INTERPRETERS: usize = 5;

/// The kernel's `ptrace_syscall_info`, at a stop for a filter.
#[repr(C)]
#[derive(Default)]
struct SyscallInfo {
    before: [u64; 4],
    arguments: [u64; 6],
    index: u32,
}

/// Holds a new process back, ahead of its program, until it is followed.
pub(crate) struct Gate(UnixStream);

impl Gate {
    /// Also returns the new process's side, which must stay open until `command` has started.
    pub(crate) fn before(command: &mut Command) -> io::Result<(Self, UnixStream)> {
        let (ours, theirs) = UnixStream::pair()?;
        let (ends, program) = ((ours.as_raw_fd(), theirs.as_raw_fd()), filter());
        // SAFETY: `pass` only makes system calls, which is all that is allowed after a fork.
        unsafe {
            command.pre_exec(move || {
                pass(ends, &program);
                Ok(())
            })
        };
        Ok((Self(ours), theirs))
    }

    /// Tells `reads` of each path until the process ends, and leaves it to be waited for. When the
    /// calling thread ends, so does all that the process left running.
    pub(crate) fn follow(mut self, reads: &mut Reads<'_>) {
        let mut id = [0; 4];
        let Ok(()) = self.0.read_exact(&mut id) else { return };
        let root = pid_t::from_ne_bytes(id);
        let is_seized = ptrace(libc::PTRACE_SEIZE, root, 0, OPTIONS as usize) == 0;
        let mut is_filtered = [0];
        let _ = self
            .0
            .write_all(&[is_seized.into()])
            .and_then(|()| self.0.read_exact(&mut is_filtered));
        if is_filtered != [1] {
            reads.give_up();
        }
        if !is_seized {
            return wait_for_end(root);
        }
        // A thread that starts no process of its own hears only of those that it follows.
        while let Some((pid, stop)) = wait(libc::P_ALL, 0, libc::__WNOTHREAD | libc::WNOWAIT) {
            match stop {
                Some(status) => resume(pid, status, root, reads),
                None if pid == root => return,
                None => drop(wait(libc::P_PID, pid, 0)),
            }
        }
    }
}

/// Runs in the new process. A filter with no tracer would make every call fail, so it waits for one.
fn pass((ours, theirs): (RawFd, RawFd), program: &[libc::sock_filter]) {
    let program =
        libc::sock_fprog { len: program.len() as u16, filter: program.as_ptr().cast_mut() };
    // SAFETY: each pointer is to a live local of the size that is given with it.
    unsafe {
        libc::close(ours);
        let (id, mut is_seized) = (libc::getpid(), 0u8);
        libc::write(theirs, ptr::from_ref(&id).cast(), size_of_val(&id));
        libc::read(theirs, ptr::from_mut(&mut is_seized).cast(), 1);
        // Without this flag, some kernels slow a filtered program down to guard a sandbox.
        let (mode, flags) = (libc::SECCOMP_SET_MODE_FILTER, libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW);
        let is_filtered = is_seized == 1
            && libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize) == 0
            && libc::syscall(libc::SYS_seccomp, mode, flags, &program) == 0;
        libc::write(theirs, ptr::from_ref(&is_filtered).cast(), 1);
    }
}

/// Returns when a child has ended, and leaves it to be waited for.
pub(crate) fn wait_for_end(pid: pid_t) {
    wait(libc::P_PID, pid, libc::WNOWAIT);
}

/// The next process that stops, with its status, or that ends.
fn wait(kind: libc::idtype_t, id: pid_t, flags: c_int) -> Option<(pid_t, Option<c_int>)> {
    // SAFETY: zeroes are a valid `siginfo_t`, and `waitid` fills in the fields that are read.
    unsafe {
        let mut info: libc::siginfo_t = mem::zeroed();
        while libc::waitid(kind, id as _, &mut info, libc::WEXITED | libc::__WALL | flags) != 0 {
            if io::Error::last_os_error().kind() != io::ErrorKind::Interrupted {
                return None;
            }
        }
        Some((info.si_pid(), (info.si_code == libc::CLD_TRAPPED).then(|| info.si_status())))
    }
}

fn resume(pid: pid_t, status: c_int, root: pid_t, reads: &mut Reads<'_>) {
    let (signal, event) = (status & 0xff, status >> 8);
    if event == libc::PTRACE_EVENT_SECCOMP && note_call(pid, root, reads).is_err_and(hides_a_path) {
        reads.give_up();
    }
    if event == libc::PTRACE_EVENT_EXEC {
        reads.note_start(&fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default());
    }
    // A program that was told to stop stays stopped, and any other signal is passed on.
    let is_told_to_stop = event == libc::PTRACE_EVENT_STOP && signal != libc::SIGTRAP;
    let request = if is_told_to_stop { libc::PTRACE_LISTEN } else { libc::PTRACE_CONT };
    ptrace(request, pid, 0, if event == 0 { signal as usize } else { 0 });
}

fn note_call(pid: pid_t, root: pid_t, reads: &mut Reads<'_>) -> io::Result<()> {
    let mut info = SyscallInfo::default();
    let address = ptr::from_mut(&mut info) as usize;
    if ptrace(PTRACE_GET_SYSCALL_INFO, pid, size_of::<SyscallInfo>(), address) <= 0 {
        return Err(io::Error::last_os_error());
    }
    let calls = CALLS.get(info.index as usize..).ok_or(io::ErrorKind::Unsupported)?;
    let is_first = || Path::new(&format!("/proc/{root}/task/{pid}")).exists();
    for call in calls.iter().take_while(|call| call.number == calls[0].number) {
        let (path, access) = decode(pid, call, &info.arguments)?;
        if access == Access::Run {
            iter::successors(interpreter(&path), |file| interpreter(file))
                .take(MOST_INTERPRETERS)
                .for_each(|file| reads.note(&file, access, is_first));
        }
        if path.is_absolute() {
            reads.note(&path, access, is_first);
        }
    }
    Ok(())
}

/// A call with a bad address or descriptor fails, and that of a dead process is never made.
fn hides_a_path(error: io::Error) -> bool {
    let is_bad_descriptor =
        error.kind() == io::ErrorKind::NotFound && Path::new("/proc/self/fd").exists();
    !is_bad_descriptor && !matches!(error.raw_os_error(), Some(libc::EFAULT | libc::ESRCH))
}

fn decode(pid: pid_t, call: &Call, arguments: &[u64; 6]) -> io::Result<(PathBuf, Access)> {
    let word_at = |address| {
        let mut word = [0; 8];
        let _ = read_memory(pid, address, &mut word);
        u64::from_ne_bytes(word)
    };
    let mut path = call.path.map_or(Ok(".".into()), |at| read_path(pid, arguments[at]))?;
    if path.is_relative() && !path.as_os_str().is_empty() {
        let start = match call.folder.map(|at| arguments[at] as c_int) {
            Some(folder) if folder != libc::AT_FDCWD => format!("/proc/{pid}/fd/{folder}"),
            _ => format!("/proc/{pid}/cwd"),
        };
        path = fs::read_link(start)?.join(path);
    }
    Ok((path, call.access(arguments, word_at)))
}

/// The program that a script's `#!` line names. No system call shows that it is read.
fn interpreter(script: &Path) -> Option<PathBuf> {
    let file = fs::File::open(script.is_file().then_some(script)?).ok()?;
    let mut start = Vec::new();
    file.take(LONGEST_FIRST_LINE).read_to_end(&mut start).ok()?;
    let line = start.strip_prefix(b"#!")?.split(|byte| *byte == b'\n').next()?;
    let name = line.split(|byte| b" \t".contains(byte)).find(|word| !word.is_empty())?;
    Some(PathBuf::from(OsString::from_vec(name.to_vec()))).filter(|path| path.is_absolute())
}

/// Empty if it is too long for the kernel.
fn read_path(pid: pid_t, mut address: u64) -> io::Result<PathBuf> {
    let (mut path, mut buffer) = (Vec::new(), [0; PIECE as usize]);
    while path.len() < libc::PATH_MAX as usize {
        let piece = &mut buffer[..(PIECE - address % PIECE) as usize];
        read_memory(pid, address, piece)?;
        if let Ok(end) = std::ffi::CStr::from_bytes_until_nul(piece) {
            path.extend_from_slice(end.to_bytes());
            return Ok(OsString::from_vec(path).into());
        }
        path.extend_from_slice(piece);
        address += piece.len() as u64;
    }
    Ok(PathBuf::new())
}

fn read_memory(pid: pid_t, address: u64, into: &mut [u8]) -> io::Result<()> {
    let here = libc::iovec { iov_base: into.as_mut_ptr().cast(), iov_len: into.len() };
    let there = libc::iovec { iov_base: address as *mut _, iov_len: into.len() };
    // SAFETY: the kernel writes at most `into.len()` bytes to `into`, and checks the other address.
    let read = unsafe { libc::process_vm_readv(pid, &here, 1, &there, 1, 0) };
    if read < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn ptrace(request: Request, pid: pid_t, address: usize, data: usize) -> libc::c_long {
    // SAFETY: the one request here that writes to our memory is given the size of its buffer.
    unsafe { libc::ptrace(request, pid, address, data) }
}
