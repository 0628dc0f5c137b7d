//! Prefixes as archives named by their content, found through their build key.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::sync::{MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use super::archive;
use super::meter::Meter;
use super::signed::Cache;
use crate::files::{from_json, to_json};
use crate::storage::{INDEX, read_small};
use crate::{
    At, Claim, Error, PackageId, Payload, Record, Result, Store, contents, digest_stream,
    remove_tree, write_atomically,
};

/// What a cache says about a build.
#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    sha256: String,
    bytes: u64,
    /// The record in its prefix.
    pub record: Record,
}

impl Entry {
    fn name(id: &PackageId) -> String {
        format!("entries/{id}.json")
    }

    pub(super) fn id_in(file: &str) -> Option<PackageId> {
        file.strip_suffix(".json")?.to_owned().try_into().ok()
    }

    pub(super) fn blob(&self) -> String {
        format!("blobs/{}.tar.zst", self.sha256)
    }
}

impl Cache {
    /// The builds on offer.
    pub fn list(&self) -> Result<Vec<PackageId>> {
        self.check_readable()?;
        Ok(self.storage.list("entries")?.iter().filter_map(|file| Entry::id_in(file)).collect())
    }

    /// The entry for a build, if there is one. One that is not trusted is an error.
    pub fn entry(&self, id: &PackageId) -> Result<Option<Entry>> {
        let name = Entry::name(id);
        let read = self.read(&name);
        if let Err(error @ Error::Remote { .. }) = &read {
            self.missed().insert(id.clone(), error.to_string());
        }
        let Some(bytes) = read? else { return Ok(None) };
        let entry: Entry = from_json(&bytes, &self.storage.address(&name))?;
        if entry.record.id != *id || entry.record.key.hash() != id.hash() {
            return Err(self.damaged(&name, "it describes another build"));
        }
        if !entry.sha256.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Err(self.damaged(&name, "its checksum is not hexadecimal"));
        }
        Ok(Some(entry))
    }

    /// Adds an installed build, in place of any entry for it. One that has changed is refused.
    pub fn push(&self, store: &Store, record: &Record) -> Result<()> {
        let pushed = self.send(store, record);
        match &pushed {
            Ok(()) => self.missed().remove(&record.id),
            Err(error) => self.missed().insert(record.id.clone(), error.to_string()),
        };
        pushed
    }

    pub(super) fn missed(&self) -> MutexGuard<'_, BTreeMap<PackageId, String>> {
        self.missed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn send(&self, store: &Store, record: &Record) -> Result<()> {
        self.check_writable()?;
        if let Err(error @ (Error::Newer { .. } | Error::Remote { .. })) = self.entry(&record.id) {
            return Err(error);
        }
        if self.would_unsign(&Entry::name(&record.id)) {
            let cause =
                format!("{} is signed there; to replace it, give --sign-key FILE", record.id);
            return Err(self.refusal(&cause));
        }
        let prefix = store.prefix(&record.id);
        let file = tempfile::tempfile_in(store.root()).or_else(|_| tempfile::tempfile());
        let mut file = file.at("write to", store.root())?;
        let (bytes, sha256) = archive::pack(&prefix, record, &mut file).at("pack", &prefix)?;
        // After packing, so that a change in the meantime is seen too.
        if let Some(reason) = store.difference(record) {
            return Err(Error::Damaged { path: prefix, reason });
        }
        let entry = Entry { sha256, bytes, record: record.clone() };
        let meter = Meter::new(format!("pushing {}", record.id.name()), bytes, self.tell);
        // The entry goes last and in one write, so it never leads nowhere, whoever else pushes.
        let content = Payload::File { file: &file, bytes, sent: &|bytes| meter.add(bytes) };
        self.storage.put(&entry.blob(), &content)?;
        self.push_facts(store, record)?;
        self.write(&Entry::name(&record.id), &to_json(&entry))?;
        self.has_new_entries.store(true, Ordering::Relaxed);
        Ok(())
    }

    /// Whether an entry's archive is as it was pushed. A remote one is judged by its size alone,
    /// unless `download` is set.
    pub fn holds_whole(&self, entry: &Entry, download: bool) -> Result<bool> {
        let name = entry.blob();
        if self.storage.is_remote() && !download {
            return Ok(self.storage.describe(&name)?.is_some_and(|blob| blob.bytes == entry.bytes));
        }
        let Some(blob) = self.open_blob(entry)? else { return Ok(false) };
        Ok(digest_stream(blob).at("read", &self.storage.address(&name))? == entry.sha256)
    }

    /// Installs the claimed build from its entry. Nothing is unpacked before all of it is checked.
    pub fn pull(&self, entry: &Entry, claim: &Claim<'_>) -> Result<Record> {
        let work = claim.work().join("fetched");
        fs::create_dir_all(&work).at("create", &work)?;
        let pulled = self.pull_through(&work, entry, claim);
        // Whatever is left goes with the claim.
        let _ = remove_tree(&work);
        pulled
    }

    fn pull_through(&self, work: &Path, entry: &Entry, claim: &Claim<'_>) -> Result<Record> {
        let (name, record) = (entry.blob(), &entry.record);
        let (file, staged) = (work.join("prefix.tar.zst"), work.join("prefix"));
        let address = self.storage.address(&name);
        let mut blob =
            self.open_blob(entry)?.ok_or_else(|| self.damaged(&name, "it is missing"))?;
        let meter = Meter::new(format!("fetching {}", record.id.name()), entry.bytes, self.tell);
        if archive::receive(&mut blob, &address, &file, &meter)? != entry.sha256 {
            return Err(self.damaged(&name, "its content does not match its checksum"));
        }
        archive::unpack(&file, &staged).at("unpack", &address)?;
        let items = contents::list(&staged)?;
        // A signer compared the files with the record, and its signature covers both.
        let is_vouched_for = self.trust.has_keys();
        if record.id != *claim.id()
            || Record::read(&staged)?.as_ref() != Some(record)
            || record.plain_difference(&items).is_some()
            || !is_vouched_for && record.content_difference(&items).is_some()
        {
            return Err(self.damaged(&name, "it does not hold the build that it is listed for"));
        }
        claim.adopt(&staged, record.clone(), items)
    }

    /// Shares what a build's key took from this machine's tools, so that one like it need not run them.
    fn push_facts(&self, store: &Store, record: &Record) -> Result<()> {
        let pushed = || self.pushed_facts.lock().unwrap_or_else(PoisonError::into_inner);
        for name in fact_names(record).filter(|name| !pushed().contains(name)) {
            if let Ok(content) = fs::read(store.root().join(&name))
                && self.read(&name).ok().flatten().as_ref() != Some(&content)
            {
                self.write(&name, &content)?;
            }
            pushed().insert(name);
        }
        Ok(())
    }

    /// Takes over a build's facts that `store` lacks. Each is checked against this machine when
    /// used, and without one the tool is asked.
    pub fn pull_facts(&self, store: &Store, record: &Record) -> Result<()> {
        for name in fact_names(record).filter(|name| !store.root().join(name).exists()) {
            if let Ok(Some(content)) = self.read(&name) {
                write_atomically(&store.root().join(name), content.as_slice())?;
            }
        }
        Ok(())
    }

    /// Lists the entries in a file, for those who get the cache from a web server.
    pub fn write_index(&self) -> Result<()> {
        const ROUNDS: usize = 3;
        // Another pusher may write an older list over ours. It then goes round again, as we do.
        for _ in (0..ROUNDS).filter(|_| self.storage.is_servable()) {
            let ids =
                self.storage.list("entries")?.into_iter().filter_map(|file| Entry::id_in(&file));
            let index: String = ids.map(|id| Entry::name(&id) + "\n").collect();
            let old = read_small(&*self.storage, INDEX)?.unwrap_or_default();
            if old == index.as_bytes() {
                break;
            }
            if !String::from_utf8_lossy(&old).lines().all(|line| line.starts_with("entries/")) {
                let file = self.storage.address(INDEX);
                (self.tell)(&format!(
                    "warning: {} is no list of entries, so it stays as it is; \
                     remove it if `cache pull` is to work through a web server",
                    file.display()
                ));
                break;
            }
            self.storage.put(INDEX, &Payload::Bytes(index.as_bytes()))?;
        }
        Ok(())
    }

    fn open_blob(&self, entry: &Entry) -> Result<Option<impl Read>> {
        // One byte more than promised is enough to fail the checksum.
        Ok(self.storage.get(&entry.blob())?.map(|blob| blob.take(entry.bytes.saturating_add(1))))
    }
}

/// A record may come from a cache, so only plain names become paths.
pub(super) fn fact_names(record: &Record) -> impl Iterator<Item = String> {
    let is_plain = |name: &&String| !name.contains('/') && name.ends_with(".json");
    record.facts.iter().filter(is_plain).map(|name| format!("facts/{name}"))
}
