//! Which caches a command uses, and how compilers reach them.

mod direct;
mod options;
mod relay;

pub(crate) use direct::Direct;
pub(crate) use options::CacheOptions;
pub(crate) use relay::{Relayed, with_relay};
