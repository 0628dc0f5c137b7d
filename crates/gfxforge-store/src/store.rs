//! The store's layout, its locks, and the atomic install.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::files::{children, read_json, tag_as_cache, write_json};
use crate::{At, Error, Memo, PackageId, Record, Result, relocate, remove_tree};

/// A folder of prefixes that any number of processes may share.
#[derive(Debug)]
pub struct Store {
    root: PathBuf,
    /// Shared by every user of the store; `gc` takes it alone.
    pub(crate) lock: File,
}

/// What a store holds under one ID.
#[derive(Debug)]
pub enum Installed {
    /// Nothing.
    No,
    /// A prefix as it was installed.
    Yes(Record),
    /// A prefix that has changed since; the text says how.
    Altered(String),
}

#[derive(Serialize, Deserialize)]
struct Marker {}

impl Store {
    /// Opens the store at `root`, making it if need be. This waits for a running `gc`.
    pub fn open(root: &Path) -> Result<Self> {
        check_path(&std::path::absolute(root).at("open the store", root)?)?;
        fs::create_dir_all(root).at("create the store", root)?;
        let root = fs::canonicalize(root).at("open the store", root)?;
        check_path(&root)?;
        let marker = root.join("store.json");
        if read_json::<Marker>(&marker)?.is_none() {
            tag_as_cache(&root)?;
            write_json(&marker, &Marker {})?;
        }
        let path = root.join("locks/store");
        let lock = open_lock(&path)?;
        lock.lock_shared().at("lock", &path)?;
        Ok(Self { root, lock })
    }

    /// The store's folder, with no links in its path.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where a build is, or will be, installed.
    pub fn prefix(&self, id: &PackageId) -> PathBuf {
        self.root.join(id.to_string())
    }

    /// The log of the latest attempt at a build.
    pub fn log(&self, id: &PackageId) -> PathBuf {
        self.root.join(format!("logs/{id}.log"))
    }

    /// The folder of fetched sources.
    pub fn downloads(&self) -> PathBuf {
        self.root.join("downloads")
    }

    /// What the store remembers about tools.
    pub fn memo(&self) -> Memo<'static> {
        Memo::new(self.root.join("facts"))
    }

    /// Looks for a build, and checks that its files are still there.
    pub fn installed(&self, id: &PackageId) -> Result<Installed> {
        let prefix = self.prefix(id);
        match Record::read(&prefix) {
            Ok(Some(record)) => Ok(match record.altered_file(&prefix) {
                Some(file) => Installed::Altered(format!("{file} was changed or removed")),
                None => Installed::Yes(record),
            }),
            Ok(None) if !prefix.exists() => Ok(Installed::No),
            Ok(None) | Err(Error::Damaged { .. }) => {
                Ok(Installed::Altered("its record is unreadable".to_owned()))
            }
            Err(error) => Err(error),
        }
    }

    /// The records of all whole builds, sorted by name and hash.
    pub fn records(&self) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        for (id, _) in entries_named_by_id(&self.root, "")? {
            if let Installed::Yes(record) = self.installed(&id)? {
                records.push(record);
            }
        }
        Ok(records)
    }

    /// Takes the sole right to make a build. If another process has it, calls `on_wait` and waits.
    pub fn claim(&self, id: &PackageId, on_wait: impl FnOnce()) -> Result<Claim<'_>> {
        let lock = self.lock_named(&id.to_string(), on_wait)?;
        let work = self.root.join(format!("work/{id}"));
        remove_tree(&work)?;
        fs::create_dir_all(&work).at("create", &work)?;
        Ok(Claim { store: self, id: id.clone(), work, keep_work: false, _lock: lock })
    }

    /// Takes a lock of the caller's own naming, until the file is dropped.
    pub fn lock_named(&self, name: &str, on_wait: impl FnOnce()) -> Result<File> {
        let path = self.root.join("locks").join(name);
        let lock = open_lock(&path)?;
        lock_alone(&lock, on_wait).at("lock", &path)?;
        Ok(lock)
    }

    /// Keeps `gc` away for as long as the program that this process turns into runs.
    pub fn hold_across_exec(&self) -> Result<()> {
        rustix::io::fcntl_setfd(&self.lock, rustix::io::FdFlags::empty()).at("lock", &self.root)
    }
}

/// The first three separate the entries of RUNPATH, of CMake's lists and of -Wl. CMake misreads the rest.
fn check_path(root: &Path) -> Result<()> {
    if root.to_str().is_none_or(|text| text.contains([':', ';', ',', '"', '\\', '\n'])) {
        let reason = "its path holds `:`, `;`, `,`, `\"`, `\\` or a line end, or is not UTF-8";
        return Err(Error::Unsuitable { path: root.into(), reason });
    }
    Ok(())
}

/// The entries of `folder` that are called `<name>-<hash><suffix>`. Others are not ours to touch.
pub(crate) fn entries_named_by_id(
    folder: &Path,
    suffix: &str,
) -> Result<Vec<(PackageId, PathBuf)>> {
    let id_of = |path: &Path| {
        PackageId::try_from(path.file_name()?.to_str()?.strip_suffix(suffix)?.to_owned()).ok()
    };
    Ok(children(folder)?.into_iter().filter_map(|path| Some((id_of(&path)?, path))).collect())
}

fn open_lock(path: &Path) -> Result<File> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).at("create", folder)?;
    }
    let for_writing = File::options().read(true).append(true).create(true).open(path);
    // Reading is enough to take a lock, so another user's store can still be used.
    for_writing.or_else(|refusal| File::open(path).map_err(|_| refusal)).at("open", path)
}

/// The kernel drops such a lock when its holder dies, so none is ever stale.
pub(crate) fn lock_alone(lock: &File, on_wait: impl FnOnce()) -> std::io::Result<()> {
    match lock.try_lock() {
        Ok(()) => Ok(()),
        Err(TryLockError::WouldBlock) => {
            on_wait();
            lock.lock()
        }
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// The sole right to make one build, with an empty folder to do it in.
#[derive(Debug)]
pub struct Claim<'store> {
    store: &'store Store,
    id: PackageId,
    work: PathBuf,
    keep_work: bool,
    _lock: File,
}

impl Claim<'_> {
    /// The build that is claimed.
    pub fn id(&self) -> &PackageId {
        &self.id
    }

    /// The private folder, which goes with the claim.
    pub fn work(&self) -> &Path {
        &self.work
    }

    /// Leaves the private folder behind, for a person to look at.
    pub fn keep_work(&mut self) {
        self.keep_work = true;
    }

    /// Makes `staged`, a folder under [`Claim::work`], independent of the store's path, and then
    /// the prefix.
    pub fn install(&self, staged: &Path, mut record: Record) -> Result<Record> {
        let prefix = self.store.prefix(&self.id);
        record.unmovable = relocate::make_movable(staged, &prefix, self.store.root())?;
        record.seal(staged)?;
        self.publish(staged)?;
        Ok(record)
    }

    pub(crate) fn publish(&self, staged: &Path) -> Result<()> {
        let prefix = self.store.prefix(&self.id);
        if prefix.exists() {
            fs::rename(&prefix, self.work.join("altered")).at("replace", &prefix)?;
        }
        fs::rename(staged, &prefix).at("install", &prefix)
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        if !self.keep_work {
            // Whatever is left goes with the next claim, or with `gc`.
            let _ = remove_tree(&self.work);
        }
    }
}
