//! Knows again, without parsing or a search, what a Tensile index has held before.
//!
//! An index says the same few things millions of times. Each table here has one place for a thing,
//! which a later one may take, so it can forget but is never wrong.

use crate::msgpack::plain_size;

const PLACES: usize = 256;
/// The longest record that is kept. A predicate of rocBLAS has up to about 90 bytes.
const RECORD_BYTES: usize = 96;

/// Words of 4 to 32 bytes.
pub(crate) struct Words(Vec<[u64; 5]>);

impl Default for Words {
    fn default() -> Self {
        Self(vec![[0; 5]; PLACES])
    }
}

impl Words {
    /// Keeps `word`, and says whether it was kept already.
    #[inline]
    pub(crate) fn repeats(&mut self, word: &[u8]) -> bool {
        // With the size, these overlapping parts are the whole word.
        let size = word.len();
        let (a, b, c, d) = match size {
            4..8 => (four(word, 0), 0, 0, four(word, size - 4)),
            8..=16 => (eight(word, 0), 0, 0, eight(word, size - 8)),
            17..=32 => {
                (eight(word, 0), eight(word, 8), eight(word, size - 16), eight(word, size - 8))
            }
            _ => return false,
        };
        let (kept, size) = (&mut self.0[place(a ^ b, d)], size as u64);
        let is_kept =
            (kept[0] ^ a) | (kept[1] ^ b) | (kept[2] ^ c) | (kept[3] ^ d) | (kept[4] ^ size) == 0;
        if !is_kept {
            *kept = [a, b, c, d, size];
        }
        is_kept
    }
}

/// Short MessagePack values, each of which stands for all that differ from it in numbers alone.
pub(crate) struct Records(Vec<Record>);

/// Each byte may be its lowest, or up to its range more, with wrapping.
#[derive(Clone, Copy)]
struct Record {
    lowest: [u8; RECORD_BYTES],
    ranges: [u8; RECORD_BYTES],
    size: usize,
}

const NO_RECORD: Record =
    Record { lowest: [0; RECORD_BYTES], ranges: [u8::MAX; RECORD_BYTES], size: 0 };

impl Default for Records {
    fn default() -> Self {
        Self(vec![NO_RECORD; PLACES])
    }
}

impl Records {
    /// The size of the value that `data` starts with, if one like it is kept.
    #[inline]
    pub(crate) fn size_of_repeat(&self, data: &[u8]) -> Option<usize> {
        let data = data.first_chunk()?;
        let record = &self.0[Self::place(data)];
        // With no early end, the compiler compares 16 bytes at a time.
        let (mut at, mut excess) = (0, 0);
        while at < RECORD_BYTES {
            excess |= data[at].wrapping_sub(record.lowest[at]).saturating_sub(record.ranges[at]);
            at += 1;
        }
        (excess == 0 && record.size > 0).then_some(record.size)
    }

    /// Keeps the whole value that takes the first `size` bytes of `data`.
    pub(crate) fn keep(&mut self, data: &[u8], size: usize) {
        let Some(data) = data.first_chunk().filter(|_| size <= RECORD_BYTES) else { return };
        let record = &mut self.0[Self::place(data)];
        *record = Record { lowest: *data, size, ..NO_RECORD };
        record.ranges[..size].fill(0);
        let mut at = 0;
        while at < size {
            let (marker, plain) = (data[at], plain_size(data[at]));
            match marker {
                // The numbers from -32 to 127, which are their own markers.
                0x00..=0x7f | 0xe0..=0xff => (record.lowest[at], record.ranges[at]) = (0xe0, 159),
                0x80..=0x9f => {}
                0xa0..=0xbf => at += usize::from(marker & 0x1f),
                _ if plain > 0 => {
                    record.ranges[at + 1..at + plain].fill(u8::MAX);
                    at += plain - 1;
                }
                // From anything rarer on, the bytes must be the same.
                _ => break,
            }
            at += 1;
        }
    }

    /// These bytes hold a predicate's type, and none of the numbers of a tree's node.
    #[inline]
    fn place(data: &[u8; RECORD_BYTES]) -> usize {
        place(eight(data, 4), eight(data, 13))
    }
}

#[inline]
fn place(a: u64, b: u64) -> usize {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    ((a ^ b.rotate_left(21)).wrapping_mul(GOLDEN_RATIO) >> (64 - PLACES.ilog2())) as usize
}

#[inline]
fn four(data: &[u8], at: usize) -> u64 {
    data[at..].first_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes).into())
}

#[inline]
fn eight(data: &[u8], at: usize) -> u64 {
    data[at..].first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes))
}

#[cfg(test)]
mod tests {
    use rmp::encode;

    use super::{RECORD_BYTES, Records, Words};
    use crate::msgpack::Reader;

    #[test]
    fn a_word_repeats_only_if_every_byte_and_its_size_do() {
        let mut words = Words::default();
        for size in 0..40 {
            let word = vec![b'a'; size];
            assert!(!words.repeats(&word));
            for at in 0..size {
                words.repeats(&word);
                assert_eq!(words.repeats(&word), (4..=32).contains(&size));
                let mut other = word.clone();
                other[at] = b'b';
                assert!(!words.repeats(&other), "byte {at} of {size}");
            }
            words.repeats(&word);
        }
    }

    /// The size and the words of the value that `data` starts with.
    fn read(data: &[u8]) -> Option<(usize, Vec<&[u8]>)> {
        let (mut reader, mut words) = (Reader::new(data), Vec::new());
        reader.skip_with(|word| words.push(word)).ok()?;
        Some((data.len() - reader.rest().len(), words))
    }

    #[test]
    fn a_record_repeats_only_if_reading_it_would_give_the_same() {
        let mut data = Vec::new();
        encode::write_map_len(&mut data, 3).unwrap();
        encode::write_str(&mut data, "type of a predicate").unwrap();
        encode::write_array_len(&mut data, 5).unwrap();
        for number in [-1, 7, 300] {
            encode::write_sint(&mut data, number).unwrap();
        }
        encode::write_f64(&mut data, 0.5).unwrap();
        encode::write_bool(&mut data, true).unwrap();
        for word in ["key", "", &"x".repeat(33), "end"] {
            encode::write_str(&mut data, word).unwrap();
        }
        let size = data.len();
        data.resize(RECORD_BYTES, 0);
        let mut records = Records::default();
        assert_eq!(records.size_of_repeat(&data), None);
        records.keep(&data, size);
        let mut variants = 0;
        for at in 0..size {
            let mut other = data.clone();
            for byte in (0..=u8::MAX).filter(|&byte| byte != data[at]) {
                other[at] = byte;
                if let Some(repeated) = records.size_of_repeat(&other) {
                    assert_eq!((repeated, read(&other)), (size, read(&data)), "{byte} at {at}");
                    variants += 1;
                }
            }
        }
        // Two numbers are their own markers, and two have ten bytes between them.
        assert_eq!(variants, 2 * 159 + 10 * 255);
    }
}
