//! The files that an image is made of, in a folder or inside a tar file.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use serde::de::DeserializeOwned;

use super::digest::Digest;
use crate::Error;
use crate::stored::Stored;
use crate::tarball::{self, Member};

/// A tar file with more entries is not searched for an image before it is unpacked.
const MOST_MEMBERS: usize = 10_000;
const MAX_JSON_BYTES: u64 = 16 << 20;
const MAX_LINK_HOPS: usize = 8;

pub(crate) enum Blobs {
    Folder(PathBuf),
    Tar(Stored, HashMap<PathBuf, Member>),
}

impl Blobs {
    pub(super) fn in_tar(archive: &Stored) -> Option<Self> {
        let members = tarball::list(archive.clone(), MOST_MEMBERS)?.into_iter();
        let members = members.filter_map(|(name, member)| Some((inside(&name)?, member)));
        Some(Self::Tar(archive.clone(), members.collect()))
    }

    /// A name or link that leads outside the image is absent.
    pub(super) fn open(&self, name: &str) -> Result<Stored, Error> {
        let absent = || Error::Image(format!("{name} is missing"));
        let mut path = inside(name.as_ref()).ok_or_else(absent)?;
        match self {
            Self::Folder(top) => {
                let top = top.canonicalize().map_err(Error::at(top))?;
                let real = top.join(path).canonicalize().ok();
                let real = real.filter(|real| real.starts_with(&top) && real.is_file());
                Stored::open(&real.ok_or_else(absent)?)
            }
            Self::Tar(archive, members) => {
                // `docker save` stores a layer that is used twice as a link.
                for _ in 0..MAX_LINK_HOPS {
                    match members.get(&path).ok_or_else(absent)? {
                        &Member::File { offset, size } => return Ok(archive.part(offset, size)),
                        Member::Link(target) => path = inside(target).ok_or_else(absent)?,
                    }
                }
                Err(absent())
            }
        }
    }

    pub(super) fn json<T: DeserializeOwned>(
        &self,
        name: &str,
        digest: Option<&Digest>,
    ) -> Result<T, Error> {
        let mut stored = self.open(name)?;
        if stored.length > MAX_JSON_BYTES {
            let limit = MAX_JSON_BYTES >> 20;
            return Err(Error::OverLimit(format!("{name} is larger than {limit} MiB")));
        }
        let mut text = Vec::new();
        match digest {
            Some(digest) => {
                let mut watched = digest.watch(stored);
                watched.read_to_end(&mut text).map_err(Error::reading)?;
                digest.check(name, watched)?;
            }
            None => _ = stored.read_to_end(&mut text).map_err(Error::reading)?,
        }
        serde_json::from_slice(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text))
            .map_err(|cause| Error::Image(format!("{name} is not understood: {cause}")))
    }
}

/// A name without `.` and `..`, unless it leaves the top.
fn inside(name: &Path) -> Option<PathBuf> {
    let mut path = PathBuf::new();
    for part in name.components() {
        match part {
            Component::Normal(step) => path.push(step),
            Component::CurDir => {}
            Component::ParentDir if path.pop() => {}
            _ => return None,
        }
    }
    Some(path)
}
