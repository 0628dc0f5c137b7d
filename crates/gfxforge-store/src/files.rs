//! File operations that are safe to interrupt.

use std::env;
use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::error::FORMAT;
use crate::{At, Error, Result};

/// The folder for gfxforge under the user's cache folder.
pub fn user_cache() -> Option<PathBuf> {
    let configured = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|p| p.is_absolute());
    Some(configured.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("gfxforge"))
}

/// The way from the folder `from` to `to`. Both are absolute, or relative to the same place.
pub fn relative_path(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(to.components().skip(shared)).collect()
}

/// Makes `path` hold all of `content`, or leaves it as it was.
pub fn write_atomically(path: &Path, content: impl Read) -> Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    fs::create_dir_all(folder).at("create", folder)?;
    gfxforge_util::write_atomically(path, content).at("write", path)
}

/// Keeps a folder that holds only our files out of backups, and out of a source tree that
/// contains it. One that a person also uses must stay in both.
pub(crate) fn tag_as_cache(folder: &Path) -> Result<()> {
    const SIGNATURE: &[u8] = b"Signature: 8a477f597d28d172789f06886806bc55\n";
    if is_unused(folder)? {
        write_atomically(&folder.join("CACHEDIR.TAG"), SIGNATURE)?;
    }
    Ok(())
}

/// Whether a folder holds nothing, or only what gfxforge writes before it opens a store.
pub(crate) fn is_unused(folder: &Path) -> Result<bool> {
    const OURS: [&str; 2] = ["builtin", "cc"];
    Ok(children(folder)?.iter().all(|entry| OURS.iter().any(|name| entry.ends_with(name))))
}

/// Removes a folder if it is there, also when a build left parts of it read-only.
pub fn remove_tree(folder: &Path) -> Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            for entry in WalkDir::new(folder).into_iter().flatten() {
                if entry.file_type().is_dir() {
                    let _ = fs::set_permissions(entry.path(), Permissions::from_mode(0o700));
                }
            }
            fs::remove_dir_all(folder).at("remove", folder)
        }
        removed => removed.at("remove", folder),
    }
}

/// A folder's entries, sorted; none if it does not exist.
pub(crate) fn children(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.at("list", folder)?,
    };
    let paths: io::Result<Vec<PathBuf>> = entries.map(|entry| Ok(entry?.path())).collect();
    let mut paths = paths.at("list", folder)?;
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(paths)
}

pub(crate) fn seconds_since_epoch(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_secs())
}

/// Serialises `body` with the format version as its first key.
pub(crate) fn to_json(body: &impl Serialize) -> Vec<u8> {
    #[derive(Serialize)]
    struct Versioned<T> {
        format: u32,
        #[serde(flatten)]
        body: T,
    }
    serde_json::to_vec_pretty(&Versioned { format: FORMAT, body })
        .expect("stored types have only text keys")
}

pub(crate) fn from_json<T: DeserializeOwned>(bytes: &[u8], path: &Path) -> Result<T> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let damaged =
        |error: serde_json::Error| Error::Damaged { path: path.into(), reason: error.to_string() };
    let Version { format } = serde_json::from_slice(bytes).map_err(damaged)?;
    if format > FORMAT {
        return Err(Error::Newer { path: path.into(), found: format });
    }
    serde_json::from_slice(bytes).map_err(damaged)
}

/// Reads a versioned file, if it exists.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    match fs::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        bytes => from_json(&bytes.at("read", path)?, path).map(Some),
    }
}

pub(crate) fn write_json(path: &Path, body: &impl Serialize) -> Result<()> {
    write_atomically(path, to_json(body).as_slice())
}
