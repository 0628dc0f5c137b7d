//! An archive's bytes as they lie on disk, and how many of them have been read.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::Error;

/// How far unpacking has come. Its clones share one count, so another thread can watch.
#[derive(Debug, Clone, Default)]
pub struct Progress {
    read: Arc<AtomicU64>,
    total: Arc<AtomicU64>,
}

impl Progress {
    /// The stored bytes that have been read, and those of all archives and layers met so far.
    pub fn bytes(&self) -> (u64, u64) {
        let total = self.total.load(Relaxed);
        (self.read.load(Relaxed).min(total), total)
    }
}

/// A file or a part of one. Each clone has its own position.
#[derive(Clone)]
pub(crate) struct Stored {
    file: Arc<File>,
    start: u64,
    pub(crate) length: u64,
    position: u64,
    progress: Progress,
}

impl Stored {
    pub(crate) fn open(path: &Path) -> Result<Self, Error> {
        let file = File::open(path).map_err(Error::at(path))?;
        let length = file.metadata().map_err(Error::at(path))?.len();
        Ok(Self { file: file.into(), start: 0, length, position: 0, progress: Progress::default() })
    }

    pub(crate) fn part(&self, offset: u64, length: u64) -> Self {
        let offset = offset.min(self.length);
        let length = length.min(self.length - offset);
        Self { start: self.start + offset, length, position: 0, ..self.clone() }
    }

    pub(crate) fn counted_in(self, progress: &Progress) -> Self {
        progress.total.fetch_add(self.length, Relaxed);
        Self { progress: progress.clone(), ..self }
    }
}

impl Read for Stored {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let most = self.length.saturating_sub(self.position).min(buffer.len() as u64);
        if most == 0 {
            return Ok(0);
        }
        let count = self.file.read_at(&mut buffer[..most as usize], self.start + self.position)?;
        self.position += count as u64;
        self.progress.read.fetch_add(count as u64, Relaxed);
        Ok(count)
    }
}

impl Seek for Stored {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.length.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
