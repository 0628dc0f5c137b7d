//! Removes the builds that nothing asks for any more.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind::{PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::files::{children, read_json, seconds_since_epoch, write_json};
use crate::store::{entries_named_by_id, lock_alone};
use crate::{At, Error, PackageId, Record, Result, Store, contents, digest_bytes, remove_tree};

/// The builds that last answered one request.
#[derive(Serialize, Deserialize)]
struct Root {
    request: String,
    used: u64,
    packages: Vec<PackageId>,
}

/// How much to remove.
#[derive(Clone, Copy, Debug, Default)]
pub struct GcPolicy {
    /// Also forget requests that were last made at least this long ago.
    pub unused_for: Option<Duration>,
    /// Only list what would go.
    pub dry_run: bool,
}

/// One thing that was removed.
#[derive(Debug, Serialize)]
pub struct Garbage {
    /// Where it was.
    pub path: PathBuf,
    /// The size of its files.
    pub bytes: u64,
}

impl Store {
    /// Protects `packages` from `gc`, in place of whatever answered `request` before.
    pub fn keep(&self, request: &str, packages: Vec<PackageId>) -> Result<()> {
        let used = seconds_since_epoch(SystemTime::now());
        let root = Root { request: request.to_owned(), used, packages };
        match write_json(&self.root_file(request), &root) {
            // What stays in a store is up to those who can write to it.
            Err(Error::Io { cause, .. })
                if matches!(
                    cause.kind(),
                    PermissionDenied | ReadOnlyFilesystem | StorageFull | QuotaExceeded
                ) =>
            {
                Ok(())
            }
            written => written,
        }
    }

    /// Protects `packages` from `gc` beside whatever answered `request` before.
    pub fn keep_also(&self, request: &str, mut packages: Vec<PackageId>) -> Result<()> {
        let earlier = read_json::<Root>(&self.root_file(request)).ok().flatten();
        packages.extend(earlier.into_iter().flat_map(|root| root.packages));
        packages.sort();
        packages.dedup();
        self.keep(request, packages)
    }

    fn root_file(&self, request: &str) -> PathBuf {
        self.root().join(format!("roots/{}.json", &digest_bytes(request)[..32]))
    }

    /// Removes superseded builds and the remains of interrupted ones. If the store is in use,
    /// calls `on_wait` and waits until it is not.
    pub fn collect_garbage(
        &self,
        policy: GcPolicy,
        on_wait: impl FnOnce(),
    ) -> Result<Vec<Garbage>> {
        if !policy.dry_run {
            self.lock.unlock().at("unlock", self.root())?;
            lock_alone(&self.lock, on_wait).at("lock", self.root())?;
        }
        self.refuse_newer_files()?;
        let live = self.live_packages(policy)?;
        let dead = |folder: &str, suffix: &str| -> Result<Vec<PathBuf>> {
            let entries = entries_named_by_id(&self.root().join(folder), suffix)?.into_iter();
            Ok(entries.filter(|(id, _)| !live.contains(id)).map(|(_, path)| path).collect())
        };
        // Every build that was ever claimed or checked here has one of these files.
        let is_known = |path: &PathBuf| {
            let id = path.file_stem().unwrap_or_default();
            ["locks", "checked"].iter().any(|folder| self.root().join(folder).join(id).is_file())
        };
        let work = entries_named_by_id(&self.root().join("work"), "")?;
        let work = work.into_iter().map(|(_, path)| path).filter(is_known);
        let prefixes = dead("", "")?.into_iter().filter(|path| is_prefix(path));
        let folders: Vec<PathBuf> =
            work.chain(prefixes).filter(|path| !path.is_symlink()).collect();
        let logs: Vec<PathBuf> = dead("logs", ".log")?.into_iter().filter(is_known).collect();

        let mut garbage = Vec::new();
        for path in folders {
            let bytes = size_of(&path)?;
            if !policy.dry_run {
                remove_tree(&path)?;
            }
            garbage.push(Garbage { path, bytes });
        }
        if !policy.dry_run {
            for path in [logs, dead("locks", "")?, dead("checked", "")?].concat() {
                fs::remove_file(&path).at("remove", &path)?;
            }
        }
        Ok(garbage)
    }

    /// What a later release wrote may need builds in ways that this one cannot see.
    fn refuse_newer_files(&self) -> Result<()> {
        let roots = children(&self.root().join("roots"))?;
        let prefixes = entries_named_by_id(self.root(), "")?;
        let errors = (roots.iter().filter_map(|path| read_json::<Root>(path).err()))
            .chain(prefixes.iter().filter_map(|(_, prefix)| Record::read(prefix).err()));
        errors.filter(|error| matches!(error, Error::Newer { .. })).try_for_each(Err)
    }

    fn live_packages(&self, policy: GcPolicy) -> Result<BTreeSet<PackageId>> {
        let now = seconds_since_epoch(SystemTime::now());
        let is_current = |root: &Root| {
            policy.unused_for.is_none_or(|limit| now.saturating_sub(root.used) < limit.as_secs())
        };
        let mut pending = self.ids()?;
        pending.retain(|id| self.is_held(id));
        for path in children(&self.root().join("roots"))? {
            match read_json::<Root>(&path) {
                Ok(Some(root)) if is_current(&root) => pending.extend(root.packages),
                Ok(Some(_)) if !policy.dry_run => fs::remove_file(&path).at("remove", &path)?,
                Ok(_) | Err(Error::Damaged { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        let mut live = BTreeSet::new();
        while let Some(id) = pending.pop() {
            if live.insert(id.clone())
                && let Ok(Some(record)) = Record::read(&self.prefix(&id))
            {
                pending.extend(record.dependencies);
            }
        }
        Ok(live)
    }
}

/// A folder of the user's may be named like a prefix, and may even be a copy of one.
fn is_prefix(folder: &Path) -> bool {
    match Record::read(folder) {
        Ok(record) => record.is_some_and(|record| folder.ends_with(record.id.to_string())),
        Err(error) => matches!(error, Error::Damaged { .. }),
    }
}

fn size_of(folder: &Path) -> Result<u64> {
    let record = folder.join(contents::RECORD).metadata().map_or(0, |metadata| metadata.len());
    Ok(contents::list(folder)?.iter().map(|item| item.metadata.len()).sum::<u64>() + record)
}
