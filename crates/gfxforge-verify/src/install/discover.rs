//! Lists the real files under the given paths, each once.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::layout::{Layout, Miss};
use crate::globs::Globs;
use crate::{Code, Finding, Severity};

/// A file under the given paths, or one that a link there reaches.
#[derive(Clone)]
pub(crate) struct Entry {
    /// Its real path.
    pub(crate) path: PathBuf,
    /// How reports spell it.
    pub(crate) name: String,
    /// How many of the last parts of `name` lie inside its input, and are the package's choice.
    pub(crate) depth: usize,
    /// The links that lead to it, each in its real folder.
    pub(crate) links: Vec<PathBuf>,
}

impl Entry {
    /// Its real path, then those of its links.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.path].into_iter().chain(&self.links)
    }
}

pub(crate) struct Discovery<'a> {
    layout: &'a Layout,
    exclude: &'a Globs,
    here: PathBuf,
    pub(crate) entries: Vec<Entry>,
    pub(crate) findings: Vec<Finding>,
    /// Each link that was followed to a folder, and that folder.
    pub(crate) linked_folders: Vec<(PathBuf, PathBuf)>,
    /// Each file's place in `entries`. Hard links in one folder are one file.
    known: BTreeMap<(u64, u64, PathBuf), usize>,
    folders: BTreeSet<PathBuf>,
    links: VecDeque<(PathBuf, PathBuf)>,
}

impl<'a> Discovery<'a> {
    /// Walks the trees, then `others`: a path to a file or folder, with its name for reports.
    pub(crate) fn run(
        layout: &'a Layout,
        exclude: &'a Globs,
        others: &[(PathBuf, PathBuf)],
    ) -> Self {
        let (entries, findings, linked_folders, known, folders) = Default::default();
        let here = std::env::current_dir().unwrap_or_default();
        let links = others.iter().cloned().collect();
        let mut this = Self {
            layout,
            exclude,
            here,
            entries,
            findings,
            linked_folders,
            known,
            folders,
            links,
        };
        for tree in layout.trees.iter().filter(|tree| !tree.is_external) {
            this.walk(&tree.path, &tree.label);
        }
        // Links come last, so that a file is named by its own path when it has one.
        while let Some((link, name)) = this.links.pop_front() {
            this.follow(link, &name);
        }
        this
    }

    fn is_excluded(&self, path: &Path, name: &Path) -> bool {
        // A glob may also be written as the shell would complete it, from `/` or from here.
        let mut as_typed = [Some(path), path.strip_prefix(&self.here).ok()].into_iter().flatten();
        self.exclude.matches_path(name)
            || as_typed.any(|path| self.exclude.matches(path.as_os_str().as_encoded_bytes()))
    }

    fn walk(&mut self, top: &Path, label: &Path) {
        let mut items = WalkDir::new(top).sort_by_file_name().into_iter();
        while let Some(item) = items.next() {
            let path = item.as_ref().map_or_else(|e| e.path().unwrap_or(top), |item| item.path());
            let name: PathBuf =
                label.iter().chain(path.strip_prefix(top).unwrap_or(path)).collect();
            let skipped = path != top && self.is_excluded(path, &name);
            match item.as_ref().map(|item| item.file_type()) {
                Ok(kind) if kind.is_dir() => {
                    if skipped || !self.folders.insert(path.to_owned()) {
                        items.skip_current_dir();
                    }
                }
                _ if skipped => {}
                Ok(kind) if kind.is_symlink() => self.links.push_back((path.to_owned(), name)),
                Ok(kind) if kind.is_file() => _ = self.add(path, &name),
                Ok(_) => {}
                Err(error) => {
                    let (name, cause) =
                        (name.to_string_lossy(), error.io_error().map(|e| e.kind()));
                    let cause = cause.unwrap_or(std::io::ErrorKind::Other);
                    let message = format!("{name} cannot be read: {cause}");
                    self.findings.push(Finding::new(Code::NotChecked, message).file(name));
                }
            }
        }
    }

    fn add(&mut self, path: &Path, name: &Path) -> Option<&mut Entry> {
        let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        let key = (metadata.dev(), metadata.ino(), path.parent()?.to_owned());
        let at = *self.known.entry(key).or_insert(self.entries.len());
        if at == self.entries.len() {
            let (depth, name) =
                (self.layout.depth_in_input(name), name.to_string_lossy().into_owned());
            self.entries.push(Entry { path: path.to_owned(), name, depth, links: Vec::new() });
        } else if self.entries[at].path != path {
            self.entries[at].links.push(path.to_owned());
        }
        self.entries.get_mut(at)
    }

    fn follow(&mut self, link: PathBuf, name: &Path) {
        let (Some(folder), Some(file_name)) = (link.parent(), link.file_name()) else { return };
        let real = match self.layout.resolve(folder, file_name) {
            Ok(real) => real,
            Err(Miss::Absent)
                if crate::names::is_versioned_library_name(&file_name.to_string_lossy()) =>
            {
                let (name, target) =
                    (name.to_string_lossy(), fs::read_link(&link).unwrap_or_default());
                let message = format!("{name} is a link to {}, which is absent", target.display());
                let finding =
                    Finding::new(Code::MissingLibrary, message).severity(Severity::Warning);
                return self.findings.push(finding.file(name).library(target.to_string_lossy()));
            }
            Err(_) => return,
        };
        if self.layout.tree_of(&real).is_some()
            && self.is_excluded(&real, self.layout.name(&real).as_ref())
        {
            return;
        }
        if !real.is_dir() {
            if let Some(entry) = self.add(&real, name).filter(|_| real != link) {
                entry.links.push(link);
            }
        } else if real == link || !link.starts_with(&real) {
            // A link to a folder above would pull in all that lies beside the install.
            self.walk(&real, name);
            self.linked_folders.push((link, real));
        }
    }
}
