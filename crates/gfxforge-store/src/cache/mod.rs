//! The binary cache: prefixes as archives named by their content, found through their build key.

mod storage;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};

pub use self::storage::{Folder, Storage};
use crate::files::{children, files_under, from_json, to_json};
use crate::{At, Claim, Error, PackageId, Record, Result, Store, digest_file, write_atomically};

/// Entries and facts are small; anything larger is not one.
const MAX_JSON_BYTES: u64 = 64 << 20;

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

    /// The builds on offer.
    pub fn list(&self) -> Result<Vec<PackageId>> {
        let id_of = |name: &String| name.strip_suffix(".json")?.to_owned().try_into().ok();
        Ok(self.storage.list("entries")?.iter().filter_map(id_of).collect())
    }

    /// What the cache says about a build, if it has it.
    pub fn record(&self, id: &PackageId) -> Result<Option<Record>> {
        Ok(self.entry(id)?.map(|entry| entry.record))
    }

    /// Adds an installed build, in place of any entry for it.
    pub fn push(&self, store: &Store, record: &Record) -> Result<()> {
        if let Err(newer @ Error::Newer { .. }) = self.entry(&record.id) {
            return Err(newer);
        }
        let prefix = store.prefix(&record.id);
        let claim = store.claim(&record.id, || ())?;
        let archive = claim.work().join("prefix.tar.zst");
        pack(&prefix, &files_under(&prefix)?, &archive).at("pack", &prefix)?;
        let bytes = archive.metadata().at("read", &archive)?.len();
        let entry = Entry { sha256: digest_file(&archive)?, bytes, record: record.clone() };
        // The archive goes first, so that no entry leads nowhere.
        self.storage.put(&entry.blob(), &mut File::open(&archive).at("read", &archive)?)?;
        self.storage.put(&Entry::name(&record.id), &mut to_json(&entry).as_slice())
    }

    /// Whether the cache has a build, and its archive is as it was pushed.
    pub fn holds_whole(&self, store: &Store, id: &PackageId) -> Result<bool> {
        let check = |entry: Option<Entry>| match entry {
            Some(entry) => {
                let claim = store.claim(id, || ())?;
                self.download(&entry, &claim.work().join("prefix.tar.zst")).map(|()| true)
            }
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
        self.download(&entry, &archive)?;
        let staged = claim.work().join("fetched");
        File::open(&archive)
            .and_then(zstd::Decoder::new)
            .and_then(|stream| tar::Archive::new(stream).unpack(&staged))
            .at("unpack", &self.storage.address(&entry.blob()))?;
        let inside = Record::read(&staged)?;
        if inside.as_ref() != Some(&entry.record) || entry.record.altered_file(&staged).is_some() {
            return Err(
                self.damaged(&entry.blob(), "it does not hold the build that it is listed for")
            );
        }
        claim.publish(&staged)?;
        Ok(inside)
    }

    /// Shares what `store` knows about this machine's tools, so that one like it need not run them.
    pub fn push_facts(&self, store: &Store) -> Result<()> {
        for path in children(&store.memo().folder)? {
            let name = path.file_name().and_then(|name| name.to_str());
            let Some(name) = name.filter(|name| !name.starts_with('.')) else { continue };
            let content = fs::read(&path).at("read", &path)?;
            if self.fact(name).as_ref() != Some(&content) {
                self.storage.put(&format!("facts/{name}"), &mut content.as_slice())?;
            }
        }
        Ok(())
    }

    /// Takes over the facts that `store` lacks. Each is checked against this machine when it is used.
    pub fn pull_facts(&self, store: &Store) -> Result<()> {
        for name in self.storage.list("facts")? {
            let path = store.memo().folder.join(&name);
            if let Some(content) = self.fact(&name).filter(|_| !path.exists()) {
                write_atomically(&path, content.as_slice())?;
            }
        }
        Ok(())
    }

    pub(crate) fn fact(&self, name: &str) -> Option<Vec<u8>> {
        self.read_small(&format!("facts/{name}")).ok()?
    }

    fn entry(&self, id: &PackageId) -> Result<Option<Entry>> {
        let name = Entry::name(id);
        let Some(bytes) = self.read_small(&name)? else { return Ok(None) };
        let entry: Entry = from_json(&bytes, &self.storage.address(&name))?;
        if entry.record.id != *id || entry.record.key.hash() != id.hash() {
            return Err(self.damaged(&name, "it describes another build"));
        }
        if !entry.sha256.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Err(self.damaged(&name, "its checksum is not hexadecimal"));
        }
        Ok(Some(entry))
    }

    fn download(&self, entry: &Entry, to: &Path) -> Result<()> {
        let name = entry.blob();
        let blob = self.storage.get(&name)?.ok_or_else(|| self.damaged(&name, "it is missing"))?;
        // One byte more than promised is enough to fail the checksum.
        let mut blob = blob.take(entry.bytes.saturating_add(1));
        File::create(to).and_then(|mut file| io::copy(&mut blob, &mut file)).at("fetch", to)?;
        if digest_file(to)? != entry.sha256 {
            return Err(self.damaged(&name, "its content does not match its checksum"));
        }
        Ok(())
    }

    fn read_small(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let Some(object) = self.storage.get(name)? else { return Ok(None) };
        let mut bytes = Vec::new();
        object
            .take(MAX_JSON_BYTES)
            .read_to_end(&mut bytes)
            .at("read", &self.storage.address(name))?;
        Ok(Some(bytes))
    }

    fn damaged(&self, name: &str, reason: &str) -> Error {
        Error::Damaged { path: self.storage.address(name), reason: reason.to_owned() }
    }
}

/// Sorted, with fixed times and owners: one prefix always gives the same archive.
fn pack(prefix: &Path, files: &[impl AsRef<Path>], archive: &Path) -> io::Result<()> {
    let mut builder = tar::Builder::new(zstd::Encoder::new(File::create(archive)?, 3)?);
    builder.mode(tar::HeaderMode::Deterministic);
    builder.follow_symlinks(false);
    builder.sparse(false);
    for file in files {
        builder.append_path_with_name(prefix.join(file), file)?;
    }
    builder.into_inner()?.finish().map(drop)
}
