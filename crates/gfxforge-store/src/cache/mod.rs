//! The binary cache: builds, facts about tools and compiled passes, on any storage.

mod archive;
mod builds;
mod caches;
mod meter;
mod passes;
mod prune;
mod signed;

pub use builds::Entry;
pub use caches::Caches;
pub use passes::Passes;
pub use prune::{PrunePolicy, Pruned};
pub use signed::Cache;
