//! Sorts the paths that a build looked at into its inputs, its outputs, and neither.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use gfxforge_store::{Look, Stamp, Store};
use memchr::memmem;

use super::calls::Access;

/// These describe the running machine, its users or its network, and never what to build.
const SURROUNDINGS: &[&str] = &[
    "/etc/gai.conf",
    "/etc/group",
    "/etc/host.conf",
    "/etc/hostname",
    "/etc/hosts",
    "/etc/ld.so.cache",
    "/etc/locale.alias",
    "/etc/localtime",
    "/etc/machine-id",
    "/etc/mtab",
    "/etc/nsswitch.conf",
    "/etc/passwd",
    "/etc/pki",
    "/etc/resolv.conf",
    "/etc/selinux",
    "/etc/ssl",
    "/proc",
    "/run/systemd",
    "/sys",
    "/usr/lib/locale",
    "/usr/lib/ssl",
    "/usr/share/ca-certificates",
    "/usr/share/locale",
    "/usr/share/zoneinfo",
];

/// What the programs of one build have looked at.
pub(crate) struct Reads<'a> {
    store: &'a Store,
    private: &'a Path,
    /// What the key covers already, with all under it.
    keyed: Vec<PathBuf>,
    /// Whether that goes for all that the program in hand reads itself, unlike those that it starts.
    pub trusts_first_program: bool,
    /// The prefix that this build is to replace.
    old_prefix: Option<&'a Path>,
    /// Whether it has come upon a file of that.
    pub met_old_prefix: bool,
    began: SystemTime,
    outside: HashMap<OsString, Sight>,
    /// Paths in the store, which may lead out of it through a link or `..`.
    inside: HashSet<OsString>,
    written: BTreeSet<PathBuf>,
    is_complete: bool,
}

struct Sight {
    look: Look,
    /// The file as it first was, if there was one.
    stamp: Option<Stamp>,
    /// Whether there was no file when the build last looked.
    was_missed: bool,
    /// Whether the build may be what changed it.
    was_writable: bool,
}

fn stamp(path: &Path) -> Option<Stamp> {
    path.metadata().ok().filter(|metadata| metadata.is_file()).as_ref().map(Stamp::of)
}

impl<'a> Reads<'a> {
    pub(crate) fn new(
        store: &'a Store,
        private: &'a Path,
        keyed: Vec<PathBuf>,
        old_prefix: Option<&'a Path>,
    ) -> Self {
        Self {
            store,
            private,
            keyed,
            trusts_first_program: false,
            old_prefix,
            met_old_prefix: false,
            began: SystemTime::now(),
            outside: HashMap::new(),
            inside: HashSet::new(),
            written: BTreeSet::new(),
            is_complete: true,
        }
    }

    pub(super) fn give_up(&mut self) {
        self.is_complete = false;
    }

    /// Is called while the program waits, so a stamp is from before it read the file.
    pub(super) fn note(&mut self, path: PathBuf, access: Access, is_first: impl FnOnce() -> bool) {
        let text = path.as_os_str().as_encoded_bytes();
        let climbs = memmem::find(text, b"/..").is_some();
        let is_private = text
            .strip_prefix(self.private.as_os_str().as_encoded_bytes())
            .is_some_and(|rest| rest.starts_with(b"/"));
        let writes = matches!(access, Access::Write | Access::Update);
        if !is_private || climbs {
            if self.old_prefix.is_some_and(|old| path.starts_with(old)) {
                self.met_old_prefix |= writes || path.is_file();
            }
            if writes {
                self.note_write(without_climbs(&path));
            }
        }
        let look = match access {
            Access::Write => return,
            Access::Probe => Look::Probed,
            Access::Read | Access::Run | Access::Update => Look::Opened,
        };
        if is_private || self.store.owns(&path) {
            if matches!(access, Access::Read | Access::Run) || climbs {
                self.inside.insert(path.into());
            }
        } else if let Some(sight) = self.outside.get_mut(path.as_os_str()) {
            sight.look = sight.look.max(look);
            sight.was_missed = sight.was_missed && stamp(&path).is_none();
            sight.was_writable |= writes;
        } else if !(self.is_no_input(&path) || self.trusts_first_program && is_first()) {
            let stamp = stamp(&path);
            let sight = Sight { look, stamp, was_missed: stamp.is_none(), was_writable: writes };
            self.outside.insert(path.into(), sight);
        }
    }

    fn note_write(&mut self, path: PathBuf) {
        let is_ours =
            path.starts_with(self.private) || path.starts_with(self.store.root().join("cc"));
        if !is_ours && !self.is_no_input(&path) {
            self.written.insert(path);
        }
    }

    fn is_no_input(&self, path: &Path) -> bool {
        (path.starts_with("/dev") && !path.starts_with("/dev/shm"))
            || SURROUNDINGS.iter().any(|start| path.starts_with(start))
            || self.keyed.iter().any(|start| path.starts_with(start))
            // Resolving a path looks at each folder above it.
            || self.keyed.iter().map(PathBuf::as_path).chain([self.store.root()]).any(|below| below.starts_with(path))
    }

    /// The files outside the private folder that were opened for writing.
    pub(crate) fn written(&self) -> &BTreeSet<PathBuf> {
        &self.written
    }

    /// The inputs; `None` if the kernel did not let some program be watched.
    pub(crate) fn inputs(&self) -> Option<Vec<(PathBuf, Look)>> {
        let mut inputs = Vec::new();
        for (path, sight) in &self.outside {
            let (path, now) = (without_climbs(Path::new(path)), stamp(Path::new(path)));
            let is_as_found = sight.was_writable && now.is_some() && now == sight.stamp;
            let look = match (sight.stamp, now) {
                _ if self.written.contains(&path) && !is_as_found => continue,
                (Some(first), None) if first.changed() >= self.began => continue,
                // A build may wait for a file to appear.
                (None, Some(_)) if sight.look == Look::Probed && !sight.was_missed => sight.look,
                (first, _) if first != now => Look::Unsteady,
                _ => sight.look,
            };
            inputs.push((path, look));
        }
        inputs.extend(self.ways_out().filter(|path| !self.written.contains(path)).map(|path| {
            let is_new = stamp(&path).is_some_and(|stamp| stamp.changed() >= self.began);
            (path, if is_new { Look::Unsteady } else { Look::Opened })
        }));
        inputs.retain(|(path, _)| !(self.store.owns(path) || self.is_no_input(path)));
        self.is_complete.then_some(inputs)
    }

    /// Where those paths in the store end that do not end in it.
    fn ways_out(&self) -> impl Iterator<Item = PathBuf> {
        let mut stays_inside: HashMap<&Path, bool> = HashMap::new();
        self.inside.iter().map(Path::new).filter_map(move |path| {
            let folder = path.parent().filter(|_| path.file_name().is_some()).unwrap_or(path);
            let is_inside = || folder.canonicalize().is_ok_and(|real| self.store.owns(&real));
            let is_plain =
                *stays_inside.entry(folder).or_insert_with(is_inside) && !path.is_symlink();
            if is_plain { None } else { path.canonicalize().ok() }
        })
    }
}

/// Resolves a path up to its last `..`. The links after that stay, as they may be pointed elsewhere.
fn without_climbs(path: &Path) -> PathBuf {
    let climb = path.ancestors().find(|start| start.ends_with(Component::ParentDir));
    let resolved = climb
        .and_then(|start| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?)));
    resolved.as_deref().unwrap_or(path).components().collect()
}
