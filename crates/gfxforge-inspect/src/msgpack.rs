//! A streaming MessagePack reader that borrows strings and builds no tree.

use rmp::decode;

use crate::problem::{Problem, Result, damaged};

#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    rest: &'a [u8],
    size: usize,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(data: &'a [u8]) -> Self {
        Self { rest: data, size: data.len() }
    }

    #[cold]
    fn expected(&self, what: &str) -> Problem {
        if self.rest.is_empty() {
            return damaged("its MessagePack data is cut short");
        }
        damaged(format!("expected {what} near byte {}", self.size - self.rest.len()))
    }

    pub(crate) fn at_map(&self) -> bool {
        matches!(self.rest.first(), Some(0x80..=0x8f | 0xde | 0xdf))
    }

    pub(crate) fn at_array(&self) -> bool {
        matches!(self.rest.first(), Some(0x90..=0x9f | 0xdc | 0xdd))
    }

    pub(crate) fn integer(&mut self) -> Result<u64> {
        decode::read_int(&mut self.rest).map_err(|_| self.expected("a number"))
    }

    pub(crate) fn boolean(&mut self) -> Result<bool> {
        decode::read_bool(&mut self.rest).map_err(|_| self.expected("true or false"))
    }

    pub(crate) fn string(&mut self) -> Result<&'a [u8]> {
        let size = decode::read_str_len(&mut self.rest).map_err(|_| self.expected("a string"))?;
        self.rest.split_off(..size as usize).ok_or_else(|| damaged("a string is cut short"))
    }

    pub(crate) fn binary(&mut self) -> Result<&'a [u8]> {
        let size = decode::read_bin_len(&mut self.rest).map_err(|_| self.expected("bytes"))?;
        self.rest.split_off(..size as usize).ok_or_else(|| damaged("its bytes are cut short"))
    }

    /// Calls `item` at each element of an array. It must read or skip one value.
    pub(crate) fn array(&mut self, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let count = decode::read_array_len(&mut self.rest).map_err(|_| self.expected("a list"))?;
        (0..count).try_for_each(|_| item(self))
    }

    /// Calls `pair` at each key of a map. It must read or skip the key and its value.
    pub(crate) fn pairs(&mut self, mut pair: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let count = decode::read_map_len(&mut self.rest).map_err(|_| self.expected("a map"))?;
        (0..count).try_for_each(|_| pair(self))
    }

    /// Calls `field` at each value of a map with string keys. It must read or skip that value.
    pub(crate) fn map(
        &mut self,
        mut field: impl FnMut(&mut Self, &'a [u8]) -> Result<()>,
    ) -> Result<()> {
        self.pairs(|reader| {
            let key = reader.string()?;
            field(reader, key)
        })
    }

    /// Skips one value, and returns a reader that can read it later.
    pub(crate) fn defer(&mut self) -> Result<Self> {
        let here = *self;
        self.skip().map(|()| here)
    }

    pub(crate) fn skip(&mut self) -> Result<()> {
        self.skip_with(|_| {})
    }

    /// Lets `read` take one value, unless it has the same bytes as the `last` that was so taken.
    pub(crate) fn unless_repeated(
        &mut self,
        last: &mut &'a [u8],
        read: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let start = self.rest;
        match start.strip_prefix(*last).filter(|_| !last.is_empty()) {
            Some(rest) => self.rest = rest,
            None => read(self)?,
        }
        *last = &start[..start.len() - self.rest.len()];
        Ok(())
    }

    /// Skips one value of any depth without recursion, and shows `see` each string of up to 255
    /// bytes. Most of an index's bytes pass through here.
    pub(crate) fn skip_with(&mut self, mut see: impl FnMut(&'a [u8])) -> Result<()> {
        let data = self.rest;
        let cut_short = || damaged("its MessagePack data is cut short");
        let length = |at: usize, width: usize| {
            let bytes = data.get(at..at + width).ok_or_else(cut_short)?;
            Ok(bytes.iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte)))
        };
        let (mut at, mut pending) = (0, 1_usize);
        while pending > 0 {
            if at >= data.len() {
                return Err(cut_short());
            }
            let marker = data[at] as usize;
            at += 1;
            pending -= 1;
            match marker {
                0xa0..=0xbf | 0xd9 => {
                    let is_long = marker == 0xd9;
                    let size = if is_long { length(at, 1)? } else { marker & 0x1f };
                    at += usize::from(is_long) + size;
                    see(data.get(at - size..at).ok_or_else(cut_short)?);
                }
                0x00..=0x7f | 0xe0..=0xff | 0xc0 | 0xc2 | 0xc3 => {}
                0x80..=0x8f => pending += 2 * (marker & 0xf),
                0x90..=0x9f => pending += marker & 0xf,
                0xca..=0xd3 => at += 1 << (marker & 3),
                0xd4..=0xd8 => at += 1 + (1 << (marker - 0xd4)),
                0xc4..=0xc9 | 0xda | 0xdb => {
                    let first = if marker >= 0xd9 { 0xd9 } else { 0xc4 };
                    let width = 1 << ((marker - first) % 3);
                    let type_byte = usize::from(matches!(marker, 0xc7..=0xc9));
                    at += width + type_byte + length(at, width)?;
                }
                0xdc..=0xdf => {
                    let width = 2 << (marker & 1);
                    let values = length(at, width)? << usize::from(marker >= 0xde);
                    pending = (pending + values).min(data.len());
                    at += width;
                }
                _ => return Err(self.expected("a MessagePack value")),
            }
        }
        self.rest = data.get(at..).ok_or_else(cut_short)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use rmp::encode;

    use super::Reader;

    #[test]
    fn skips_every_kind_of_value_and_refuses_each_truncation() {
        let mut data = Vec::new();
        encode::write_array_len(&mut data, 26).unwrap();
        for size in [1, 3, 300, 70_000] {
            encode::write_str(&mut data, &"x".repeat(size * 11)).unwrap();
            encode::write_bin(&mut data, &vec![0; size]).unwrap();
            encode::write_ext_meta(&mut data, size as u32, 1).unwrap();
            data.resize(data.len() + size, 0);
            encode::write_uint(&mut data, (size as u64 * 200).pow(2)).unwrap();
            encode::write_sint(&mut data, size as i64 * -40).unwrap();
            encode::write_map_len(&mut data, size as u32).unwrap();
            data.resize(data.len() + 2 * size, 0xc0);
        }
        encode::write_f32(&mut data, 1.0).unwrap();
        encode::write_f64(&mut data, 1.0).unwrap();
        let mut reader = Reader::new(&data);
        assert_eq!((reader.skip(), reader.rest.len()), (Ok(()), 0));
        for size in (0..200).chain([data.len() - 1]) {
            assert!(Reader::new(&data[..size]).skip().is_err(), "{size}");
        }
    }
}
