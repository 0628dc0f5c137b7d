//! Where a binary cache keeps its bytes.

use std::fmt::Debug;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::PathBuf;

use crate::files::{children, tag_as_cache};
use crate::{At, Result, write_atomically};

/// Entries and facts are small; anything larger is not one.
const MAX_JSON_BYTES: u64 = 256 << 20;

/// Named objects, as a folder or an object store has them. Names are `group/file`.
pub trait Storage: Debug + Send + Sync {
    /// An object's content, if there is one of that name.
    fn get(&self, name: &str) -> Result<Option<Box<dyn Read>>>;
    /// Stores an object. Readers see the old one or all of the new one.
    fn put(&self, name: &str, content: &mut dyn Read) -> Result<()>;
    /// The file names in one group, sorted.
    fn list(&self, group: &str) -> Result<Vec<String>>;
    /// An object's address, for messages.
    fn address(&self, name: &str) -> PathBuf;
}

pub(crate) fn read_small(storage: &dyn Storage, name: &str) -> Result<Option<Vec<u8>>> {
    let Some(object) = storage.get(name)? else { return Ok(None) };
    let mut bytes = Vec::new();
    object.take(MAX_JSON_BYTES).read_to_end(&mut bytes).at("read", &storage.address(name))?;
    Ok(Some(bytes))
}

/// A folder, which machines may share or copy onto one another.
#[derive(Debug)]
pub struct Folder(pub PathBuf);

impl Storage for Folder {
    fn get(&self, name: &str) -> Result<Option<Box<dyn Read>>> {
        let path = self.address(name);
        match File::open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            file => Ok(Some(Box::new(file.at("read", &path)?))),
        }
    }

    fn put(&self, name: &str, content: &mut dyn Read) -> Result<()> {
        tag_as_cache(&self.0)?;
        write_atomically(&self.address(name), content)
    }

    fn list(&self, group: &str) -> Result<Vec<String>> {
        let paths = children(&self.address(group))?;
        let names = paths.iter().filter_map(|path| path.file_name()?.to_str());
        Ok(names.filter(|name| !name.starts_with('.')).map(str::to_owned).collect())
    }

    fn address(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }
}
