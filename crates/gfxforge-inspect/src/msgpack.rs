//! A streaming MessagePack reader that borrows strings and builds no tree.

use rmp::decode;

use crate::problem::{Problem, Result, damaged};

/// The bytes that a number or a constant takes, by its first. For other values it is 0.
static PLAIN_SIZES: [u8; 256] = {
    let (mut sizes, mut marker) = ([0; 256], 0);
    while marker < sizes.len() {
        sizes[marker] = match marker {
            0x00..=0x7f | 0xe0..=0xff | 0xc0 | 0xc2 | 0xc3 => 1,
            0xca..=0xd3 => 1 + (1 << (marker & 3)),
            _ => 0,
        };
        marker += 1;
    }
    sizes
};

#[inline]
pub(crate) fn plain_size(marker: u8) -> usize {
    PLAIN_SIZES[marker as usize] as usize
}

#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    rest: &'a [u8],
    size: usize,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(data: &'a [u8]) -> Self {
        Self { rest: data, size: data.len() }
    }

    pub(crate) fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Skips a value whose size is known.
    pub(crate) fn advance(&mut self, size: usize) {
        self.rest = &self.rest[size..];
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

    #[inline]
    pub(crate) fn integer(&mut self) -> Result<u64> {
        let (number, rest) = match *self.rest {
            [small @ ..0x80, ref rest @ ..] => (small.into(), rest),
            [0xcd, a, b, ref rest @ ..] => (u16::from_be_bytes([a, b]).into(), rest),
            [0xce, a, b, c, d, ref rest @ ..] => (u32::from_be_bytes([a, b, c, d]).into(), rest),
            _ => return self.any_integer(),
        };
        self.rest = rest;
        Ok(number)
    }

    #[inline(never)]
    fn any_integer(&mut self) -> Result<u64> {
        decode::read_int(&mut self.rest).map_err(|_| self.expected("a number"))
    }

    pub(crate) fn boolean(&mut self) -> Result<bool> {
        decode::read_bool(&mut self.rest).map_err(|_| self.expected("true or false"))
    }

    #[inline]
    pub(crate) fn string(&mut self) -> Result<&'a [u8]> {
        if let [marker @ 0xa0..=0xbf, rest @ ..] = self.rest
            && let Some((string, rest)) = rest.split_at_checked(usize::from(marker & 0x1f))
        {
            self.rest = rest;
            return Ok(string);
        }
        self.any_string()
    }

    #[inline(never)]
    fn any_string(&mut self) -> Result<&'a [u8]> {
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
        for _ in 0..count {
            item(self)?;
        }
        Ok(())
    }

    #[inline]
    fn map_length(&mut self) -> Result<u32> {
        if let [marker @ 0x80..=0x8f, rest @ ..] = self.rest {
            self.rest = rest;
            return Ok(u32::from(marker & 0xf));
        }
        self.any_map_length()
    }

    #[inline(never)]
    fn any_map_length(&mut self) -> Result<u32> {
        decode::read_map_len(&mut self.rest).map_err(|_| self.expected("a map"))
    }

    /// Calls `pair` at each key of a map. It must read or skip the key and its value.
    pub(crate) fn pairs(&mut self, mut pair: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        for _ in 0..self.map_length()? {
            pair(self)?;
        }
        Ok(())
    }

    /// Calls `field` at each value of a map with string keys. It must read or skip that value.
    pub(crate) fn map(
        &mut self,
        mut field: impl FnMut(&mut Self, &'a [u8]) -> Result<()>,
    ) -> Result<()> {
        for _ in 0..self.map_length()? {
            let key = self.string()?;
            field(self, key)?;
        }
        Ok(())
    }

    /// Skips one value, and returns a reader that can read it later.
    pub(crate) fn defer(&mut self) -> Result<Self> {
        let here = *self;
        self.skip().map(|()| here)
    }

    #[inline]
    pub(crate) fn skip(&mut self) -> Result<()> {
        if self.skip_plain() { Ok(()) } else { self.skip_with(|_| {}) }
    }

    /// Skips a number, a constant or a short list of those, if that is what comes next.
    #[inline]
    pub(crate) fn skip_plain(&mut self) -> bool {
        let (mut at, count) = match self.rest {
            [marker @ 0x90..=0x9f, ..] => (1, marker & 0xf),
            _ => (0, 1),
        };
        for _ in 0..count {
            match self.rest.get(at).map(|&marker| plain_size(marker)) {
                None | Some(0) => return false,
                Some(size) => at += size,
            }
        }
        self.rest.split_off(..at).is_some()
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
    /// bytes.
    #[inline(never)]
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
