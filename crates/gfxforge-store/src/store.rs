//! The store's layout and locks, and whether what it holds is still good.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError, RwLock};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::concealed::Concealed;
use crate::contents::{self, RECORD, Stamps};
use crate::discovered::Surveyor;
use crate::files::{children, is_unused, read_json, tag_as_cache, write_json};
use crate::salt::Salt;
use crate::stamps::Digests;
use crate::{At, Change, Discovered, Error, Look, Memo, PackageId, Record, Result, Stamp, Summary};

const MARKER: &str = "store.json";
/// The store's own folders beside the prefixes.
const FOLDERS: [&str; 9] =
    ["builtin", "cc", "checked", "downloads", "facts", "locks", "logs", "roots", "work"];

/// A folder of prefixes that any number of processes may share.
#[derive(Debug)]
pub struct Store {
    root: PathBuf,
    /// Shared by every user of the store; `gc` takes it alone.
    pub(crate) lock: File,
    digests: Digests,
    salt: Salt,
    concealed: RwLock<Concealed>,
    /// The edition in each record that was read, with the stamp of that file. A record may be large.
    editions: Mutex<BTreeMap<PackageId, (Stamp, String)>>,
}

/// What a store holds under one ID.
#[derive(Debug)]
pub enum Installed {
    /// Nothing.
    No,
    /// A prefix as it was installed.
    Yes(Box<Record>),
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
        let marker = root.join(MARKER);
        // A crash can leave a new file empty.
        let is_empty = marker.metadata().is_ok_and(|metadata| metadata.len() == 0);
        if is_empty || read_json::<Marker>(&marker)?.is_none() {
            tag_as_cache(&root)?;
            write_json(&marker, &Marker {})?;
        }
        let path = root.join("locks/store");
        let lock = open_lock(&path)?;
        lock.lock_shared().at("lock", &path)?;
        let digests = Digests::kept_in(root.join("checked/files.json"));
        Ok(Self {
            root,
            lock,
            digests,
            salt: Salt::default(),
            concealed: RwLock::default(),
            editions: Mutex::default(),
        })
    }

    /// Like [`Store::open`], but refuses a folder that has other things and is no store.
    pub fn open_existing(root: &Path) -> Result<Self> {
        if !root.join(MARKER).exists() && !is_unused(root)? {
            return Err(Error::NoStore(root.into()));
        }
        Self::open(root)
    }

    /// Whether `path` lies in a prefix, or in another of the store's own folders.
    pub fn owns(&self, path: &Path) -> bool {
        let top = path.strip_prefix(&self.root).ok().and_then(|rest| rest.iter().next()?.to_str());
        top.is_some_and(|top| FOLDERS.contains(&top) || PackageId::try_from(top.to_owned()).is_ok())
    }

    /// Whether `path` lies in a prefix, or where one would be.
    pub fn is_in_prefix(&self, path: &Path) -> bool {
        self.owns(path) && !FOLDERS.iter().any(|folder| path.starts_with(self.root.join(folder)))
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
    pub fn memo(&self) -> Memo<'_> {
        Memo::new(self.root.join("facts"), &self.digests)
    }

    /// What may stand for a secret in a key.
    pub fn salted(&self, secret: &str) -> Result<String> {
        self.salt.digest(secret, &self.root)
    }

    pub(crate) fn stamps_file(&self, id: &PackageId) -> PathBuf {
        self.root.join(format!("checked/{id}"))
    }

    /// Looks for a build, and checks that its files are as they were installed.
    pub fn installed(&self, id: &PackageId) -> Result<Installed> {
        let prefix = self.prefix(id);
        match self.read_record(id) {
            Ok(Some(record)) if record.id == *id => Ok(match self.difference(&record) {
                Some(how) => Installed::Altered(how),
                None => Installed::Yes(record.into()),
            }),
            Ok(None) if !prefix.exists() => Ok(Installed::No),
            Ok(_) | Err(Error::Damaged { .. }) => {
                Ok(Installed::Altered("its record is unreadable".to_owned()))
            }
            Err(error) => Err(error),
        }
    }

    fn record_stamp(&self, id: &PackageId) -> Option<Stamp> {
        self.prefix(id).join(RECORD).metadata().ok().as_ref().map(Stamp::of)
    }

    fn read_record(&self, id: &PackageId) -> Result<Option<Record>> {
        let (stamp, record) = (self.record_stamp(id), Record::read(&self.prefix(id))?);
        if let Some((stamp, record)) = stamp.zip(record.as_ref()) {
            let mut editions = self.editions.lock().unwrap_or_else(PoisonError::into_inner);
            editions.insert(id.clone(), (stamp, record.edition.clone()));
        }
        Ok(record)
    }

    /// For each of `ids` that is installed, what tells it from other builds with the same key.
    pub fn editions<'a>(
        &self,
        ids: impl Iterator<Item = &'a PackageId>,
    ) -> BTreeMap<PackageId, String> {
        let edition = |id: &PackageId| {
            let stamp = self.record_stamp(id)?;
            let known =
                self.editions.lock().unwrap_or_else(PoisonError::into_inner).get(id).cloned();
            let known = known.filter(|known| known.0 == stamp).map(|known| known.1);
            known.or_else(|| Some(self.read_record(id).ok()??.edition))
        };
        ids.filter_map(|id| Some((id.clone(), edition(id)?))).collect()
    }

    /// How a prefix differs from its record. Files are read only if a stamp has changed.
    pub(crate) fn difference(&self, record: &Record) -> Option<String> {
        let before_listing = SystemTime::now();
        let mut items = match contents::list(&self.prefix(&record.id)) {
            Ok(items) => items,
            Err(error) => return Some(error.to_string()),
        };
        items.retain(|item| !record.is_litter(&item.name));
        let (stamps, file) = (Stamps::of(&items), self.stamps_file(&record.id));
        let is_gone = |name: &&String| !self.prefix(&record.id).join(name).is_dir();
        let gone =
            record.empty_folders.iter().find(is_gone).map(|name| format!("{name} was removed"));
        let mut difference = gone.or_else(|| record.plain_difference(&items));
        if difference.is_none() && !stamps.are_noted_in(&file) {
            difference = record.content_difference(&items);
            if difference.is_none() {
                stamps.note_in(&file, before_listing);
            }
        }
        difference
    }

    /// Names the secrets of a build, each with its variable, longest first. Its record holds no path
    /// with one of them, and can be checked only after this.
    pub fn conceal(&self, id: &PackageId, secrets: &[(String, String)]) {
        self.concealed.write().unwrap_or_else(PoisonError::into_inner).add(id, secrets);
    }

    fn surveying<T>(&self, id: &PackageId, work: impl FnOnce(Surveyor<'_>) -> T) -> T {
        let concealed = &*self.concealed.read().unwrap_or_else(PoisonError::into_inner);
        work(Surveyor { id, concealed, digests: &self.digests, salted: &|text| self.salted(text) })
    }

    /// Notes what is now at the paths that a build looked at.
    pub fn discover(&self, id: &PackageId, looks: &[(PathBuf, Look)]) -> Discovered {
        self.surveying(id, |surveyor| surveyor.survey(looks))
    }

    /// What a build read that is different on this machine now.
    pub fn changes_since(&self, record: &Record) -> Vec<Change> {
        let Some(found) = &record.discovered else {
            let input = "what it read".to_owned();
            return vec![Change {
                input,
                old: None,
                new: Some("its build was not watched".into()),
            }];
        };
        let mut changes = self.surveying(&record.id, |surveyor| surveyor.changes(found));
        for (id, now) in self.editions(record.built_against.keys()) {
            let old = &record.built_against[&id];
            changes.extend((now != *old).then(|| Change {
                input: format!("the content of dependency {}", id.name()),
                old: Some(old.clone()),
                new: Some(now),
            }));
        }
        changes
    }

    /// Whether some of a build's files name another store than this one.
    pub fn was_moved(&self, record: &Record) -> bool {
        record.store.as_ref().is_some_and(|store| Path::new(store) != self.root)
    }

    /// Whether a build is whole, and was made from what this machine has now.
    pub fn is_up_to_date(&self, id: &PackageId) -> bool {
        matches!(self.installed(id), Ok(Installed::Yes(record)) if self.changes_since(&record).is_empty())
    }

    /// The builds that have a prefix, whole or not, sorted by name and hash.
    pub fn ids(&self) -> Result<Vec<PackageId>> {
        Ok(entries_named_by_id(&self.root, "")?.into_iter().map(|(id, _)| id).collect())
    }

    /// All whole builds, sorted by name and hash.
    pub fn builds(&self) -> Result<Vec<Summary>> {
        let mut builds = Vec::new();
        for id in self.ids()? {
            if let Installed::Yes(record) = self.installed(&id)? {
                builds.push(Summary::from(*record));
            }
        }
        Ok(builds)
    }

    /// Takes a lock of the caller's own naming, until the file is dropped.
    pub fn lock_named(&self, name: &str, on_wait: impl FnOnce()) -> Result<File> {
        let path = self.root.join("locks").join(name);
        let lock = open_lock(&path)?;
        lock_alone(&lock, on_wait).at("lock", &path)?;
        Ok(lock)
    }

    /// Keeps a build from `gc` until the file is closed. A program that is started inherits it.
    pub fn hold(&self, id: &PackageId) -> Result<File> {
        let path = self.prefix(id).join(RECORD);
        let file = File::open(&path).at("open", &path)?;
        file.lock_shared().at("lock", &path)?;
        rustix::io::fcntl_setfd(&file, rustix::io::FdFlags::empty()).at("lock", &path)?;
        Ok(file)
    }

    pub(crate) fn is_held(&self, id: &PackageId) -> bool {
        let path = self.prefix(id).join(RECORD);
        let file = File::options().append(true).open(&path).or_else(|_| File::open(&path));
        file.is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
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
