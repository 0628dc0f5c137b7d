//! Identifies a tool by the contents of its executable and of every library that it loads.
//!
//! Those come to hundreds of megabytes for clang, so the digest is remembered for as long as the
//! files' metadata stay the same.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use gfxforge_scan::bytes::{as_path, to_word};
use gfxforge_scan::digest::{Digest, Hasher};

use crate::cache::Cache;
use crate::request::is_elf;

pub(crate) fn identify(program: &Path, cache: &Cache) -> io::Result<Digest> {
    let program = which::which(program).map_err(io::Error::other)?;
    if !is_elf(&program) {
        return Err(io::Error::other("a script may run anything"));
    }
    let files = loaded_files(program)?;
    remembered(stamp("tool", &files)?, cache, || {
        // The compiler and the linker share their largest library.
        let digests = files.chunks(1).map(|file| {
            remembered(stamp("file", file)?, cache, || gfxforge_util::digest_file(&file[0]))
        });
        Ok(Hasher::default().list(digests.collect::<io::Result<Vec<_>>>()?).digest())
    })
}

fn remembered(
    stamp: Digest,
    cache: &Cache,
    compute: impl FnOnce() -> io::Result<Digest>,
) -> io::Result<Digest> {
    if let Some(digest) = cache.tool_digest(&stamp) {
        return Ok(digest);
    }
    // The first compiles of a build all arrive here together.
    let _lock = cache.lock(&stamp);
    if let Some(digest) = cache.tool_digest(&stamp) {
        return Ok(digest);
    }
    let digest = compute()?;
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
        let line = &line[..memchr::memmem::rfind(line, b" (0x")?];
        let start = memchr::memmem::find(line, b" => ").map_or(0, |at| at + " => ".len());
        Some(as_path(line[start..].trim_ascii_start()).to_path_buf()).filter(|path| path.is_file())
    });
    Ok([program].into_iter().chain(libraries).collect())
}

/// No edit or replacement of a file keeps both its inode and its change time.
pub(crate) fn stamp(kind: &str, files: &[PathBuf]) -> io::Result<Digest> {
    let mut stamp = Hasher::default();
    stamp.field(kind);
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
