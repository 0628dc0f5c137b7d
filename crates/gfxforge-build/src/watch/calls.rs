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
    /// It writes, and keeps what the file held.
    Append,
    /// It writes the file anew.
    Replace,
    /// It gives this name to a file, a folder or a link.
    Name,
    /// It gives the file a further name.
    Link,
    MakeFolder,
    /// It reads the names in a folder that is open.
    List,
}

impl Access {
    pub(super) fn writes(self) -> bool {
        matches!(self, Self::Update | Self::Append | Self::Replace | Self::Name)
    }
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
    pub number: c_long,
    /// The argument that is the path, unless the call takes only an open folder.
    pub path: Option<usize>,
    /// The argument that is the open folder where a relative path starts.
    pub folder: Option<usize>,
    kind: Kind,
}

const fn plain(number: c_long, path: usize, kind: Kind) -> Call {
    Call { number, path: Some(path), folder: None, kind }
}

const fn at(number: c_long, path: usize, kind: Kind) -> Call {
    Call { number, path: Some(path), folder: Some(path - 1), kind }
}

const fn list(number: c_long) -> Call {
    Call { number, path: None, folder: Some(0), kind: Kind::Always(Access::List) }
}

const PROBE: Kind = Kind::Always(Access::Probe);
const LINK: Kind = Kind::Always(Access::Link);
const RUN: Kind = Kind::Always(Access::Run);
const NAME: Kind = Kind::Always(Access::Name);
const MAKE_FOLDER: Kind = Kind::Always(Access::MakeFolder);

/// The kernel's name for this kind of machine. Programs of another kind number their calls otherwise.
const ARCHITECTURE: Option<u32> = match () {
    () if cfg!(target_arch = "x86_64") => Some(0xc000_003e),
    () if cfg!(target_arch = "aarch64") => Some(0xc000_00b7),
    () if cfg!(target_arch = "riscv64") => Some(0xc000_00f3),
    () if cfg!(all(target_arch = "powerpc64", target_endian = "little")) => Some(0xc000_0015),
    () => None,
};
/// The bit that marks the calls of x32 programs.
const X32: u32 = 0x4000_0000;

/// A call with two paths stands here twice.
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
    at(libc::SYS_linkat, 1, LINK),
    at(libc::SYS_linkat, 3, NAME),
    at(libc::SYS_mkdirat, 1, MAKE_FOLDER),
    at(libc::SYS_mknodat, 1, NAME),
    list(libc::SYS_getdents64),
    at(libc::SYS_renameat, 3, NAME),
    at(libc::SYS_renameat2, 3, NAME),
    at(libc::SYS_symlinkat, 2, NAME),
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
    plain(libc::SYS_link, 0, LINK),
    #[cfg(target_arch = "x86_64")]
    plain(libc::SYS_link, 1, NAME),
    #[cfg(target_arch = "x86_64")]
    plain(libc::SYS_mkdir, 0, MAKE_FOLDER),
    #[cfg(target_arch = "x86_64")]
    list(libc::SYS_getdents),
    #[cfg(target_arch = "x86_64")]
    plain(libc::SYS_creat, 0, Kind::Always(Access::Replace)),
    #[cfg(target_arch = "x86_64")]
    plain(libc::SYS_rename, 1, NAME),
    #[cfg(target_arch = "x86_64")]
    plain(libc::SYS_symlink, 1, NAME),
];

impl Call {
    /// `word_at` reads the caller's memory.
    pub(super) fn access(&self, arguments: &[u64; 6], word_at: impl FnOnce(u64) -> u64) -> Access {
        let after_path = arguments[self.path.map_or(0, |path| path + 1)];
        let flags = match self.kind {
            Kind::Always(access) => return access,
            Kind::Stat(_) => return Access::Probe,
            Kind::Open => after_path,
            Kind::OpenHow => word_at(after_path),
        } as i32;
        match () {
            () if flags & (libc::O_PATH | libc::O_DIRECTORY) != 0 => Access::Probe,
            () if flags & libc::O_ACCMODE == libc::O_RDONLY => Access::Read,
            () if flags & (libc::O_TRUNC | libc::O_EXCL) != 0 => Access::Replace,
            () if flags & libc::O_ACCMODE == libc::O_RDWR => Access::Update,
            () => Access::Append,
        }
    }
}

/// A filter that hands each call to the tracer, with its index in [`CALLS`]. Each call of a program
/// of another kind of machine gets an index beyond those.
pub(super) fn filter() -> Vec<sock_filter> {
    const NUMBER: u32 = 0;
    const MACHINE: u32 = 4;
    const ARGUMENTS: u32 = if cfg!(target_endian = "little") { 16 } else { 20 };
    let step = |code: u32, k: u32, jf: u8| sock_filter { code: code as u16, jt: 0, jf, k };
    let load = |offset: u32| step(BPF_LD | BPF_W | BPF_ABS, offset, 0);
    let allow = step(BPF_RET | BPF_K, libc::SECCOMP_RET_ALLOW, 0);
    let foreign = step(BPF_RET | BPF_K, libc::SECCOMP_RET_TRACE | libc::SECCOMP_RET_DATA, 0);

    let mut program = Vec::new();
    if let Some(ours) = ARCHITECTURE {
        let is_ours = sock_filter { jt: 1, ..step(BPF_JMP | BPF_JEQ | BPF_K, ours, 0) };
        program.extend([load(MACHINE), is_ours, foreign]);
    }
    program.extend([load(NUMBER), step(BPF_JMP | BPF_JSET | BPF_K, X32, 1), foreign]);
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
