//! The system calls that take a path, and the filter that stops a program at them.

use libc::{
    BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W, c_long, sock_filter,
};

/// What a call does to its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    Probe,
    Read,
    /// It starts the file, and the kernel may read an interpreter for that.
    Run,
    /// It may read or write, as Fortran and SQLite open every file.
    Update,
    Write,
}

#[derive(Clone, Copy)]
enum Kind {
    Always(Access),
    /// It opens, with the flags that follow the path.
    Open,
    /// It opens, with flags at the address that follows the path.
    OpenHow,
    /// It probes, or with `AT_EMPTY_PATH` in this argument asks about a file that is open already.
    Stat(u32),
}

pub(super) struct Call {
    number: c_long,
    /// The argument that is the path.
    pub path: usize,
    /// The argument that is the open folder where a relative path starts.
    pub folder: Option<usize>,
    kind: Kind,
}

const fn plain(number: c_long, path: usize, kind: Kind) -> Call {
    Call { number, path, folder: None, kind }
}

const fn at(number: c_long, path: usize, kind: Kind) -> Call {
    Call { number, path, folder: Some(path - 1), kind }
}

const PROBE: Kind = Kind::Always(Access::Probe);
const READ: Kind = Kind::Always(Access::Read);
const RUN: Kind = Kind::Always(Access::Run);
const WRITE: Kind = Kind::Always(Access::Write);

pub(super) const CALLS: &[Call] = &[
    at(libc::SYS_openat, 1, Kind::Open),
    at(libc::SYS_openat2, 1, Kind::OpenHow),
    at(libc::SYS_newfstatat, 1, Kind::Stat(3)),
    at(libc::SYS_statx, 1, Kind::Stat(2)),
    at(libc::SYS_faccessat, 1, PROBE),
    at(libc::SYS_faccessat2, 1, PROBE),
    at(libc::SYS_readlinkat, 1, PROBE),
    plain(libc::SYS_chdir, 0, PROBE),
    plain(libc::SYS_execve, 0, RUN),
    at(libc::SYS_execveat, 1, RUN),
    at(libc::SYS_linkat, 1, READ),
    at(libc::SYS_renameat, 3, WRITE),
    at(libc::SYS_renameat2, 3, WRITE),
    at(libc::SYS_symlinkat, 2, WRITE),
    #[cfg(target_arch = "x86_64")]
    plain(libc::SYS_open, 0, Kind::Open),
    #[cfg(target_arch = "x86_64")]
    plain(libc::SYS_stat, 0, PROBE),
    #[cfg(target_arch = "x86_64")]
    plain(libc::SYS_lstat, 0, PROBE),
    #[cfg(target_arch = "x86_64")]
    plain(libc::SYS_access, 0, PROBE),
    #[cfg(target_arch = "x86_64")]
    plain(libc::SYS_readlink, 0, PROBE),
    #[cfg(target_arch = "x86_64")]
    plain(libc::SYS_link, 0, READ),
    #[cfg(target_arch = "x86_64")]
    plain(libc::SYS_creat, 0, WRITE),
    #[cfg(target_arch = "x86_64")]
    plain(libc::SYS_rename, 1, WRITE),
    #[cfg(target_arch = "x86_64")]
    plain(libc::SYS_symlink, 1, WRITE),
];

impl Call {
    /// `word_at` reads the caller's memory.
    pub(super) fn access(&self, arguments: &[u64; 6], word_at: impl FnOnce(u64) -> u64) -> Access {
        let flags = match self.kind {
            Kind::Always(access) => return access,
            Kind::Stat(_) => return Access::Probe,
            Kind::Open => arguments[self.path + 1],
            Kind::OpenHow => word_at(arguments[self.path + 1]),
        } as i32;
        match () {
            () if flags & libc::O_PATH != 0 => Access::Probe,
            () if flags & libc::O_ACCMODE == libc::O_RDONLY => Access::Read,
            () if flags & (libc::O_ACCMODE | libc::O_TRUNC) == libc::O_RDWR => Access::Update,
            () => Access::Write,
        }
    }
}

/// A filter that hands each call to the tracer, with its index in [`CALLS`].
pub(super) fn filter() -> Vec<sock_filter> {
    const NUMBER: u32 = 0;
    const ARGUMENTS: u32 = if cfg!(target_endian = "little") { 16 } else { 20 };
    let step = |code: u32, k: u32, jf: u8| sock_filter { code: code as u16, jt: 0, jf, k };
    let load = |offset: u32| step(BPF_LD | BPF_W | BPF_ABS, offset, 0);
    let allow = step(BPF_RET | BPF_K, libc::SECCOMP_RET_ALLOW, 0);

    let mut program = vec![load(NUMBER)];
    for (index, call) in (0..).zip(CALLS) {
        let mut body = Vec::new();
        if let Kind::Stat(flags) = call.kind {
            let is_open = step(BPF_JMP | BPF_JSET | BPF_K, libc::AT_EMPTY_PATH as u32, 1);
            body.extend([load(ARGUMENTS + 8 * flags), is_open, allow]);
        }
        body.push(step(BPF_RET | BPF_K, libc::SECCOMP_RET_TRACE | index, 0));
        program.push(step(BPF_JMP | BPF_JEQ | BPF_K, call.number as u32, body.len() as u8));
        program.extend(body);
    }
    // What goes through a ring passes no filter. Programs do without one, as on an older kernel.
    program.push(step(BPF_JMP | BPF_JEQ | BPF_K, libc::SYS_io_uring_setup as u32, 1));
    program.push(step(BPF_RET | BPF_K, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0));
    program.push(allow);
    program
}
