//! A file's bytes, or the reason why it cannot be checked.

use std::path::Path;

use gfxforge_inspect::{Mmap, Problem};

pub(crate) fn map(path: &Path) -> Result<Mmap, Problem> {
    gfxforge_inspect::map(path)
        .map_err(|error| Problem::Unsupported(format!("it cannot be read: {}", error.kind())))
}
