//! Finds each entry its place, inside the folder and within the limits.

use std::ffi::OsStr;
use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use crate::Error;
use crate::content::{Blank, Header, Wanted};
use crate::layer::{self, Layer};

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

pub(crate) struct Folder<'a> {
    top: PathBuf,
    archive_length: u64,
    is_wanted: Wanted<'a>,
    /// Whether it stands for `/`, so that an absolute link leads to its top and `..` stops there.
    is_root: bool,
    layer: Option<Layer>,
    entries: u64,
    bytes: u64,
}

pub(crate) fn path_of(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

impl<'a> Folder<'a> {
    pub(crate) fn new(
        top: &Path,
        archive_length: u64,
        is_wanted: Wanted<'a>,
    ) -> Result<Self, Error> {
        // This would bring back a scratch folder that a signal has just removed.
        let _held = crate::scratch::hold_signals();
        fs::create_dir_all(top).map_err(Error::at(top))?;
        let top = top.to_owned();
        Ok(Self {
            top,
            archive_length,
            is_wanted,
            is_root: false,
            layer: None,
            entries: 0,
            bytes: 0,
        })
    }

    pub(crate) fn for_root(self) -> Self {
        Self { is_root: true, ..self }
    }

    /// For a layer of an image, whose entries replace whatever has their name.
    pub(crate) fn for_layer(self) -> Self {
        Self { layer: Some(Layer::default()), ..self.for_root() }
    }

    /// A name as an archive spells it. A layer's may start at `/`.
    pub(crate) fn name(&self, bytes: &[u8]) -> PathBuf {
        let slashes = bytes.iter().take_while(|&&byte| self.is_root && byte == b'/').count();
        path_of(&bytes[slashes..])
    }

    /// Applies an entry if it is a layer's whiteout, and tells whether it was.
    pub(crate) fn white_out(&mut self, name: &Path) -> Result<bool, Error> {
        let Some(hidden) = layer::hidden_by(name).filter(|_| self.layer.is_some()) else {
            return Ok(false);
        };
        self.admit(name)?;
        let folder = self.locate(name)?.with_file_name("");
        self.layer.iter().try_for_each(|layer| layer.white_out(&folder, hidden))?;
        Ok(true)
    }

    pub(crate) fn directory(&mut self, name: &Path) -> Result<(), Error> {
        self.admit(name)?;
        if self.layer.is_some() && name.file_name().is_some() {
            let path = self.claim(name)?;
            if path.symlink_metadata().is_ok_and(|found| !found.is_dir()) {
                fs::remove_file(&path).map_err(Error::at(&path))?;
            }
        }
        self.make_folders(name)
    }

    pub(crate) fn make_folders(&self, name: &Path) -> Result<(), Error> {
        self.enter(&mut PathBuf::new(), name, name, &mut 0)
    }

    pub(crate) fn file(
        &mut self,
        name: &Path,
        header: Header,
        content: impl Read,
    ) -> Result<(), Error> {
        self.blank(name, header)?.fill(Ok(content))
    }

    pub(crate) fn blank(&mut self, name: &Path, header: Header) -> Result<Blank<'a>, Error> {
        self.reserve(name, header.size, header.ratio)?;
        let path = self.vacate(name)?;
        let mode = if header.mode & 0o111 == 0 { 0o644 } else { 0o755 };
        let file = OpenOptions::new().write(true).create_new(true).mode(mode).open(&path);
        let file = file.map_err(Error::at(&path))?;
        Ok(Blank { file, path, name: name.to_owned(), header, is_wanted: self.is_wanted })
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
        let path = self.claim(name)?;
        match fs::remove_file(&path) {
            Ok(()) => Ok(path),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(path),
            Err(_) if path.is_dir() && self.layer.is_none() => Err(clash(name)),
            Err(_) if path.is_dir() => {
                fs::remove_dir_all(&path).map_err(Error::at(&path))?;
                Ok(path)
            }
            Err(error) => Err(Error::at(&path)(error)),
        }
    }

    fn claim(&mut self, name: &Path) -> Result<PathBuf, Error> {
        let path = self.locate(name)?;
        self.layer.iter_mut().for_each(|layer| layer.record(&path));
        Ok(path)
    }

    /// Where `name` lies, by a path with no link in its folders.
    pub(crate) fn locate(&self, name: &Path) -> Result<PathBuf, Error> {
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
                Component::ParentDir if here.pop() || self.is_root => continue,
                Component::RootDir if self.is_root => {
                    here.clear();
                    continue;
                }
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
                Ok(_) if self.layer.is_none() => return Err(clash(entry)),
                found => {
                    if found.is_ok() {
                        fs::remove_file(&path).map_err(Error::at(&path))?;
                    }
                    fs::create_dir(&path).map_err(Error::at(&path))?;
                    here.push(step);
                }
            }
        }
        Ok(())
    }
}

fn is_valid(path: &Path) -> bool {
    let bytes = path.as_os_str().as_bytes();
    (bytes.len() as u64) < MAX_NAME_BYTES && !bytes.contains(&0)
}

fn clash(name: &Path) -> Error {
    Error::Damaged(format!("{name:?} uses one name for both a file and a folder"))
}
