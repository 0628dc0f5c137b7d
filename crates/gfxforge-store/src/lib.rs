//! Build keys, prefixes, locks, atomic installs and the binary cache.
//!
//! A prefix appears by one `rename`, with its record already inside, and is only ever replaced
//! whole. Everything else in a store can be deleted at any time, at the price of redoing work.

mod cache;
mod claim;
mod concealed;
mod contents;
mod digest;
mod discovered;
mod error;
mod files;
mod gc;
mod key;
mod memo;
mod placement;
mod record;
mod relocate;
mod salt;
mod stamps;
mod storage;
mod store;
mod view;

pub use cache::Cache;
pub use claim::Claim;
pub use contents::PRIVATE_FOLDER;
pub use digest::{digest_bytes, digest_file, digest_stream};
pub use discovered::{Discovered, Look, PYTHON_CACHE};
pub use error::{At, Error, Result};
pub use files::{relative_path, remove_tree, user_cache, write_atomically};
pub use gc::{Garbage, GcPolicy};
pub use key::{Change, Inputs, Key, PackageId};
pub use memo::Memo;
pub use placement::{Content, place};
pub use record::{Provenance, Record, Summary};
pub use stamps::Stamp;
pub use storage::{Folder, Storage};
pub use store::{Installed, Store};
pub use view::{Merged, View};
