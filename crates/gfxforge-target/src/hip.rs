//! Releases of the HIP runtime, and the formats of device code that each can load.

use std::fmt;

/// A release of HIP, which has the number of its ROCm release. Its SONAME is
/// `libamdhip64.so.MAJOR`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HipRelease {
    /// The 6 of 6.4.
    pub major: u32,
    /// The 4 of 6.4.
    pub minor: u32,
}

/// The last release under each SONAME that gets no more.
const LAST: [HipRelease; 3] = [HipRelease::new(4, 5), HipRelease::new(5, 7), HipRelease::new(6, 4)];

/// Each code object version, and the first release that loads it.
const CODE_OBJECTS: [(u8, HipRelease); 3] =
    [(4, HipRelease::new(4, 1)), (5, HipRelease::new(5, 3)), (6, HipRelease::new(6, 3))];

/// Each version of the header of a compressed bundle, and the first release that unpacks it.
const COMPRESSIONS: [(u16, HipRelease); 2] =
    [(1, HipRelease::new(6, 1)), (3, HipRelease::new(7, 0))];

impl HipRelease {
    /// The release `major.minor`.
    pub const fn new(major: u32, minor: u32) -> Self {
        Self { major, minor }
    }

    /// The last release named `libamdhip64.so.MAJOR`, or `None` while more may come.
    pub fn last_with_soname(major: u32) -> Option<Self> {
        LAST.into_iter().find(|last| last.major == major)
    }

    /// The first release that loads code objects of this version.
    pub fn for_code_object(version: u8) -> Self {
        first_with(&CODE_OBJECTS, version)
    }

    /// The first release that unpacks a compressed bundle with this version in its header.
    pub fn for_compression(version: u16) -> Self {
        first_with(&COMPRESSIONS, version)
    }

    /// The newest code object version that it loads.
    pub fn newest_code_object(self) -> u8 {
        CODE_OBJECTS.iter().rfind(|(_, since)| *since <= self).map_or(3, |(version, _)| *version)
    }
}

fn first_with<V: Copy + Ord>(table: &[(V, HipRelease)], version: V) -> HipRelease {
    table.iter().rfind(|(each, _)| *each <= version).map(|(_, since)| *since).unwrap_or_default()
}

impl fmt::Display for HipRelease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}
