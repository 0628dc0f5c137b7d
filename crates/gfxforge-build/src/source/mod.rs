//! Sources: what stands for them in a key, and how a build gets its private copy.

mod fetch;
mod listing;
mod origin;
mod pin;
mod sources;
mod tree;

pub(crate) use self::fetch::Fetcher;
pub(crate) use self::listing::list;
pub(crate) use self::origin::Origin;
pub use self::pin::Pinned;
pub(crate) use self::sources::{Layout, Sources, require_inside};
pub(crate) use self::tree::{File, Keyed, Tree, copy_all};
