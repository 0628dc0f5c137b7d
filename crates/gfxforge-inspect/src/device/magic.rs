//! The first bytes of each kind of bundle.

pub(super) const BUNDLE: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
pub(super) const COMPRESSED: &[u8] = b"CCOB";
