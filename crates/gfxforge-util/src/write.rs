//! Writes that are safe to interrupt.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};
use std::path::Path;

/// The start of the name of a file that is still being written.
pub const PARTIAL: &str = ".gfxforge-";

/// Makes `path` hold all of `content`, or leaves it as it was. Its folder must exist.
pub fn write_atomically(path: &Path, mut content: impl Read) -> io::Result<()> {
    let partial = path.with_file_name(format!("{PARTIAL}{:x}", RandomState::new().hash_one(path)));
    let mut file = File::create_new(&partial)?;
    let written = io::copy(&mut content, &mut file).and_then(|_| fs::rename(&partial, path));
    written.inspect_err(|_| drop(fs::remove_file(&partial)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_fails_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        write_atomically(&path, &b"old"[..]).unwrap();
        let unreadable = File::open(folder.path()).unwrap();
        write_atomically(&path, b"new".chain(unreadable)).unwrap_err();
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
