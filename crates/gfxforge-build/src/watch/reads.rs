//! Sorts the paths that a build looked at into its inputs, its outputs, and neither.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::mem;
use std::path::{Path, PathBuf};

use gfxforge_store::{Look, PROCESSOR, PYTHON_CACHE, Store};
use memchr::memmem;

use super::calls::Access;
use super::route::{follow, may_have_link};
use super::sight::Sight;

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

/// How an option ends that asks for all the instructions of this machine's processor.
const NATIVE: [&str; 4] = ["-march=native", "-mcpu=native", "target-cpu=native", "-xHost"];

/// What the programs of one build have looked at.
pub(crate) struct Reads<'a> {
    store: &'a Store,
    /// Its own prefix and those of its dependencies. Any other is an input like any folder.
    prefixes: Vec<&'a Path>,
    /// What the key covers already, with all under it.
    keyed: Vec<PathBuf>,
    /// If set, that goes for all that the program in hand reads itself, unlike those that it starts,
    /// except in the folders where it finds a file of this name.
    pub manifest: Option<&'static str>,
    with_manifest: HashSet<PathBuf>,
    /// The prefix that this build is to replace.
    old_prefix: Option<&'a Path>,
    /// Whether it has come upon a file of that.
    pub met_old_prefix: bool,
    /// Where each path outside the store that has a `..` leads.
    climbs: HashMap<OsString, PathBuf>,
    sights: HashMap<PathBuf, Sight>,
    /// Each with whether it was put there whole, unlike a log or a lock.
    written: BTreeMap<PathBuf, bool>,
    is_native: bool,
    is_complete: bool,
}

impl<'a> Reads<'a> {
    pub(crate) fn new(
        store: &'a Store,
        prefixes: Vec<&'a Path>,
        keyed: Vec<PathBuf>,
        old_prefix: Option<&'a Path>,
    ) -> Self {
        Self {
            store,
            prefixes,
            keyed,
            manifest: None,
            with_manifest: HashSet::new(),
            old_prefix,
            met_old_prefix: false,
            climbs: HashMap::new(),
            sights: HashMap::new(),
            written: BTreeMap::new(),
            is_native: false,
            is_complete: true,
        }
    }

    pub(super) fn give_up(&mut self) {
        self.is_complete = false;
    }

    /// `line` has a program's arguments, each ended by a zero.
    pub(super) fn note_start(&mut self, line: &[u8]) {
        let is_native = |word: &[u8]| NATIVE.iter().any(|option| word.ends_with(option.as_bytes()));
        self.is_native |= line.split(|byte| *byte == 0).any(is_native);
    }

    /// Is called while the program waits, so what is seen here is from before its call.
    pub(super) fn note(&mut self, named: &Path, access: Access, is_first: impl FnOnce() -> bool) {
        let path = self.destination(named, access);
        if self.old_prefix.is_some_and(|old| named.starts_with(old) || path.starts_with(old)) {
            self.met_old_prefix |= access.writes() || path.is_file();
        }
        if self.store.owns(&path) {
            let is_news = access.writes() || !self.is_declared(&path);
            if !(is_news && self.store.is_in_prefix(&path)) {
                return;
            }
        }
        if !self.sights.contains_key(&path) && self.is_no_input(&path, access)
            || self.is_trusted(&path, access, is_first)
        {
            return;
        }
        if access.writes() {
            *self.written.entry(path.clone()).or_default() |=
                matches!(access, Access::Replace | Access::Name);
        }
        if let Some(sight) = self.sights.get_mut(&path) {
            sight.again(&path, access);
        } else {
            let sight = Sight::first(&path, access);
            self.sights.insert(path, sight);
        }
    }

    /// A link in the store is followed now, as the build may remove it.
    fn destination(&mut self, path: &Path, access: Access) -> PathBuf {
        if let (Access::Name, Some(folder), Some(name)) = (access, path.parent(), path.file_name())
        {
            return self.destination(folder, Access::Probe).join(name);
        }
        let climbs = memmem::find(path.as_os_str().as_encoded_bytes(), b"/..").is_some();
        let is_inside = path.starts_with(self.store.root());
        if is_inside && (climbs || may_have_link(path)) {
            follow(path, self.store)
        } else if climbs {
            self.climbs.entry(path.into()).or_insert_with(|| follow(path, self.store)).clone()
        } else {
            path.components().collect()
        }
    }

    fn is_declared(&self, path: &Path) -> bool {
        self.prefixes.iter().any(|prefix| path.starts_with(prefix))
    }

    fn is_no_input(&self, path: &Path, access: Access) -> bool {
        let mut ours = self.keyed.iter().map(PathBuf::as_path).chain([self.store.root()]);
        (path.starts_with("/dev") && !path.starts_with("/dev/shm"))
            || SURROUNDINGS.iter().any(|start| path.starts_with(start))
            || self.keyed.iter().any(|start| path.starts_with(start))
            // Resolving a path looks at each folder above it.
            || access != Access::List && ours.any(|below| below.starts_with(path))
    }

    fn is_trusted(&mut self, path: &Path, access: Access, is_first: impl FnOnce() -> bool) -> bool {
        let Some(manifest) = self.manifest.filter(|_| is_first()) else { return false };
        if let Some(folder) = path.parent()
            && access == Access::Read
            && path.ends_with(manifest)
            && !self.store.root().starts_with(folder)
            && path.is_file()
        {
            self.with_manifest.insert(folder.to_owned());
        }
        !path.ancestors().any(|folder| self.with_manifest.contains(folder))
    }

    /// Whether a tool keeps `path` only to save itself work. A store often lies in such a folder,
    /// and what is put beside it is no less lost for that.
    fn is_cached(&self, path: &Path) -> bool {
        let names = [".cache", ".cargo", ".ccache", PYTHON_CACHE];
        let is_cache = |folder: &Path| {
            folder == Path::new("/var/cache")
                || names.iter().any(|name| folder.ends_with(name))
                || folder.join("CACHEDIR.TAG").exists()
        };
        path.ancestors().take_while(|folder| !self.store.root().starts_with(folder)).any(is_cache)
    }

    /// What was left outside the private folder since the last call, less what tools cache. With
    /// `only_whole`, a file that was only added to, as a log is, does not count.
    pub(crate) fn take_written(&mut self, only_whole: bool) -> Vec<PathBuf> {
        let written = mem::take(&mut self.written).into_iter();
        let paths = written.filter(|(_, is_whole)| *is_whole || !only_whole).map(|(path, _)| path);
        let is_result = |path: &PathBuf| {
            let is_lock = path.extension().is_some_and(|extension| extension == "lock");
            path.symlink_metadata().is_ok_and(|metadata| metadata.len() > 0 || !is_lock)
                && self.sights[path].has_changed(path)
                && !self.is_cached(path)
        };
        paths.filter(is_result).collect()
    }

    /// The inputs; `None` if the kernel did not let some program be watched.
    pub(crate) fn inputs(&self) -> Option<Vec<(PathBuf, Look)>> {
        let is_own = |folder: &Path| self.sights.get(folder).is_some_and(|sight| sight.is_own);
        let input = |(path, sight): (&PathBuf, &Sight)| {
            let look = sight.verdict(path, || self.is_cached(path))?;
            let is_output = look == Look::Unsteady && path.ancestors().skip(1).any(is_own);
            (!is_output && !self.is_declared(path)).then(|| (path.clone(), look))
        };
        let processor = self.is_native.then(|| (PROCESSOR.into(), Look::Probed));
        self.is_complete.then(|| self.sights.iter().filter_map(input).chain(processor).collect())
    }
}
