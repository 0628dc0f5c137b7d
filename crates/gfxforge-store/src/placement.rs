//! Puts files into a folder of the user's, and never replaces one that it did not put there.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::files::{read_json, write_json};
use crate::{At, Error, PRIVATE_FOLDER, Result, digest_bytes, digest_file, write_atomically};

const NAMED_FILES: usize = 10;
const FOLDER: &str = "a folder";

/// What is to be at one path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    /// A folder, even if nothing is put in it.
    Folder,
    /// A link with this target.
    Link(PathBuf),
    /// These bytes, with this mode.
    Bytes(Vec<u8>, u32),
    /// A copy of a file, in which the bytes at some offsets are replaced.
    Copy(PathBuf, Vec<(u64, Vec<u8>)>),
}

/// The list of what was put in a folder. While a run replaces a file, it has two states.
#[derive(Default, Serialize, Deserialize)]
struct Placed {
    files: BTreeMap<String, BTreeSet<String>>,
}

impl Content {
    /// What it is compared by.
    pub(crate) fn state(&self) -> Result<String> {
        Ok(match self {
            Self::Folder => FOLDER.to_owned(),
            Self::Link(target) => format!("link to {}", target.display()),
            Self::Bytes(bytes, _) => digest_bytes(bytes),
            Self::Copy(file, edits) if edits.is_empty() => digest_file(file)?,
            Self::Copy(file, edits) => digest_bytes(edited(file, edits)?),
        })
    }

    fn mode(&self) -> Result<Option<u32>> {
        Ok(match self {
            Self::Folder | Self::Link(_) => None,
            Self::Bytes(_, mode) => Some(*mode),
            Self::Copy(file, _) => Some(file.metadata().at("read", file)?.permissions().mode()),
        })
    }

    fn write(&self, path: &Path) -> Result<()> {
        // What is there is ours. A rename replaces a file, and nothing else does.
        let _ = match self {
            Self::Folder => fs::remove_file(path),
            Self::Link(_) => fs::remove_file(path).or_else(|_| fs::remove_dir(path)),
            _ => fs::remove_dir(path),
        };
        match self {
            Self::Folder => fs::create_dir_all(path).at("create", path),
            Self::Link(target) => fs::create_dir_all(path.with_file_name(""))
                .and_then(|()| symlink(target, path))
                .at("create", path),
            Self::Bytes(bytes, _) => write_atomically(path, &bytes[..]),
            Self::Copy(file, edits) if edits.is_empty() => {
                write_atomically(path, File::open(file).at("read", file)?)
            }
            Self::Copy(file, edits) => write_atomically(path, &edited(file, edits)?[..]),
        }
    }
}

fn edited(file: &Path, edits: &[(u64, Vec<u8>)]) -> Result<Vec<u8>> {
    let mut bytes = fs::read(file).at("read", file)?;
    for (offset, new) in edits {
        bytes.iter_mut().skip(*offset as usize).zip(new).for_each(|(old, new)| *old = *new);
    }
    Ok(bytes)
}

/// What is at a path now; `None` if nothing is.
fn state_at(path: &Path) -> Result<Option<String>> {
    match path.symlink_metadata() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Ok(metadata) if metadata.is_file() => digest_file(path).map(Some),
        Ok(metadata) if metadata.is_dir() => Ok(Some(FOLDER.to_owned())),
        Ok(metadata) if !metadata.is_symlink() => Ok(Some("no file".to_owned())),
        _ => Content::Link(path.read_link().at("read", path)?).state().map(Some),
    }
}

/// Puts `files` under `folder`, and notes them in a list called `list`. With `is_whole`, what an
/// earlier call put there and this one does not is removed. If anything of the user's is in the way,
/// nothing is changed.
pub fn place(
    folder: &Path,
    list: &str,
    files: &BTreeMap<String, Content>,
    is_whole: bool,
) -> Result<()> {
    fs::create_dir_all(folder).at("create", folder)?;
    let lock = File::open(folder).at("open", folder)?;
    // Some network file systems lock no folder, and the check below holds without it.
    let _ = lock.lock();
    let list = folder.join(PRIVATE_FOLDER).join(format!("{list}.json"));
    let mut placed = read_json::<Placed>(&list)?.unwrap_or_default();

    // What the user has changed since, or has put behind a link, is theirs now.
    let mut own = BTreeMap::new();
    for (name, states) in &placed.files {
        let is_inside =
            Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        if is_inside && above(name).all(|parent| !folder.join(parent).is_symlink()) {
            let now = state_at(&folder.join(name))?.filter(|now| states.contains(now));
            own.extend(now.map(|now| (name.clone(), now)));
        }
    }
    let leaves = |name: &str| own.contains_key(name) && (is_whole || files.contains_key(name));
    let in_the_way: BTreeSet<String> = files
        .iter()
        .flat_map(|(name, content)| obstacles(folder, name, content))
        .filter(|name| !leaves(name))
        .collect();
    if !in_the_way.is_empty() {
        return Err(Error::Placement(format!(
            "nothing was written to {}, as these files there are not gfxforge's, or were changed:{}\n\
             move them away, or choose another folder",
            folder.display(),
            listed(in_the_way.into_iter().collect())
        )));
    }

    let mut states = BTreeMap::new();
    placed.files = own.iter().map(|(name, state)| (name.clone(), [state.clone()].into())).collect();
    for (name, content) in files {
        let state = states.entry(name).insert_entry(content.state()?);
        placed.files.entry(name.clone()).or_default().insert(state.get().clone());
    }
    write_json(&list, &placed)?;
    for name in own.keys().filter(|name| is_whole && !files.contains_key(*name)) {
        let path = folder.join(name);
        if own[name] == FOLDER {
            // It stays if it holds anything.
            let _ = fs::remove_dir(&path);
        } else {
            fs::remove_file(&path).at("remove", &path)?;
        }
        above(name).for_each(|parent| drop(fs::remove_dir(folder.join(parent))));
        placed.files.remove(name);
    }
    for (name, content) in files {
        let path = folder.join(name);
        if *content == Content::Folder || own.get(name) != Some(&states[name]) {
            content.write(&path)?;
        }
        if let Some(mode) = content.mode()? {
            fs::set_permissions(&path, fs::Permissions::from_mode(mode)).at("write", &path)?;
        }
        placed.files.insert(name.clone(), [states[name].clone()].into());
    }
    write_json(&list, &placed)
}

/// The folders that a path lies in, innermost first.
pub(crate) fn above(name: &str) -> impl Iterator<Item = &str> {
    name.rmatch_indices('/').map(|(at, _)| &name[..at])
}

/// What would have to go before `content` can be called `name`.
fn obstacles(folder: &Path, name: &str, content: &Content) -> Vec<String> {
    let is_no_folder =
        |name: &&str| folder.join(name).symlink_metadata().is_ok_and(|each| !each.is_dir());
    if let Some(outermost) = [name].into_iter().chain(above(name)).filter(is_no_folder).last() {
        return vec![outermost.to_owned()];
    }
    if *content == Content::Folder {
        return Vec::new();
    }
    let entries = WalkDir::new(folder.join(name)).into_iter().flatten();
    let is_leaf = |entry: &walkdir::DirEntry| !entry.file_type().is_dir() || is_empty(entry.path());
    let name_of = |entry: walkdir::DirEntry| {
        Some(entry.path().strip_prefix(folder).ok()?.display().to_string())
    };
    entries.filter(is_leaf).filter_map(name_of).collect()
}

pub(crate) fn is_empty(folder: &Path) -> bool {
    folder.read_dir().is_ok_and(|mut names| names.next().is_none())
}

/// The first of some lines, indented, and a count of the rest.
pub(crate) fn listed(lines: Vec<String>) -> String {
    let more = lines.len().checked_sub(NAMED_FILES).filter(|more| *more > 0);
    let lines =
        lines.into_iter().take(NAMED_FILES).chain(more.map(|more| format!("and {more} more")));
    lines.map(|line| format!("\n  {line}")).collect()
}
