//! Build keys, prefixes, locks, atomic installs and the binary cache.
//!
//! A prefix appears by one `rename`, with its record already inside, and is never written again.
//! Everything else in a store can be deleted at any time, at the price of redoing work.

mod cache;
mod digest;
mod error;
mod files;
mod gc;
mod key;
mod memo;
mod record;
mod relocate;
mod store;

pub use cache::{Cache, Folder, Storage};
pub use digest::{digest_bytes, digest_file};
pub use error::{At, Error, Result};
pub use files::{remove_tree, write_atomically};
pub use gc::{Garbage, GcPolicy};
pub use key::{Change, Key, PackageId};
pub use memo::Memo;
pub use record::{PRIVATE_FOLDER, Record};
pub use relocate::relative_path;
pub use store::{Claim, Installed, Store};

/// The version of every file that this crate writes.
const FORMAT: u32 = 1;
