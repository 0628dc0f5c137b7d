//! Bounds-checked little-endian reads, at offsets that come from a file.

pub(crate) trait Fields {
    fn part(&self, offset: u64, size: u64) -> Option<&[u8]>;
    fn tail(&self, offset: u64) -> Option<&[u8]>;

    fn u16_at(&self, offset: u64) -> Option<u16> {
        self.tail(offset)?.first_chunk().copied().map(u16::from_le_bytes)
    }

    fn u32_at(&self, offset: u64) -> Option<u32> {
        self.tail(offset)?.first_chunk().copied().map(u32::from_le_bytes)
    }

    fn u64_at(&self, offset: u64) -> Option<u64> {
        self.tail(offset)?.first_chunk().copied().map(u64::from_le_bytes)
    }

    /// The bytes from `offset` up to the next NUL.
    fn c_string(&self, offset: u64) -> Option<&[u8]> {
        let rest = self.tail(offset)?;
        Some(&rest[..memchr::memchr(0, rest)?])
    }
}

impl Fields for [u8] {
    fn part(&self, offset: u64, size: u64) -> Option<&[u8]> {
        self.tail(offset)?.get(..usize::try_from(size).ok()?)
    }

    fn tail(&self, offset: u64) -> Option<&[u8]> {
        self.get(usize::try_from(offset).ok()?..)
    }
}

pub(crate) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
