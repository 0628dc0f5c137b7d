//! The given folders and `--root` as one file system, in which links are resolved by hand.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::path::{Component, Path, PathBuf};

use gfxforge_archive::{Image, is_wheel};

use crate::Setting;

/// How many links one lookup may follow, over all the places that it tries.
const MAX_LINKS: u32 = 200;

/// A given folder, or the one that the archives were unpacked into.
pub(crate) struct Tree {
    pub(crate) path: PathBuf,
    /// What its files' names start with in reports.
    pub(crate) label: PathBuf,
    /// Whether it came from archives, whose links never lead to this machine's files.
    pub(crate) unpacked: bool,
    /// Whether it is an external's, which is not walked: its files count once something uses them.
    pub(crate) is_external: bool,
}

impl Tree {
    pub(super) fn unpacked(path: PathBuf) -> Self {
        Self { path, label: PathBuf::new(), unpacked: true, is_external: false }
    }

    /// Whether it is an archive of `--search`, and so no part of the install.
    pub(crate) fn is_searched(&self) -> bool {
        self.unpacked && self.is_external
    }
}

/// Why a path leads to no file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Miss {
    Absent,
    Loop,
}

#[derive(Default)]
pub(crate) struct Layout {
    pub(crate) trees: Vec<Tree>,
    pub(crate) root: Option<PathBuf>,
    /// The name and the settings of the archive or image that `root` was unpacked from.
    pub(crate) image: Option<(String, Image)>,
    /// Whether the trees are already where they will be used, and so neither stand in for `/`
    /// nor fill each other's gaps.
    pub(crate) in_place: bool,
    pub(crate) setting: Setting,
    /// The archive that a tree came from, or a library near its top if several were merged.
    pub(super) archives: BTreeMap<PathBuf, String>,
    /// The inputs' own names, with which the names of their files start.
    pub(super) labels: Vec<PathBuf>,
}

/// The links that a lookup is in the middle of, and how many it has followed.
#[derive(Default)]
struct Trail {
    open: Vec<PathBuf>,
    followed: u32,
}

impl Layout {
    pub(crate) fn tree_of(&self, path: &Path) -> Option<&Tree> {
        let holders = self.trees.iter().filter(|tree| path.starts_with(&tree.path));
        holders.min_by_key(|tree| tree.path.as_os_str().len())
    }

    /// How reports spell a real path.
    pub(crate) fn name(&self, path: &Path) -> String {
        let below = |label: &Path, top: &Path| {
            Some(label.iter().chain(path.strip_prefix(top).ok()?).collect::<PathBuf>())
        };
        // `site-packages` comes before the prefix that holds it.
        let unpacked = self.trees.iter().filter(|tree| tree.unpacked);
        let inside = (unpacked.chain(self.tree_of(path)))
            .find_map(|tree| below(&tree.label, &tree.path))
            .or_else(|| below(self.image.as_ref()?.0.as_ref(), self.system()));
        let name = inside.as_deref().unwrap_or(path).to_string_lossy();
        if name.is_empty() { ".".to_owned() } else { name.into_owned() }
    }

    /// The real path of `path`, which if relative starts at the real folder `from`.
    pub(crate) fn resolve(&self, from: &Path, path: impl AsRef<Path>) -> Result<PathBuf, Miss> {
        self.walk(from.to_owned(), path.as_ref(), &mut Trail::default())
    }

    /// What stands for `/`.
    pub(crate) fn system(&self) -> &Path {
        self.root.as_deref().unwrap_or(Path::new("/"))
    }

    /// The real path of an absolute one in the system alone.
    pub(crate) fn in_system(&self, absolute: &Path) -> Option<PathBuf> {
        self.resolve(self.system(), absolute.strip_prefix("/").ok()?).ok()
    }

    /// Whether a library near the top of the install is a wheel's.
    pub(crate) fn is_from_wheel(&self, library: &Path) -> bool {
        self.archives.get(library).is_some_and(|name| is_wheel(name.as_ref()))
    }

    /// How many parts of a file's name are left without the name of its input.
    pub(super) fn depth_in_input(&self, name: &Path) -> usize {
        let inner = self.labels.iter().filter_map(|label| name.strip_prefix(label).ok());
        inner.chain([name]).map(|rest| rest.iter().count().max(1)).min().unwrap_or(1)
    }

    /// Whether a real path lies in an image or root file system that was given to be checked.
    pub(crate) fn is_in_given_system(&self, path: &Path) -> bool {
        self.image.is_some() && self.tree_of(path).is_some_and(|tree| tree.path == self.system())
    }

    /// The real folders that a variable of the image lists. `None` if it does not set it.
    pub(crate) fn folders_in(&self, variable: &str) -> Option<Vec<PathBuf>> {
        let (_, image) = self.image.as_ref()?;
        let names = image.variable(variable).filter(|value| !value.is_empty())?.split([':', ';']);
        Some(names.flat_map(|name| self.anchor(&image.working_folder.join(name))).collect())
    }

    /// Every real path that an absolute path written in a file may mean, the install's own first.
    pub(crate) fn anchor(&self, absolute: &Path) -> Vec<PathBuf> {
        if let Some((mount, below)) = self.mount_of(absolute) {
            return self.resolve(mount, below).into_iter().collect();
        }
        let relative = absolute.strip_prefix("/").unwrap_or(absolute);
        let as_it_stands = self.tree_of(absolute).map(|_| Path::new("/"));
        let bases = self.overlaid().chain(as_it_stands).chain([self.system()]);
        let mut paths: Vec<_> =
            bases.filter_map(|base| self.resolve(base, relative).ok()).collect();
        paths.dedup();
        paths
    }

    /// A real folder, and the same one in each other tree that has it.
    pub(crate) fn layers(&self, folder: &Path) -> Vec<PathBuf> {
        let twins = self.twins(folder).filter(|twin| twin.symlink_metadata().is_ok());
        [folder.to_owned()].into_iter().chain(twins).collect()
    }

    /// The names in a real folder, and in the same folder of the other trees.
    pub(crate) fn list(&self, folder: &Path) -> BTreeSet<String> {
        let folders = [folder.to_owned()].into_iter().chain(self.twins(folder));
        let entries = folders.filter_map(|folder| fs::read_dir(folder).ok()).flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
    }

    /// The real folder that an absolute path is mounted from, and the rest of the path.
    fn mount_of<'a>(&'a self, absolute: &'a Path) -> Option<(&'a Path, &'a Path)> {
        let mounts = self.setting.mounts.iter();
        let mut holders =
            mounts.filter_map(|(named, real)| Some((&**real, absolute.strip_prefix(named).ok()?)));
        holders.next()
    }

    fn is_private(&self, path: &Path) -> bool {
        self.setting.private.as_ref().is_some_and(|top| path.starts_with(top))
    }

    fn overlaid(&self) -> impl Iterator<Item = &Path> {
        self.trees.iter().filter(|_| !self.in_place).map(|tree| tree.path.as_path())
    }

    /// The same place in the other trees: several given together are one install.
    fn twins<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = PathBuf> + 'a {
        self.tree_of(path).into_iter().flat_map(move |own| {
            let others = self.overlaid().filter(|&other| other != own.path);
            others.filter_map(|other| Some(other.join(path.strip_prefix(&own.path).ok()?)))
        })
    }

    fn walk(&self, mut at: PathBuf, path: &Path, trail: &mut Trail) -> Result<PathBuf, Miss> {
        for component in path.components() {
            match component {
                Component::RootDir => at = PathBuf::from("/"),
                Component::ParentDir if !self.is_ceiling(&at) => _ = at.pop(),
                Component::Normal(name) => at = self.enter(&at, name, trail)?,
                _ => {}
            }
        }
        Ok(at)
    }

    fn is_ceiling(&self, folder: &Path) -> bool {
        let is_sealed = |tree: &Tree| tree.unpacked || (!self.in_place && self.is_private(folder));
        folder == self.system()
            || self.setting.private.as_deref() == Some(folder)
            || (self.trees.iter().any(|tree| tree.path == folder && is_sealed(tree))
                && !self
                    .tree_of(folder)
                    .is_some_and(|outer| outer.unpacked && outer.path != folder))
    }

    fn enter(&self, folder: &Path, name: &OsStr, trail: &mut Trail) -> Result<PathBuf, Miss> {
        let wanted = folder.join(name);
        let (path, metadata) = ([wanted.clone()].into_iter().chain(self.twins(&wanted)))
            .find_map(|path| fs::symlink_metadata(&path).ok().map(|metadata| (path, metadata)))
            .ok_or(Miss::Absent)?;
        if !metadata.is_symlink() {
            return Ok(path);
        }
        trail.followed += 1;
        if trail.followed > MAX_LINKS || trail.open.contains(&path) {
            return Err(Miss::Loop);
        }
        trail.open.push(path.clone());
        let reached = self.follow(&path, trail);
        trail.open.pop();
        reached
    }

    fn follow(&self, link: &Path, trail: &mut Trail) -> Result<PathBuf, Miss> {
        let target = fs::read_link(link).map_err(|_| Miss::Absent)?;
        let Ok(relative) = target.strip_prefix("/") else {
            return self.walk(link.parent().unwrap_or(link).to_owned(), &target, trail);
        };
        if let Some((mount, below)) = self.mount_of(&target) {
            return self.walk(mount.to_owned(), below, trail);
        }
        let host = Some(Path::new("/")).filter(|_| !self.is_private(link));
        let bases = match self.tree_of(link).filter(|_| !self.in_place) {
            None if host.is_none() => [self.root.as_deref(), None, None],
            Some(tree) => {
                [Some(&*tree.path), self.root.as_deref(), host.filter(|_| !tree.unpacked)]
            }
            None if link.starts_with(self.system()) => [Some(self.system()), None, None],
            None => [host, None, None],
        };
        let mut miss = Miss::Absent;
        for base in bases.into_iter().flatten() {
            match self.walk(base.to_owned(), relative, trail) {
                Ok(path) => return Ok(path),
                Err(Miss::Loop) => miss = Miss::Loop,
                Err(Miss::Absent) => {}
            }
        }
        Err(miss)
    }
}
