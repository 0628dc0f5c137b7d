//! Whiteouts, by which a layer of an image removes what the layers below it made.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::Error;

const WHITEOUT: &[u8] = b".wh.";
const OPAQUE: &[u8] = b".wh..opq";

/// The real paths that one layer has made. Its own whiteouts spare them, in whatever order they come.
#[derive(Default)]
pub(crate) struct Layer {
    own: HashSet<PathBuf>,
}

/// The name that an entry hides, if it is a whiteout.
pub(crate) fn hidden_by(entry: &Path) -> Option<&[u8]> {
    entry.file_name()?.as_bytes().strip_prefix(WHITEOUT)
}

impl Layer {
    pub(crate) fn record(&mut self, path: &Path) {
        for made in path.ancestors() {
            if !self.own.insert(made.to_owned()) {
                break;
            }
        }
    }

    /// Applies the whiteout of `name` that lies in a real folder.
    pub(crate) fn white_out(&self, folder: &Path, name: &[u8]) -> Result<(), Error> {
        let outcome = match name {
            b"" | b"." | b".." => return Err(Error::Damaged("a whiteout has no name".into())),
            OPAQUE => self.hide_content(folder),
            _ => self.hide(&folder.join(OsStr::from_bytes(name))),
        };
        outcome.map_err(Error::at(folder))
    }

    fn hide(&self, path: &Path) -> io::Result<()> {
        let Ok(found) = path.symlink_metadata() else { return Ok(()) };
        match (self.own.contains(path), found.is_dir()) {
            (true, true) => self.hide_content(path),
            (true, false) => Ok(()),
            (false, true) => fs::remove_dir_all(path),
            (false, false) => fs::remove_file(path),
        }
    }

    fn hide_content(&self, folder: &Path) -> io::Result<()> {
        fs::read_dir(folder)?.try_for_each(|entry| self.hide(&entry?.path()))
    }
}
