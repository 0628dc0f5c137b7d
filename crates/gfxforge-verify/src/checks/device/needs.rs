//! The formats that some code uses, and so the HIP release that it takes to load it.

use gfxforge_inspect::device::{Bundle, CodeObject, CodeTarget};
use gfxforge_target::HipRelease;

/// The newest formats that some code uses.
#[derive(Clone, Copy, Default)]
pub(crate) struct Needs {
    object_version: u8,
    compression_version: u16,
    /// Whether any of it was built for one GPU, and not for a family.
    pub(crate) is_specific: bool,
}

impl Needs {
    pub(crate) fn of(bundle: &Bundle, object: &CodeObject) -> Self {
        Self {
            object_version: object.version,
            compression_version: bundle.compression.unwrap_or(0),
            is_specific: !matches!(object.target, CodeTarget::Amd(id) if id.processor.is_generic()),
        }
    }

    /// Whether there is any AMD code to load.
    pub(crate) fn is_any(self) -> bool {
        self.object_version > 0
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.object_version = self.object_version.max(other.object_version);
        self.compression_version = self.compression_version.max(other.compression_version);
        self.is_specific |= other.is_specific;
    }

    /// The first release that loads it all, and the format that decides that.
    pub(crate) fn release(self) -> (HipRelease, String) {
        let to_load = HipRelease::for_code_object(self.object_version);
        let to_unpack = HipRelease::for_compression(self.compression_version);
        if to_unpack > to_load {
            (to_unpack, format!("version {} of bundle compression", self.compression_version))
        } else {
            (to_load, format!("code object version {}", self.object_version))
        }
    }
}
