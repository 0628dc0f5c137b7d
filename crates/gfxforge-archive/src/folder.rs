//! The only code that writes: it keeps every entry inside the folder and within the limits.

use std::ffi::OsStr;
use std::fs::{self, File, OpenOptions};
use std::io::{ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, OpenOptionsExt, symlink};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::Error;

/// The most bytes that one archive may expand to.
pub const MAX_EXPANDED_BYTES: u64 = 64 << 30;
/// The most entries that one archive may hold.
pub const MAX_ENTRIES: u64 = 1_000_000;
/// The most folders that an entry may be nested in.
pub const MAX_DEPTH: usize = 128;
/// As many links as Linux follows in one path.
const MAX_LINK_HOPS: u32 = 40;
/// Linux's `PATH_MAX`.
pub(crate) const MAX_NAME_BYTES: u64 = 4096;
const CHUNK: usize = 1 << 17;
static ZEROS: [u8; CHUNK] = [0; CHUNK];

/// What an archive says about a regular file.
pub(crate) struct Header {
    pub size: u64,
    pub mode: u32,
    /// Seconds since 1970. Makefiles in source archives depend on it.
    pub modified: Option<u64>,
    /// The most that one byte of the archive can expand to.
    pub ratio: u64,
}

pub(crate) struct Folder {
    top: PathBuf,
    archive_length: u64,
    entries: u64,
    bytes: u64,
    buffer: Vec<u8>,
}

pub(crate) fn path_of(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

impl Folder {
    pub(crate) fn new(top: &Path, archive_length: u64) -> Result<Self, Error> {
        // This would bring back a scratch folder that a signal has just removed.
        let _held = crate::scratch::hold_signals();
        fs::create_dir_all(top).map_err(Error::at(top))?;
        let buffer = vec![0; CHUNK];
        Ok(Self { top: top.to_owned(), archive_length, entries: 0, bytes: 0, buffer })
    }

    pub(crate) fn directory(&mut self, name: &Path) -> Result<(), Error> {
        self.admit(name)?;
        self.enter(&mut PathBuf::new(), name, name, &mut 0)
    }

    pub(crate) fn file(
        &mut self,
        name: &Path,
        header: &Header,
        content: impl Read,
    ) -> Result<(), Error> {
        self.reserve(name, header.size, header.ratio)?;
        let path = self.vacate(name)?;
        let mode = if header.mode & 0o111 == 0 { 0o644 } else { 0o755 };
        let file = OpenOptions::new().write(true).create_new(true).mode(mode).open(&path);
        let file = file.map_err(Error::at(&path))?;
        if let Err(error) = self.fill(&file, &path, header.size, content) {
            // Half a file would pass for a whole one.
            let _ = fs::remove_file(&path);
            return Err(error);
        }
        let since_1970 = header.modified.map(Duration::from_secs);
        match since_1970.and_then(|time| SystemTime::UNIX_EPOCH.checked_add(time)) {
            Some(time) => file.set_modified(time).map_err(Error::at(&path)),
            None => Ok(()),
        }
    }

    /// Makes a link whose target is the entry's content.
    pub(crate) fn symlink_from(&mut self, name: &Path, content: impl Read) -> Result<(), Error> {
        let mut target = Vec::new();
        content.take(MAX_NAME_BYTES).read_to_end(&mut target).map_err(Error::reading)?;
        self.symlink(name, &path_of(&target))
    }

    pub(crate) fn symlink(&mut self, name: &Path, target: &Path) -> Result<(), Error> {
        if !is_valid(target) || target.as_os_str().is_empty() {
            return Err(Error::Damaged(format!("the link {name:?} has no valid target")));
        }
        let path = self.vacate(name)?;
        symlink(target, &path).map_err(Error::at(&path))
    }

    pub(crate) fn hard_link(&mut self, name: &Path, original: &Path) -> Result<(), Error> {
        self.admit(original)?;
        let from = self.locate(original)?;
        if !from.symlink_metadata().is_ok_and(|found| !found.is_dir()) {
            let problem = format!("{name:?} is a hard link to {original:?}, which it lacks");
            return Err(Error::Damaged(problem));
        }
        // tar stores a file that was named twice as a link to itself.
        if name == original {
            return Ok(());
        }
        let path = self.vacate(name)?;
        fs::hard_link(&from, &path).map_err(Error::at(&path))
    }

    /// Counts an entry that makes no file, such as a device, against the limits.
    pub(crate) fn skip(&mut self, name: &Path, size: u64, ratio: u64) -> Result<(), Error> {
        self.count()?;
        self.reserve(name, size, ratio)
    }

    fn count(&mut self) -> Result<(), Error> {
        self.entries += 1;
        if self.entries > MAX_ENTRIES {
            return Err(Error::OverLimit(format!("it has more than {MAX_ENTRIES} entries")));
        }
        Ok(())
    }

    /// Judges a declared size before any of it is read.
    fn reserve(&mut self, name: &Path, size: u64, ratio: u64) -> Result<(), Error> {
        if size > self.archive_length.saturating_mul(ratio) {
            let problem = format!("{name:?} declares {size} bytes, more than the data can hold");
            return Err(Error::Damaged(problem));
        }
        self.bytes = self.bytes.saturating_add(size);
        if self.bytes > MAX_EXPANDED_BYTES {
            let limit = MAX_EXPANDED_BYTES >> 30;
            return Err(Error::OverLimit(format!("it expands to more than {limit} GiB")));
        }
        Ok(())
    }

    fn admit(&mut self, name: &Path) -> Result<(), Error> {
        self.count()?;
        if name.components().any(|part| matches!(part, Component::RootDir | Component::ParentDir)) {
            return Err(Error::Escapes(name.to_owned()));
        }
        if name.components().count() > MAX_DEPTH + 1 {
            return Err(Error::OverLimit(format!("it nests more than {MAX_DEPTH} folders")));
        }
        if !is_valid(name) {
            return Err(Error::Damaged("an entry has no valid name".into()));
        }
        Ok(())
    }

    /// The place for a new entry, with nothing there: a file is replaced, never written through.
    fn vacate(&mut self, name: &Path) -> Result<PathBuf, Error> {
        self.admit(name)?;
        let path = self.locate(name)?;
        match fs::remove_file(&path) {
            Ok(()) => Ok(path),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(path),
            Err(_) if path.is_dir() => Err(clash(name)),
            Err(error) => Err(Error::at(&path)(error)),
        }
    }

    /// Where `name` lies, by a path with no link in its folders.
    fn locate(&self, name: &Path) -> Result<PathBuf, Error> {
        let (Some(parent), Some(last)) = (name.parent(), name.file_name()) else {
            return Err(Error::Damaged("a file has no name".into()));
        };
        let mut here = PathBuf::new();
        self.enter(&mut here, parent, name, &mut 0)?;
        Ok(self.top.join(here).join(last))
    }

    /// Moves `here` along `route`, making folders and following the links that stay inside.
    fn enter(
        &self,
        here: &mut PathBuf,
        route: &Path,
        entry: &Path,
        hops: &mut u32,
    ) -> Result<(), Error> {
        for part in route.components() {
            let step = match part {
                Component::Normal(step) => step,
                Component::CurDir => continue,
                Component::ParentDir if here.pop() => continue,
                _ => return Err(Error::Escapes(entry.to_owned())),
            };
            let path = self.top.join(&*here).join(step);
            match path.symlink_metadata() {
                Ok(found) if found.is_dir() => here.push(step),
                Ok(found) if found.is_symlink() => {
                    *hops += 1;
                    if *hops > MAX_LINK_HOPS {
                        return Err(Error::Damaged(format!("{entry:?} lies in a loop of links")));
                    }
                    let target = fs::read_link(&path).map_err(Error::at(&path))?;
                    self.enter(here, &target, entry, hops)?;
                }
                Ok(_) => return Err(clash(entry)),
                Err(_) => {
                    fs::create_dir(&path).map_err(Error::at(&path))?;
                    here.push(step);
                }
            }
        }
        Ok(())
    }

    /// Copies exactly `size` bytes, leaving holes for zeros.
    fn fill(
        &mut self,
        file: &File,
        path: &Path,
        size: u64,
        mut content: impl Read,
    ) -> Result<(), Error> {
        let mut offset = 0;
        while offset < size {
            let chunk = &mut self.buffer[..(size - offset).min(CHUNK as u64) as usize];
            content.read_exact(chunk).map_err(Error::reading)?;
            if *chunk != ZEROS[..chunk.len()] {
                file.write_all_at(chunk, offset).map_err(Error::at(path))?;
            }
            offset += chunk.len() as u64;
        }
        // Reading to the end is also what makes a zip entry check its checksum.
        if content.read(&mut [0]).map_err(Error::reading)? != 0 {
            return Err(Error::Damaged("an entry is longer than it declares".into()));
        }
        file.set_len(size).map_err(Error::at(path))
    }
}

fn is_valid(path: &Path) -> bool {
    let bytes = path.as_os_str().as_bytes();
    (bytes.len() as u64) < MAX_NAME_BYTES && !bytes.contains(&0)
}

fn clash(name: &Path) -> Error {
    Error::Damaged(format!("{name:?} uses one name for both a file and a folder"))
}
