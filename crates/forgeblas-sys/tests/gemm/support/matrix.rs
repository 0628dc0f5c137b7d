//! A batch of matrices on the device, with poison in every byte around them.

use std::ffi::c_void;

use super::{Batching, Buffer, Case, Number, Type};

/// Every floating type reads a run of these as NaN.
const POISON: u8 = 0xff;
/// Elements before the first matrix and after the last.
const GUARD: usize = 64;

pub(crate) struct Matrices {
    of: Type,
    rows: usize,
    columns: usize,
    pub(crate) ld: usize,
    pub(crate) stride: isize,
    /// Where each matrix starts, in elements.
    starts: Vec<usize>,
    /// The values without gaps, column by column; empty if the matrices hold poison.
    pub(crate) values: Vec<Number>,
    /// The bytes that were uploaded.
    original: Vec<u8>,
    buffer: Buffer,
    pointers: Option<Buffer>,
}

impl Matrices {
    /// Lays the matrices out at random. Unless `is_read`, they hold poison too.
    pub(crate) fn new(
        case: &Case,
        of: Type,
        (rows, columns): (usize, usize),
        is_read: bool,
        rng: &mut fastrand::Rng,
    ) -> Self {
        let mut gap = || if case.aligned { 0 } else { rng.usize(0..4) };
        let ld = if case.aligned { rows.next_multiple_of(16) } else { rows + gap() };
        let (first, step) = (GUARD + gap(), ld * columns + gap());
        let mut starts: Vec<_> = (0..case.batch).map(|entry| first + entry * step).collect();
        let mut stride = step as isize;
        if case.batching == Batching::Pointers {
            rng.shuffle(&mut starts);
        } else if !case.aligned && rng.u8(..4) == 0 {
            starts.reverse();
            stride = -stride;
        }

        let count = if is_read { rows * columns * case.batch } else { 0 };
        let values: Vec<_> = (0..count).map(|_| of.random(rng)).collect();
        let mut original = vec![POISON; (first + step * case.batch + GUARD) * of.size()];
        for (index, value) in values.iter().enumerate() {
            let at = starts[index / rows / columns] + index / rows % columns * ld + index % rows;
            original[at * of.size()..][..of.size()].copy_from_slice(&of.encode(*value));
        }
        let buffer = Buffer::holding(&original);
        let pointers = (case.batching == Batching::Pointers).then(|| {
            let address = |start: &usize| (buffer.at(start * of.size()) as usize).to_ne_bytes();
            // The spare entry keeps the array from being null when the batch is empty.
            Buffer::holding(&starts.iter().chain([&0]).flat_map(address).collect::<Vec<_>>())
        });
        Self { of, rows, columns, ld, stride, starts, values, original, buffer, pointers }
    }

    /// Uploads some elements, by their indices as in `values`. The rest keep what they held.
    pub(crate) fn put(&mut self, elements: impl Iterator<Item = (usize, Number)>) {
        for (index, value) in elements {
            let at = self.byte_of(index);
            self.original[at..][..self.of.size()].copy_from_slice(&self.of.encode(value));
        }
        self.buffer.write(0, &self.original);
    }

    fn byte_of(&self, index: usize) -> usize {
        let (row, line) = (index % self.rows, index / self.rows);
        (self.starts[line / self.columns] + line % self.columns * self.ld + row) * self.of.size()
    }

    /// What a GEMM function takes: the first matrix, or the array of pointers.
    pub(crate) fn argument(&self) -> *mut c_void {
        match &self.pointers {
            Some(pointers) => pointers.at(0),
            None => self.buffer.at(self.starts.first().unwrap_or(&GUARD) * self.of.size()),
        }
    }

    pub(crate) fn is_untouched(&self) -> bool {
        self.buffer.contents() == self.original
    }

    /// Returns the elements at `indices` (as in `values`) and restores the original contents.
    /// Fails if any other byte has changed.
    pub(crate) fn take(&self, indices: impl Iterator<Item = usize>) -> Result<Vec<Number>, String> {
        let (mut bytes, size) = (self.buffer.contents(), self.of.size());
        self.buffer.write(0, &self.original);
        let mut taken = Vec::new();
        for index in indices {
            let at = self.byte_of(index);
            taken.push(self.of.decode(&bytes[at..]));
            bytes[at..at + size].copy_from_slice(&self.original[at..at + size]);
        }
        if bytes == self.original {
            Ok(taken)
        } else {
            Err("a byte outside the result changed".into())
        }
    }
}
