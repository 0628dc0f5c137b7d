//! Build keys, prefixes, locks, atomic installs and the binary cache.
//!
//! A prefix appears by one `rename`, with its record already inside, and is only ever replaced
//! whole. Everything else in a store can be deleted at any time, at the price of redoing work.

mod cache;
mod calendar;
mod claim;
mod concealed;
mod contents;
mod digest;
mod discovered;
mod error;
mod files;
mod gc;
mod key;
mod login;
mod memo;
mod parallel;
mod placement;
mod record;
mod relocate;
mod salt;
mod signing;
mod stamps;
mod storage;
mod store;
mod view;
mod web;

pub use cache::{Cache, Caches, Entry, Passes, PrunePolicy, Pruned};
pub use calendar::utc_text;
pub use claim::Claim;
pub use contents::PRIVATE_FOLDER;
pub use digest::{digest_bytes, digest_file, digest_stream};
pub use discovered::{Discovered, Look, PROCESSOR, PYTHON_CACHE};
pub use error::{At, Distrust, Error, Result};
pub use files::{relative_path, remove_tree, user_cache, write_atomically};
pub use gc::{Garbage, GcPolicy};
pub use key::{Change, Inputs, Key, PackageId};
pub use memo::{Memo, SharedFacts};
pub use parallel::{REQUESTS, TRANSFERS, in_parallel};
pub use placement::{Content, place};
pub use record::{Provenance, Record, Summary};
pub use signing::{Trust, generate_key};
pub use stamps::Stamp;
pub use storage::{Folder, Object, Payload, Storage};
pub use store::{Installed, Store};
pub use view::{Merged, View};
pub use web::patience;
