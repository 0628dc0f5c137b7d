//! A file's bytes, or the reason why it cannot be checked.

use std::path::Path;

use gfxforge_inspect::{Mmap, Problem};

pub(crate) fn map(path: &Path) -> Result<Mmap, Problem> {
    gfxforge_inspect::map(path)
        .map_err(|error| Problem::Unsupported(format!("it cannot be read: {}", error.kind())))
}

/// The text of a short list, such as `ld.so.conf`. One that is unreadable or too long is empty.
pub(crate) fn read_settings(path: &Path) -> String {
    const MAX_BYTES: u64 = 1 << 20;
    let is_short = path.metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_BYTES);
    is_short.then(|| std::fs::read_to_string(path).ok()).flatten().unwrap_or_default()
}
