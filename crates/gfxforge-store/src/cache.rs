//! The binary cache: prefixes as archives named by their content, found through their build key.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::Path;

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::files::{from_json, to_json};
use crate::storage::read_small;
use crate::{
    At, Claim, Error, PackageId, Record, Result, Storage, Store, contents, digest_stream,
    write_atomically,
};

/// Prefixes that stores can exchange.
#[derive(Debug)]
pub struct Cache {
    storage: Box<dyn Storage>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    sha256: String,
    bytes: u64,
    record: Record,
}

impl Entry {
    fn name(id: &PackageId) -> String {
        format!("entries/{id}.json")
    }

    fn blob(&self) -> String {
        format!("blobs/{}.tar.zst", self.sha256)
    }
}

impl Cache {
    /// A cache in `storage`, which may be empty.
    pub fn new(storage: impl Storage + 'static) -> Self {
        Self { storage: Box::new(storage) }
    }

    /// Where its bytes are.
    pub fn storage(&self) -> &dyn Storage {
        &*self.storage
    }

    /// The builds on offer.
    pub fn list(&self) -> Result<Vec<PackageId>> {
        let id_of = |name: &String| name.strip_suffix(".json")?.to_owned().try_into().ok();
        Ok(self.storage.list("entries")?.iter().filter_map(id_of).collect())
    }

    /// What the cache says about a build, if it has it.
    pub fn record(&self, id: &PackageId) -> Result<Option<Record>> {
        Ok(self.entry(id)?.map(|entry| entry.record))
    }

    /// Adds an installed build, in place of any entry for it. One that has changed is refused.
    pub fn push(&self, store: &Store, record: &Record) -> Result<()> {
        if let Err(newer @ Error::Newer { .. }) = self.entry(&record.id) {
            return Err(newer);
        }
        let prefix = store.prefix(&record.id);
        let archive = tempfile::tempfile_in(store.root()).or_else(|_| tempfile::tempfile());
        let mut archive = archive.at("write to", store.root())?;
        let (bytes, sha256) = pack(&prefix, record, &mut archive).at("pack", &prefix)?;
        // After packing, so that a change in the meantime is seen too.
        if let Some(reason) = store.difference(record) {
            return Err(Error::Damaged { path: prefix, reason });
        }
        let entry = Entry { sha256, bytes, record: record.clone() };
        // The archive goes first, so that no entry leads nowhere.
        self.storage.put(&entry.blob(), &mut archive)?;
        self.storage.put(&Entry::name(&record.id), &mut to_json(&entry).as_slice())?;
        self.push_facts(store, record)
    }

    /// Whether the cache has a build, and its archive is as it was pushed.
    pub fn holds_whole(&self, id: &PackageId) -> Result<bool> {
        let check = |entry: Option<Entry>| match entry {
            Some(entry) => self.check(&entry, self.open_blob(&entry)?).map(|()| true),
            None => Ok(false),
        };
        match self.entry(id).and_then(check) {
            Err(Error::Damaged { .. }) => Ok(false),
            checked => checked,
        }
    }

    /// Installs the claimed build, if the cache has it. Nothing is installed from a damaged entry.
    pub fn pull(&self, claim: &Claim<'_>) -> Result<Option<Record>> {
        let Some(entry) = self.entry(claim.id())? else { return Ok(None) };
        let archive = claim.work().join("prefix.tar.zst");
        let mut blob = self.open_blob(&entry)?;
        File::create(&archive)
            .and_then(|mut file| io::copy(&mut blob, &mut file))
            .at("fetch", &archive)?;
        self.check(&entry, File::open(&archive).at("read", &archive)?)?;
        let staged = claim.work().join("fetched");
        File::open(&archive)
            .and_then(zstd::Decoder::new)
            .and_then(|stream| tar::Archive::new(stream).unpack(&staged))
            .at("unpack", &self.storage.address(&entry.blob()))?;
        let (record, items) = (&entry.record, contents::list(&staged)?);
        if Record::read(&staged)?.as_ref() != Some(record)
            || record
                .plain_difference(&items)
                .or_else(|| record.content_difference(&items))
                .is_some()
        {
            return Err(
                self.damaged(&entry.blob(), "it does not hold the build that it is listed for")
            );
        }
        claim.adopt(&staged, record.clone(), items).map(Some)
    }

    /// Shares what a build's key took from this machine's tools, so that one like it need not run them.
    fn push_facts(&self, store: &Store, record: &Record) -> Result<()> {
        for name in fact_names(record) {
            if let Ok(content) = fs::read(store.root().join(&name))
                && read_small(self.storage(), &name)?.as_ref() != Some(&content)
            {
                self.storage.put(&name, &mut content.as_slice())?;
            }
        }
        Ok(())
    }

    /// Takes over a build's facts that `store` lacks. Each is checked against this machine when used.
    pub fn pull_facts(&self, store: &Store, record: &Record) -> Result<()> {
        for name in fact_names(record).filter(|name| !store.root().join(name).exists()) {
            if let Some(content) = read_small(self.storage(), &name)? {
                write_atomically(&store.root().join(name), content.as_slice())?;
            }
        }
        Ok(())
    }

    fn entry(&self, id: &PackageId) -> Result<Option<Entry>> {
        let name = Entry::name(id);
        let Some(bytes) = read_small(self.storage(), &name)? else { return Ok(None) };
        let entry: Entry = from_json(&bytes, &self.storage.address(&name))?;
        if entry.record.id != *id || entry.record.key.hash() != id.hash() {
            return Err(self.damaged(&name, "it describes another build"));
        }
        if !entry.sha256.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Err(self.damaged(&name, "its checksum is not hexadecimal"));
        }
        Ok(Some(entry))
    }

    fn open_blob(&self, entry: &Entry) -> Result<impl Read> {
        let name = entry.blob();
        let blob = self.storage.get(&name)?.ok_or_else(|| self.damaged(&name, "it is missing"))?;
        // One byte more than promised is enough to fail the checksum.
        Ok(blob.take(entry.bytes.saturating_add(1)))
    }

    fn check(&self, entry: &Entry, archive: impl Read) -> Result<()> {
        let name = entry.blob();
        if digest_stream(archive).at("read", &self.storage.address(&name))? != entry.sha256 {
            return Err(self.damaged(&name, "its content does not match its checksum"));
        }
        Ok(())
    }

    fn damaged(&self, name: &str, reason: &str) -> Error {
        Error::Damaged { path: self.storage.address(name), reason: reason.to_owned() }
    }
}

/// A record may come from a cache, so only plain names become paths.
fn fact_names(record: &Record) -> impl Iterator<Item = String> {
    let is_plain = |name: &&String| !name.contains('/') && name.ends_with(".json");
    record.facts.iter().filter(is_plain).map(|name| format!("facts/{name}"))
}

/// Fills `archive`, rewinds it, and gives its size and digest. It is sorted, with fixed times and
/// owners, so one prefix always gives the same. Empty folders count: CMake files may name them.
fn pack(prefix: &Path, record: &Record, archive: &mut File) -> io::Result<(u64, String)> {
    let mut builder = tar::Builder::new(zstd::Encoder::new(&*archive, 3)?);
    builder.mode(tar::HeaderMode::Deterministic);
    builder.follow_symlinks(false);
    builder.sparse(false);
    for entry in WalkDir::new(prefix).min_depth(1).sort_by_file_name() {
        let path = entry?.into_path();
        let name = path.strip_prefix(prefix).unwrap_or(&path);
        if !record.is_litter(&name.to_string_lossy()) {
            builder.append_path_with_name(&path, name)?;
        }
    }
    builder.into_inner()?.finish()?;
    archive.rewind()?;
    let digest = digest_stream(&*archive)?;
    archive.rewind()?;
    Ok((archive.metadata()?.len(), digest))
}
