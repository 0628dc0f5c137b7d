//! A folder as storage.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::PathBuf;

use super::interface::{Object, Storage};
use super::payload::Payload;
use crate::files::{children, seconds_since_epoch, tag_as_cache};
use crate::{At, Result, write_atomically};

/// A folder, which machines may share or copy onto one another.
#[derive(Debug)]
pub struct Folder(pub PathBuf);

impl Storage for Folder {
    fn get(&self, name: &str) -> Result<Option<Box<dyn Read + '_>>> {
        let path = self.address(name);
        Ok(if_there(File::open(&path)).at("read", &path)?.map(|file| Box::new(file) as _))
    }

    fn put(&self, name: &str, content: &Payload<'_>) -> Result<()> {
        tag_as_cache(&self.0)?;
        let path = self.address(name);
        write_atomically(&path, content.reader().at("write", &path)?)
    }

    fn remove(&self, name: &str) -> Result<()> {
        let path = self.address(name);
        if_there(fs::remove_file(&path)).map(drop).at("remove", &path)
    }

    fn list(&self, group: &str) -> Result<Vec<String>> {
        let paths = children(&self.address(group))?;
        let names = paths.iter().filter_map(|path| path.file_name()?.to_str());
        Ok(names.map(str::to_owned).collect())
    }

    fn describe(&self, name: &str) -> Result<Option<Object>> {
        let path = self.address(name);
        let Some(metadata) = if_there(path.metadata()).at("read", &path)? else { return Ok(None) };
        let stored = seconds_since_epoch(metadata.modified().at("read", &path)?);
        Ok(Some(Object { name: name.to_owned(), bytes: metadata.len(), stored }))
    }

    fn address(&self, name: &str) -> PathBuf {
        if name.is_empty() { self.0.clone() } else { self.0.join(name) }
    }

    fn was_used(&self) -> Result<bool> {
        Ok(["entries", "passes"].iter().any(|group| self.address(group).is_dir()))
    }

    fn is_remote(&self) -> bool {
        false
    }
}

fn if_there<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
