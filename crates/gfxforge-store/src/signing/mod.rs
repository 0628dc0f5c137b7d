//! Ed25519 signatures on what a cache holds, in OpenSSH's formats.

mod keys;
mod trust;
mod wire;

pub use keys::generate_key;
pub use trust::Trust;
pub(crate) use trust::is_sealed;
pub(crate) use wire::{from_base64, to_base64};
