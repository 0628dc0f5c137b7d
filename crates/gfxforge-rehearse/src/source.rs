//! Where the bytes of a fat binary or a module come from.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gfxforge_inspect::device::{self, Bundle, Query};
use gfxforge_inspect::{Mmap, Problem};
use gfxforge_verify::loading;

use crate::protocol::Question;

pub(crate) enum Source {
    /// A part of a loaded library or program. A split one has the number of its bundle.
    Mapped {
        file: Arc<Mapped>,
        offset: usize,
        split: Option<u32>,
    },
    Copied(Result<Vec<u8>, Problem>),
}

/// Tells one state of a file from another.
pub(crate) type Identity = (u64, u64, u64, i64, i64);

pub(crate) struct Mapped {
    pub(crate) path: PathBuf,
    pub(crate) identity: Identity,
    data: Mmap,
}

impl Source {
    pub(crate) fn read(&self, query: &Query<'_>) -> Bundle {
        match self {
            Self::Mapped { file, offset, split } => {
                let data = file.data.get(*offset..).unwrap_or_default();
                match split {
                    Some(number) => loading::split_bundle(&file.path, data, *number, query),
                    None => device::read_image(data, query),
                }
            }
            Self::Copied(Ok(data)) => device::read_image(data, query),
            Self::Copied(Err(problem)) => Bundle::unreadable(problem.clone()),
        }
    }

    /// Whether its file has changed, which its process has then ended before.
    pub(crate) fn is_stale(&self) -> bool {
        matches!(self, Self::Mapped { file, .. } if identity(&file.path) != Some(file.identity))
    }
}

fn identity(path: &Path) -> Option<Identity> {
    let file = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some((file.dev(), file.ino(), file.len(), file.mtime(), file.mtime_nsec()))
}

/// The libraries and programs that have registered fat binaries, each mapped once.
#[derive(Default)]
pub(crate) struct Binaries(BTreeMap<Identity, Arc<Mapped>>);

impl Binaries {
    /// The file that `process` has at `address`, and the offset in it.
    pub(crate) fn at(&mut self, process: i32, address: u64) -> Option<(Arc<Mapped>, usize)> {
        let maps = fs::read(format!("/proc/{process}/maps")).ok()?;
        let maps = String::from_utf8_lossy(&maps);
        let number = |text: &str| u64::from_str_radix(text, 16).ok();
        let start = |line: &str| number(line.split_once('-')?.0);
        let lines: Vec<&str> = maps.lines().collect();
        let line = lines[..lines.partition_point(|line| start(line) <= Some(address))].last()?;
        let [_, _, offset, _, _, path] = line.splitn(6, ' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let path = Some(Path::new(path.trim_start())).filter(|path| path.is_absolute())?;
        let identity = identity(path)?;
        if let Entry::Vacant(place) = self.0.entry(identity) {
            let data = gfxforge_inspect::map(path).ok()?;
            place.insert(Arc::new(Mapped { path: path.to_owned(), identity, data }));
        }
        Some((self.0[&identity].clone(), (address - start(line)? + number(offset)?) as usize))
    }
}

/// Copies device code out of the asking process. It comes with no length, so its headers must tell.
/// What was read is given even if they cannot.
pub(crate) fn copy_from(question: &Question, address: u64) -> (Vec<u8>, Result<(), Problem>) {
    let mut bytes = Vec::new();
    loop {
        let (needed, has) = (device::length_of_image(&bytes), bytes.len() as u64);
        match needed {
            Ok(needed) if needed > has => {
                if !question.read_memory(address + has, needed - has, &mut bytes) {
                    let why = format!("it declares {needed} bytes that are not there");
                    return (bytes, Err(Problem::Damaged(why)));
                }
            }
            whole => return (bytes, whole.map(drop)),
        }
    }
}

/// A path that `process` gave, as it is reported.
pub(crate) fn path_in(process: i32, given: &Path) -> PathBuf {
    match given.strip_prefix("/proc/self") {
        Ok(rest) => Path::new(&format!("/proc/{process}")).join(rest),
        Err(_) if given.is_absolute() => given.components().collect(),
        Err(_) => {
            let folder = fs::read_link(format!("/proc/{process}/cwd")).unwrap_or_default();
            folder.join(given).components().collect()
        }
    }
}

/// The file that `image` was read from, if it is `path`. A file that is cut short counts: the rest
/// of the image is then whatever lay behind it in memory.
pub(crate) fn file_with(path: &Path, image: &[u8]) -> Option<Mmap> {
    let data = identity(path).and_then(|_| gfxforge_inspect::map(path).ok())?;
    let is_it = data.starts_with(image) || image.starts_with(&data);
    (is_it && !data.is_empty() && !image.is_empty()).then_some(data)
}
