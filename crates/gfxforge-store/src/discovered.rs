//! What a build found on the machine by itself. Its prefix is good only while all that still holds.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::concealed::{Concealed, MARK};
use crate::files::children;
use crate::stamps::Digests;
use crate::{Change, PackageId, Result, digest_bytes, digest_file};

const ABSENT: &str = "absent";
const FOLDER: &str = "a folder";
const LISTED: &str = "entries ";
const UNSTEADY: &str = "changing while it was built";
/// Python writes these beside the modules that it reads, and checks them against those.
pub const PYTHON_CACHE: &str = "__pycache__";
/// As an input, this stands for what the machine's processor can do.
pub const PROCESSOR: &str = "/proc/cpuinfo";

/// How a build looked at a path. The content of a file counts either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Look {
    /// It asked whether the path exists, or what it is.
    Probed,
    /// It opened the file, or listed the folder.
    Opened,
    /// It did so, and then something else changed the file.
    Unsteady,
}

/// What was at each path.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Discovered(BTreeMap<String, String>);

/// Tells what is at a path now.
pub(crate) struct Surveyor<'a> {
    /// The build that is surveyed for.
    pub id: &'a PackageId,
    pub concealed: &'a Concealed,
    pub digests: &'a Digests,
    pub salted: &'a (dyn Fn(&str) -> Result<String> + Sync),
}

impl Discovered {
    /// Adds what a dependency found, which reaches this build through that one's files.
    pub fn inherit(&mut self, other: Self) {
        for (path, state) in other.0 {
            // Each build has its own marks for secrets, and the dependency's record keeps its state.
            let is_marked = |own: &String| own.contains(MARK) || state.contains(MARK);
            if !self.0.get(&path).is_some_and(is_marked) {
                self.add(path, state);
            }
        }
    }

    fn add(&mut self, path: String, state: String) {
        let known = self.0.entry(path).or_insert_with(|| state.clone());
        if known.starts_with(FOLDER) && state.starts_with(LISTED) {
            *known = state;
        } else if *known != state && !(state.starts_with(FOLDER) && known.starts_with(LISTED)) {
            *known = UNSTEADY.to_owned();
        }
    }
}

impl Surveyor<'_> {
    pub(crate) fn survey(&self, looks: &[(PathBuf, Look)]) -> Discovered {
        let mut found = Discovered::default();
        for (path, look) in looks {
            if path.components().any(|part| part.as_os_str() == PYTHON_CACHE) {
                continue;
            }
            let whole = path.to_string_lossy();
            let (path, state) = match self.state(path, *look == Look::Opened) {
                _ if *look == Look::Unsteady || path.to_str().is_none() => {
                    (&**path, UNSTEADY.into())
                }
                // One missing folder stands for all the files that were looked for in it.
                // A secret that is cut short could not be hidden.
                state if state == ABSENT && self.hide(&whole) == whole => (
                    path.ancestors()
                        .take_while(|above| above.symlink_metadata().is_err())
                        .last()
                        .unwrap_or(path),
                    state,
                ),
                state => (&**path, state),
            };
            found.add(self.hide(&path.to_string_lossy()), self.hide_in_state(&state));
        }
        self.digests.save();
        found
    }

    pub(crate) fn changes(&self, found: &Discovered) -> Vec<Change> {
        let change = |(path, old): (&String, &String)| {
            let is_listed = old.starts_with(LISTED);
            let new = match self.concealed.reveal(path) {
                Some(path) => self.state(Path::new(&path), is_listed),
                None => "unknown without its variable".to_owned(),
            };
            let shown = |state: &str| {
                (state != ABSENT).then(|| state.trim_start_matches(LISTED).to_owned())
            };
            (self.concealed.reveal(old).as_ref() != Some(&new)).then(|| Change {
                input: match &**path {
                    PROCESSOR => "the processor".to_owned(),
                    _ => format!("{} {path}", if is_listed { "the listing of" } else { "file" }),
                },
                old: shown(old),
                new: shown(&self.hide_in_state(&new)),
            })
        };
        let changes = found.0.iter().filter_map(change).collect();
        self.digests.save();
        changes
    }

    fn hide(&self, text: &str) -> String {
        self.concealed.hide(self.id, text)
    }

    /// Only what follows these words is a path.
    fn hide_in_state(&self, state: &str) -> String {
        let ends = ["link to ", "folder at "].map(|words| Some(state.find(words)? + words.len()));
        let (kind, path) = state.split_at(ends.into_iter().flatten().min().unwrap_or(state.len()));
        format!("{kind}{}", self.hide(path))
    }

    fn state(&self, path: &Path, is_listed: bool) -> String {
        if path == Path::new(PROCESSOR) {
            return processor_features();
        }
        let Ok(own) = path.symlink_metadata() else { return ABSENT.to_owned() };
        if !own.is_symlink() {
            return self.state_of(path, &own, is_listed);
        }
        // A build may use what a link says, such as a version, beside what it leads to.
        let link = || format!("link to {}", path.read_link().unwrap_or_default().display());
        match path.metadata() {
            Ok(metadata) if metadata.is_dir() => self.state_of(path, &metadata, is_listed),
            Ok(metadata) => format!("{} by a {}", self.state_of(path, &metadata, false), link()),
            Err(_) => link(),
        }
    }

    fn state_of(&self, path: &Path, metadata: &Metadata, is_listed: bool) -> String {
        let mode = metadata.permissions().mode();
        let real = || path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let state = if metadata.is_file() {
            // A digest is kept under the file's path.
            let is_secret = self.concealed.is_any_in(&path.to_string_lossy());
            let digest =
                if is_secret { digest_file(path) } else { self.digests.of(path, metadata) };
            // A file that others may not read may be a short secret.
            let digest =
                if mode & 0o004 == 0 { digest.and_then(|d| (self.salted)(&d)) } else { digest };
            digest.map(|digest| if mode & 0o111 == 0 { digest } else { digest + " executable" })
        } else if !metadata.is_dir() {
            Ok("a special file".to_owned())
        } else if is_listed {
            children(&real()).map(|mut entries| {
                entries.retain(|entry| !entry.ends_with(PYTHON_CACHE));
                let names: Vec<_> = entries.into_iter().map(PathBuf::into_os_string).collect();
                format!("{LISTED}{}", digest_bytes(names.join("\0".as_ref()).as_encoded_bytes()))
            })
        } else {
            // A build that follows a link to a folder goes on under the real name.
            let real = Some(real()).filter(|real| real != path);
            Ok(real.map_or(FOLDER.to_owned(), |real| format!("{FOLDER} at {}", real.display())))
        };
        state.unwrap_or_else(|_| {
            format!("{}unreadable", if metadata.is_dir() { LISTED } else { "" })
        })
    }
}

/// The rest of the file has clock speeds, which change by the second.
fn processor_features() -> String {
    let text = std::fs::read_to_string(PROCESSOR).unwrap_or_default();
    let features =
        text.lines().find(|line| ["flags", "Features"].iter().any(|key| line.starts_with(key)));
    features.map_or("unreadable".to_owned(), |line| digest_bytes(line.as_bytes()))
}
