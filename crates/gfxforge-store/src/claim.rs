//! The way of a build into the store.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rayon::prelude::*;
use walkdir::WalkDir;

use crate::contents::{self, Item, Stamps};
use crate::stamps::TICK;
use crate::{At, PackageId, Record, Result, Store, relocate, remove_tree};

/// The sole right to make one build, with an empty folder to do it in.
#[derive(Debug)]
pub struct Claim<'store> {
    store: &'store Store,
    id: PackageId,
    work: PathBuf,
    keep_work: bool,
    _lock: File,
}

impl Store {
    /// Takes the sole right to make a build. If another process has it, calls `on_wait` and waits.
    pub fn claim(&self, id: &PackageId, on_wait: impl FnOnce()) -> Result<Claim<'_>> {
        let lock = self.lock_named(&id.to_string(), on_wait)?;
        let work = self.root().join(format!("work/{id}"));
        remove_tree(&work)?;
        fs::create_dir_all(&work).at("create", &work)?;
        Ok(Claim { store: self, id: id.clone(), work, keep_work: false, _lock: lock })
    }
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

    /// Removes the prefix that is to be replaced, and empties the private folder.
    pub fn start_afresh(&self) -> Result<()> {
        self.set_prefix_aside()?;
        remove_tree(&self.work)?;
        fs::create_dir_all(&self.work).at("create", &self.work)
    }

    fn set_prefix_aside(&self) -> Result<()> {
        let (prefix, aside) = (self.store.prefix(&self.id), self.work.join("replaced"));
        remove_tree(&aside)?;
        if prefix.exists() {
            fs::rename(&prefix, aside).at("replace", &prefix)?;
        }
        Ok(())
    }

    /// Makes `staged`, a folder under [`Claim::work`], independent of the store's path, and then
    /// the prefix.
    pub fn install(&self, staged: &Path, mut record: Record) -> Result<Record> {
        record.empty_folders = contents::open_folders(staged)?;
        let mut items = contents::list(staged)?;
        relocate::make_movable(staged, &mut items, &mut record, self.store.root())?;
        record.seal();
        self.publish(staged, &record, &items)?;
        Ok(record)
    }

    /// Replaces a prefix that came here with its whole store by one that names this store.
    pub fn relocate(&self, record: Record) -> Result<Record> {
        let (prefix, staged) = (self.store.prefix(&self.id), self.work.join("moved"));
        for entry in WalkDir::new(&prefix) {
            let entry = entry.at("list", &prefix)?;
            let name = entry.path().strip_prefix(&prefix).unwrap_or(entry.path());
            let copy = staged.join(name);
            if entry.file_type().is_dir() {
                fs::create_dir_all(&copy).at("create", &copy)?;
            } else if !record.is_litter(&name.to_string_lossy()) {
                fs::hard_link(entry.path(), &copy).at("create", &copy)?;
            }
        }
        self.adopt(&staged, record, contents::list(&staged)?)
    }

    /// Makes `staged`, which holds a build that another store made, the prefix.
    pub(crate) fn adopt(
        &self,
        staged: &Path,
        mut record: Record,
        mut items: Vec<Item>,
    ) -> Result<Record> {
        relocate::move_to(&mut items, &mut record, self.store.root())?;
        self.publish(staged, &record, &items)?;
        Ok(record)
    }

    fn publish(&self, staged: &Path, record: &Record, items: &[Item]) -> Result<()> {
        record.write(staged)?;
        let stamps = Stamps::of(items);
        if !stamps.are_settled_at(SystemTime::now()) {
            std::thread::sleep(TICK);
        }
        let (prefix, last_private) = (self.store.prefix(&self.id), SystemTime::now());
        self.set_prefix_aside()?;
        fs::rename(staged, &prefix).at("install", &prefix)?;
        stamps.note_in(&self.store.stamps_file(&self.id), last_private);
        Ok(())
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        if !self.keep_work {
            // A copy of a large source takes longest, so its folders go side by side.
            let parts = WalkDir::new(&self.work).min_depth(3).max_depth(3).into_iter().flatten();
            let folders: Vec<_> = parts.filter(|part| part.file_type().is_dir()).collect();
            folders.par_iter().for_each(|folder| drop(fs::remove_dir_all(folder.path())));
            // Whatever is left goes with the next claim, or with `gc`.
            let _ = remove_tree(&self.work);
        }
    }
}
