//! What every kind of storage can do.

use std::io::Read;
use std::path::PathBuf;

use super::payload::Payload;
use crate::parallel::{REQUESTS, in_parallel};
use crate::{At, Result};

/// The names in `entries`, one a line, for readers that cannot list them.
pub(crate) const INDEX: &str = "index.txt";
/// Entries, facts and passes are smaller.
const MAX_SMALL_BYTES: u64 = 256 << 20;
const STEP_BYTES: u64 = 32 << 10;

/// Named objects, as a folder or an object store has them. Names are `group/file`.
pub trait Storage: Send + Sync {
    /// An object's content, if there is one of that name.
    fn get(&self, name: &str) -> Result<Option<Box<dyn Read + '_>>>;
    /// Stores an object. Readers see the old one or all of the new one.
    fn put(&self, name: &str, content: &Payload<'_>) -> Result<()>;
    /// Removes an object, if it is there.
    fn remove(&self, name: &str) -> Result<()>;
    /// The file names in one group, sorted.
    fn list(&self, group: &str) -> Result<Vec<String>>;
    /// An object's size and age, if there is one of that name.
    fn describe(&self, name: &str) -> Result<Option<Object>>;
    /// An object's address, for messages. The empty name stands for the whole.
    fn address(&self, name: &str) -> PathBuf;

    /// The objects of one group.
    fn survey(&self, group: &str) -> Result<Vec<Object>> {
        let describe = |file: &String| self.describe(&format!("{group}/{file}")).transpose();
        in_parallel(&self.list(group)?, REQUESTS, describe).into_iter().flatten().collect()
    }

    /// Whether it was a cache, when it holds none of a cache's objects now.
    fn was_used(&self) -> Result<bool> {
        Ok(self.describe(INDEX)?.is_some())
    }

    /// Whether its server was found absent or too slow, so that it is asked nothing more.
    fn is_down(&self) -> bool {
        false
    }

    /// Whether it is reached over a network, so that only signed objects count.
    fn is_remote(&self) -> bool {
        true
    }

    /// Whether it can take objects at all.
    fn is_writable(&self) -> bool {
        true
    }

    /// Whether a web server could serve its objects under their names.
    fn is_servable(&self) -> bool {
        true
    }
}

/// What is known of an object without reading it.
#[derive(Clone, Debug)]
pub struct Object {
    /// As `group/file`.
    pub name: String,
    /// Its size.
    pub bytes: u64,
    /// When it was stored, in seconds since 1970.
    pub stored: u64,
}

pub(crate) fn read_small(storage: &dyn Storage, name: &str) -> Result<Option<Vec<u8>>> {
    read_small_while(storage, name, &|_| Ok(()))
}

/// The same, but `may_go_on` is given the bytes so far after each step, and may end it.
pub(crate) fn read_small_while(
    storage: &dyn Storage,
    name: &str,
    may_go_on: &dyn Fn(usize) -> Result<()>,
) -> Result<Option<Vec<u8>>> {
    let Some(object) = storage.get(name)? else { return Ok(None) };
    let (mut object, mut bytes) = (object.take(MAX_SMALL_BYTES), Vec::new());
    let address = storage.address(name);
    while object.by_ref().take(STEP_BYTES).read_to_end(&mut bytes).at("read", &address)?
        == STEP_BYTES as usize
    {
        may_go_on(bytes.len())?;
    }
    Ok(Some(bytes))
}
