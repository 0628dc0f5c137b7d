//! What is put into a storage. Any part of it can be read again, as a retry needs.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicBool, Ordering};

use sha2::{Digest, Sha256};

use crate::parallel::{TRANSFERS, in_parallel};
use crate::{At, Result};

/// The bytes of an object.
pub enum Payload<'a> {
    /// A small one.
    Bytes(&'a [u8]),
    /// One of any size.
    File {
        /// Where they are.
        file: &'a File,
        /// How many.
        bytes: u64,
        /// Is told the size of each part that has been sent.
        sent: &'a (dyn Fn(u64) + Sync),
    },
}

/// A stretch of an object, in a file of its own for `curl`.
pub(super) struct Part {
    pub file: File,
    pub bytes: u64,
    pub sha256: String,
}

impl Payload<'_> {
    pub(super) fn size(&self) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::File { bytes, .. } => *bytes,
        }
    }

    pub(super) fn reader(&self) -> io::Result<Box<dyn Read + '_>> {
        match *self {
            Self::Bytes(bytes) => Ok(Box::new(bytes)),
            Self::File { mut file, .. } => file.rewind().map(|()| Box::new(file) as _),
        }
    }

    pub(super) fn whole(&self) -> Result<Part> {
        self.part(0..self.size())
    }

    /// What `send` gives for each part and its number from 1. Several are sent at once, and none
    /// is begun after one has failed.
    pub(super) fn send_in_parts<T: Send>(
        &self,
        part_bytes: u64,
        send: &(dyn Fn(u64, &Part) -> Result<T> + Sync),
    ) -> Result<Vec<T>> {
        let numbers: Vec<u64> = (1..=self.size().div_ceil(part_bytes).max(1)).collect();
        let has_failed = AtomicBool::new(false);
        let send_one = |number: u64| {
            let part =
                self.part((number - 1) * part_bytes..self.size().min(number * part_bytes))?;
            let receipt = send(number, &part)?;
            if let Self::File { sent, .. } = self {
                sent(part.bytes);
            }
            Ok(receipt)
        };
        let receipts = in_parallel(&numbers, TRANSFERS, |number| {
            let receipt = (!has_failed.load(Ordering::Relaxed)).then(|| send_one(*number));
            has_failed.fetch_or(matches!(receipt, Some(Err(_))), Ordering::Relaxed);
            receipt
        });
        receipts.into_iter().flatten().collect()
    }

    fn part(&self, range: Range<u64>) -> Result<Part> {
        const CHUNK: u64 = 1 << 18;
        let copy = || -> io::Result<Part> {
            let (mut copy, mut hasher) = (tempfile::tempfile()?, Sha256::new());
            let mut chunk = Vec::new();
            for start in range.clone().step_by(CHUNK as usize) {
                let end = range.end.min(start + CHUNK);
                chunk.resize((end - start) as usize, 0);
                match self {
                    Self::Bytes(bytes) => {
                        chunk.copy_from_slice(&bytes[start as usize..end as usize])
                    }
                    Self::File { file, .. } => file.read_exact_at(&mut chunk, start)?,
                }
                hasher.update(&chunk);
                copy.write_all(&chunk)?;
            }
            let sha256 = hex::encode(hasher.finalize());
            Ok(Part { file: copy, bytes: range.end - range.start, sha256 })
        };
        copy().at("write to", &std::env::temp_dir())
    }
}
