//! Identifies a tool by the contents of its executable and of every library that it loads.
//!
//! Those come to hundreds of megabytes for clang, so the digest is remembered for as long as the
//! files' metadata stay the same.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::bytes::{as_path, to_word};
use crate::cache::Cache;
use crate::digest::{self, Digest, Hasher};
use crate::request::is_elf;

pub(crate) fn identify(program: &Path, cache: &Cache) -> io::Result<Digest> {
    let program = which::which(program).map_err(io::Error::other)?;
    if !is_elf(&program) {
        return Err(io::Error::other("a script may run anything"));
    }
    let files = loaded_files(program)?;
    let stamp = stamp(&files)?;
    if let Some(digest) = cache.tool_digest(&stamp) {
        return Ok(digest);
    }
    // The first compiles of a build all arrive here together.
    let _lock = cache.lock(&stamp);
    if let Some(digest) = cache.tool_digest(&stamp) {
        return Ok(digest);
    }
    let digests = files.iter().map(|file| digest::of_file(file)).collect::<io::Result<Vec<_>>>()?;
    let digest = Hasher::default().list(digests).digest();
    cache.save_tool_digest(&stamp, &digest);
    Ok(digest)
}

/// Asks the dynamic loader, as `ldd` does, since only it knows what the environment selects. A
/// static program prints its version instead.
fn loaded_files(program: PathBuf) -> io::Result<Vec<PathBuf>> {
    let output = Command::new(&program)
        .arg("--version")
        .env("LD_TRACE_LOADED_OBJECTS", "1")
        .stdin(Stdio::null())
        .output()?;
    let libraries = output.stdout.split(|&byte| byte == b'\n').filter_map(|line| {
        let line = &line[..memchr::memmem::rfind(line, " (0x")?];
        let start = memchr::memmem::find(line, " => ").map_or(0, |at| at + " => ".len());
        Some(as_path(line[start..].trim_ascii_start()).to_path_buf()).filter(|path| path.is_file())
    });
    Ok([program].into_iter().chain(libraries).collect())
}

/// No edit or replacement of a file keeps both its inode and its change time.
fn stamp(files: &[PathBuf]) -> io::Result<Digest> {
    let mut stamp = Hasher::default();
    for file in files {
        let status = file.metadata()?;
        let times = [status.mtime(), status.mtime_nsec(), status.ctime(), status.ctime_nsec()];
        stamp
            .field(to_word(file))
            .list([status.dev(), status.ino(), status.size()].map(u64::to_le_bytes))
            .list(times.map(i64::to_le_bytes));
    }
    Ok(stamp.digest())
}
