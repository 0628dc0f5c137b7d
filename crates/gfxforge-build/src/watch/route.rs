//! Where a path leads.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use gfxforge_store::Store;
use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
use rustix::io::Errno;

/// The kernel's limit on the links in one path.
const MOST_LINKS: usize = 40;

/// Whether a path may pass a link, which one system call tells.
pub(super) fn may_have_link(path: &Path) -> bool {
    let flags = OFlags::PATH | OFlags::CLOEXEC;
    let opened = openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS);
    !matches!(opened, Ok(_) | Err(Errno::NOENT | Errno::NOTDIR))
}

/// Resolves each `..`, and the links in the store. Other links stay, as they may be pointed elsewhere.
pub(super) fn follow(path: &Path, store: &Store) -> PathBuf {
    let parts = |path: &Path| path.iter().rev().map(OsString::from).collect::<Vec<_>>();
    let (mut pending, mut reached, mut links) = (parts(path), PathBuf::new(), 0);
    while let Some(part) = pending.pop() {
        if part == Component::ParentDir.as_os_str() {
            if !store.owns(&reached) {
                let Ok(real) = reached.canonicalize() else { break };
                reached = real;
            }
            reached.pop();
        } else if part != Component::CurDir.as_os_str() {
            reached.push(part);
            if links < MOST_LINKS
                && store.owns(&reached)
                && let Ok(target) = reached.read_link()
            {
                links += 1;
                reached.pop();
                pending.extend(parts(&target));
            }
        }
    }
    reached
}
