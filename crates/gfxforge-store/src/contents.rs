//! The files of a prefix as they are on disk.

use std::fs::{self, Metadata};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::{At, Result, Stamp, digest_file};

/// The folder of a prefix that holds gfxforge's files rather than the package's.
pub const PRIVATE_FOLDER: &str = ".gfxforge";
pub(crate) const RECORD: &str = ".gfxforge/record.json";
/// By then, the kernel has written a new file to the disk.
const WRITTEN_BACK: Duration = Duration::from_secs(120);

/// One file or link.
pub(crate) struct Item {
    /// Its path inside the prefix.
    pub name: String,
    pub path: PathBuf,
    pub metadata: Metadata,
}

/// The files and links under a folder, less a prefix's record, sorted by name.
pub(crate) fn list(folder: &Path) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    for entry in WalkDir::new(folder) {
        let entry = entry.at("list", folder)?;
        let name = entry.path().strip_prefix(folder).unwrap_or(entry.path()).to_string_lossy();
        if !entry.file_type().is_dir() && name != RECORD {
            let (name, metadata) =
                (name.into_owned(), fs::symlink_metadata(entry.path()).at("read", entry.path())?);
            items.push(Item { name, metadata, path: entry.into_path() });
        }
    }
    items.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    Ok(items)
}

/// Lets the owner write to each folder under `staged`, as in a fetched prefix, and names the empty ones.
pub(crate) fn open_folders(staged: &Path) -> Result<Vec<String>> {
    let (mut pending, mut empty) = (vec![PathBuf::new()], Vec::new());
    while let Some(name) = pending.pop() {
        let folder = staged.join(&name);
        let mode = folder.metadata().at("read", &folder)?.permissions().mode();
        if mode & 0o700 != 0o700 {
            fs::set_permissions(&folder, fs::Permissions::from_mode(mode | 0o700))
                .at("write to", &folder)?;
        }
        let entries: Vec<_> =
            fs::read_dir(&folder).and_then(Iterator::collect).at("list", &folder)?;
        empty.extend(name.to_str().filter(|_| entries.is_empty()).map(str::to_owned));
        let folders =
            entries.iter().filter(|each| each.file_type().is_ok_and(|kind| kind.is_dir()));
        pending.extend(folders.map(|each| name.join(each.file_name())));
    }
    empty.sort();
    Ok(empty)
}

impl Item {
    /// What stands for its content in a record.
    pub(crate) fn state(&self) -> Result<String> {
        if self.metadata.is_symlink() {
            Ok(format!("link to {}", fs::read_link(&self.path).at("read", &self.path)?.display()))
        } else if self.metadata.is_file() {
            Ok(self.state_with(digest_file(&self.path)?))
        } else {
            Ok("a special file".to_owned())
        }
    }

    pub(crate) fn state_with(&self, digest: String) -> String {
        match self.metadata.permissions().mode() & 0o500 {
            0o400 => digest,
            0o500 => digest + " executable",
            _ => digest + " unreadable",
        }
    }

    /// Looks at it again after it was rewritten, and gives its state.
    pub(crate) fn reread(&mut self) -> Result<String> {
        self.metadata = fs::symlink_metadata(&self.path).at("read", &self.path)?;
        self.state()
    }
}

/// The stamps of all files of a prefix. While they stay the same, so does the content.
pub(crate) struct Stamps {
    digest: String,
    newest: Option<Stamp>,
}

impl Stamps {
    pub(crate) fn of(items: &[Item]) -> Self {
        let mut hasher = Sha256::new();
        for item in items {
            hasher.update(&item.name);
            hasher.update([0]);
            hasher.update(Stamp::of(&item.metadata).to_bytes().as_flattened());
        }
        let stamps = items.iter().map(|item| Stamp::of(&item.metadata));
        Self { digest: hex::encode(hasher.finalize()), newest: stamps.max_by_key(|s| s.changed()) }
    }

    pub(crate) fn are_settled_at(&self, time: SystemTime) -> bool {
        self.newest.is_none_or(|stamp| stamp.is_settled_at(time))
    }

    pub(crate) fn are_noted_in(&self, file: &Path) -> bool {
        let noted = fs::read_to_string(file).unwrap_or_default();
        noted.strip_prefix(&self.digest).is_some_and(|rest| rest.is_empty() || rest == boot())
    }

    /// Notes that the files were as recorded at `time`. Failing costs only reading them again.
    pub(crate) fn note_in(&self, file: &Path, time: SystemTime) {
        // Nothing is forced to the disk, so after a crash the content of new files is checked anew.
        let is_new = self.newest.is_some_and(|stamp| stamp.changed() + WRITTEN_BACK > time);
        let text = format!("{}{}", self.digest, if is_new { boot() } else { String::new() });
        if self.are_settled_at(time) {
            let _ = crate::write_atomically(file, text.as_bytes());
        }
    }
}

fn boot() -> String {
    fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default()
}
