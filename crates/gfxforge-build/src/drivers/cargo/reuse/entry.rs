//! The stored results of one command line, each with the files and variables that rustc read for it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, io};

use gfxforge_store::{Stamp, digest_bytes, digest_file};
use memchr::memmem;
use object::archive::MAGIC;
use object::read::archive::ArchiveFile;
use serde_json::Value;

use super::MAPPED;
use super::call::Call;
use super::macros;

const MANIFEST: &str = "entry.json";

/// Digests by path or name.
type Digests = BTreeMap<String, String>;
/// The files that were read, the variables, the files that were made, the list of the first two
/// with its name, and the messages.
type Manifest = (Digests, Digests, Digests, [String; 2], String);

/// A file that rustc says it has written.
pub(super) enum Made {
    /// The list of what it read.
    List(PathBuf),
    Output(PathBuf),
}

impl Made {
    pub(super) fn announced(message: &str) -> Option<Self> {
        let message: Value = serde_json::from_str(message).ok()?;
        let file = message["artifact"].as_str()?.into();
        match message["emit"].as_str()? {
            "dep-info" => Some(Self::List(file)),
            "link" | "metadata" => Some(Self::Output(file)),
            _ => None,
        }
    }
}

pub(super) struct Entries<'a> {
    pub folder: PathBuf,
    pub call: &'a Call,
}

impl Entries<'_> {
    /// Puts the files of an entry that still holds in place, and gives rustc's messages.
    pub(super) fn restore(&self) -> Option<String> {
        self.folder.read_dir().ok()?.flatten().find_map(|entry| self.restore_from(&entry.path()))
    }

    fn restore_from(&self, entry: &Path) -> Option<String> {
        let (call, text) = (self.call, fs::read(entry.join(MANIFEST)).ok()?);
        let (files, variables, outputs, [list_name, list], messages): Manifest =
            serde_json::from_slice(&text).ok().filter(|_| entry.ends_with(digest_bytes(&text)))?;
        // Reading them here also shows them to the watcher of this build.
        let has = |file: &Path, digest: &String| digest_file(file).is_ok_and(|now| now == *digest);
        let holds =
            variables.iter().all(|(name, state)| self.variable(name).as_ref() == Some(state))
                && files.iter().all(|(file, digest)| has(call.unmapped(file).as_ref(), digest))
                && outputs.iter().all(|(name, digest)| has(&entry.join(name), digest));
        holds.then_some(())?;
        for name in outputs.keys() {
            fs::copy(entry.join(name), call.out.join(name)).ok()?;
        }
        let line = |line: &str| match line.starts_with('#') {
            true => call.unmapped(line),
            false => line.replace(MAPPED, &escaped(&call.private)),
        };
        fs::write(
            call.out.join(list_name),
            list.split_inclusive('\n').map(line).collect::<String>(),
        )
        .ok()?;
        let _ = File::open(entry).and_then(|folder| folder.set_modified(SystemTime::now()));
        Some(call.unmapped(&messages))
    }

    /// What stands for a variable. None if it has a value that may be a secret, and is not to be kept.
    fn variable(&self, name: &str) -> Option<String> {
        let Some(value) = env::var_os(name) else { return Some("unset".to_owned()) };
        let value = value.into_string().ok()?;
        match name {
            "OUT_DIR" => Some(self.call.mapped(&value)),
            "CARGO_CRATE_NAME" | "CARGO_MANIFEST_DIR" => Some(format!("={value}")),
            _ => name.starts_with("CARGO_PKG_").then(|| format!("={value}")),
        }
    }

    /// Keeps what a run that `began` then has made, if it can serve another build, and gives its size.
    pub(super) fn add(&self, messages: &str, began: SystemTime) -> Option<u64> {
        let call = self.call;
        (!call.native_folders.iter().any(|folder| has_empty_archive(folder))).then_some(())?;
        let (mut made, mut list_file) = (macros::mark_of(call), None);
        for file in messages.lines().filter_map(Made::announced) {
            match file {
                Made::List(file) => list_file = Some(file),
                Made::Output(file) => made.push(file),
            }
        }
        let list = fs::read_to_string(list_file.as_ref()?).ok()?;
        let (mut files, mut variables, mut outputs) =
            (Digests::new(), Digests::new(), Digests::new());
        for setting in list.lines().filter_map(|line| line.strip_prefix("# env-dep:")) {
            let name = setting.split('=').next()?;
            variables.insert(name.to_owned(), self.variable(name)?);
        }
        for file in files_in(&list) {
            let digest = digest_file(file.as_ref()).ok()?;
            (Stamp::of(&fs::metadata(&file).ok()?).changed() < began).then_some(())?;
            files.insert(call.mapped(&file), digest);
        }

        let (draft, mut size) = (tempfile::tempdir_in(&self.folder).ok()?, 0);
        for file in made {
            let (bytes, name) = (fs::read(&file).ok()?, file.strip_prefix(&call.out).ok()?);
            // The folder's own name tells too, in a path that was taken apart.
            let build = Path::new(&call.private).iter().rev().find(|part| *part != "test")?;
            (memmem::find(&bytes, build.as_encoded_bytes()).is_none() && !has_native_code(&bytes))
                .then_some(())?;
            size += fs::copy(&file, draft.path().join(name)).ok()?;
            outputs.insert(name.to_str()?.to_owned(), digest_bytes(bytes));
        }
        let list = list.replace(&escaped(&call.private), MAPPED);
        let list = [list_file?.file_name()?.to_str()?.to_owned(), call.mapped(&list)];
        let manifest: Manifest = (files, variables, outputs, list, call.mapped(messages));
        publish(draft.path(), &serde_json::to_vec(&manifest).ok()?).ok().map(|()| size)
    }
}

fn files_in(list: &str) -> impl Iterator<Item = String> {
    let lines = list.lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(|line| Some(line.strip_suffix(':')?.replace("\\ ", " ")))
}

/// Whether rustc's list has all that was read. It lacks what inline assembly takes in, which the
/// crate itself may ask for, or a macro of it in another crate.
pub(super) fn is_whole(list: &Path) -> bool {
    let is_plain = |text: Vec<u8>| {
        let directives = [".incbin", ".include \"", ".include \\"];
        directives.iter().all(|word| memmem::find(&text, word.as_bytes()).is_none())
    };
    fs::read_to_string(list)
        .is_ok_and(|list| files_in(&list).all(|file| fs::read(file).is_ok_and(is_plain)))
}

/// It leaves no trace in a library that takes it in, and another build's may not be empty.
fn has_empty_archive(folder: &Path) -> bool {
    folder.read_dir().into_iter().flatten().flatten().any(|entry| {
        entry.path().extension().is_some_and(|ending| ending == "a")
            && entry.path().metadata().is_ok_and(|file| file.len() == MAGIC.len() as u64)
    })
}

fn publish(draft: &Path, manifest: &[u8]) -> io::Result<()> {
    let entry = draft.with_file_name(digest_bytes(manifest));
    fs::write(draft.join(MANIFEST), manifest)?;
    // Others who share the store may read it as they may its folder.
    fs::set_permissions(draft, draft.with_file_name("").metadata()?.permissions())?;
    // One of this name is damaged, or it would have served.
    let _ = fs::remove_dir_all(&entry);
    fs::rename(draft, entry)
}

/// A path as rustc's list of files spells it, outside its comments.
fn escaped(path: &str) -> String {
    path.replace(' ', "\\ ")
}

/// Whether a library has taken in an archive that a build script made or found.
fn has_native_code(bytes: &[u8]) -> bool {
    let is_rusts = |name: &[u8]| name.starts_with(b"lib.rmeta") || name.ends_with(b".rcgu.o");
    ArchiveFile::parse(bytes).is_ok_and(|archive| {
        archive.members().any(|member| !member.is_ok_and(|member| is_rusts(member.name())))
    })
}
