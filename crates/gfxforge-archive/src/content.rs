//! Fills a file that the folder has made room for.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::Error;

const CHUNK: usize = 1 << 17;
static ZEROS: [u8; CHUNK] = [0; CHUNK];

/// Tells by a file's name and first bytes whether its content is needed.
pub type Wanted<'a> = &'a (dyn Fn(&Path, &[u8]) -> bool + Sync);

/// What an archive says about a regular file.
pub(crate) struct Header {
    pub size: u64,
    pub mode: u32,
    /// Seconds since 1970. Makefiles in source archives depend on it.
    pub modified: Option<u64>,
    /// The most that one byte of the archive can expand to.
    pub ratio: u64,
}

/// A new file, open for its content.
pub(crate) struct Blank<'a> {
    pub file: File,
    pub path: PathBuf,
    /// Its name in the archive.
    pub name: PathBuf,
    pub header: Header,
    pub is_wanted: Wanted<'a>,
}

impl Blank<'_> {
    pub(crate) fn fill(self, content: Result<impl Read, Error>) -> Result<(), Error> {
        if let Err(error) = content.and_then(|content| self.copy(content)) {
            // Half a file would pass for a whole one.
            let _ = fs::remove_file(&self.path);
            return Err(error);
        }
        let since_1970 = self.header.modified.map(Duration::from_secs);
        match since_1970.and_then(|time| SystemTime::UNIX_EPOCH.checked_add(time)) {
            Some(time) => self.file.set_modified(time).map_err(Error::at(&self.path)),
            None => Ok(()),
        }
    }

    /// Copies exactly the declared size, leaving holes for zeros.
    fn copy(&self, mut content: impl Read) -> Result<(), Error> {
        let size = self.header.size;
        let mut buffer = vec![0; size.min(CHUNK as u64) as usize];
        let mut left_out = None;
        for offset in (0..size).step_by(CHUNK) {
            let chunk = &mut buffer[..(size - offset).min(CHUNK as u64) as usize];
            content.read_exact(chunk).map_err(Error::reading)?;
            if offset == 0 && !(self.is_wanted)(&self.name, chunk) {
                left_out = Some(flate2::Crc::new());
            }
            if let Some(checksum) = &mut left_out {
                checksum.update(chunk);
            } else if *chunk != ZEROS[..chunk.len()] {
                self.file.write_all_at(chunk, offset).map_err(Error::at(&self.path))?;
            }
        }
        // Reading to the end is also what makes a zip entry check its checksum.
        if content.read(&mut [0]).map_err(Error::reading)? != 0 {
            return Err(Error::Damaged("an entry is longer than it declares".into()));
        }
        let done = match left_out.map(|checksum| checksum.sum()) {
            Some(sum) => self.file.write_all_at(format!("\0{size} {sum:08x}").as_bytes(), 0),
            None => self.file.set_len(size),
        };
        done.map_err(Error::at(&self.path))
    }
}
