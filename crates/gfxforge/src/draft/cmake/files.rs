//! The files of a project, by the paths that its CMake code sees. Each is read once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::syntax::{Command, parse};
use super::variables::is_known;
use crate::draft::sources::{self, Code, Scanner};

/// Where the source seems to be, so that no character of its real path has a meaning for CMake.
pub(super) const TOP: &str = "/up/up/up/source";

pub(super) struct Files {
    top: PathBuf,
    scripts: HashMap<String, Option<Rc<[Command]>>>,
    code: Scanner,
    globs: HashMap<(String, bool), Vec<String>>,
}

/// `path` as seen from `folder`, with no `.` or `..`.
pub(super) fn joined(folder: &str, path: &str) -> String {
    let start = if path.starts_with('/') { "" } else { folder };
    let mut parts = Vec::new();
    for part in start.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    format!("/{}", parts.join("/"))
}

/// Whether `path` leads from the source to a folder beside it.
pub(super) fn is_beside_source(path: &str) -> bool {
    path.starts_with("/up/") && !Path::new(path).starts_with(TOP)
}

impl Files {
    pub(super) fn new(top: &Path) -> Self {
        let (scripts, globs) = Default::default();
        Self { top: top.to_owned(), scripts, code: Scanner::new(top), globs }
    }

    /// The real path, if it is inside the source.
    pub(super) fn on_disk(&self, path: &str) -> Option<PathBuf> {
        let inside = Path::new(&joined("", path)).strip_prefix(TOP).map(|rest| self.top.join(rest));
        inside.ok().filter(|_| is_known(path))
    }

    pub(super) fn text(&self, path: &str) -> Option<String> {
        sources::read(&self.on_disk(path)?)
    }

    pub(super) fn script(&mut self, path: &str) -> Option<Rc<[Command]>> {
        if !self.scripts.contains_key(path) {
            let commands = self.text(path).map(|text| parse(&text).into());
            self.scripts.insert(path.to_owned(), commands);
        }
        self.scripts[path].clone()
    }

    pub(super) fn code(&mut self, path: &str) -> Code {
        self.on_disk(path).map(|file| self.code.with_headers(file)).unwrap_or_default()
    }

    /// The files for a pattern whose name has one `*`.
    pub(super) fn glob(&mut self, pattern: &str, recurses: bool) -> Option<&[String]> {
        let (folder, name) =
            pattern.rsplit_once('/').filter(|(folder, _)| !folder.contains('*'))?;
        let (start, end) =
            name.split_once('*').filter(|(_, end)| !end.contains(['*', '[', '?']))?;
        let real = self.on_disk(folder)?;
        Some(self.globs.entry((pattern.to_owned(), recurses)).or_insert_with(|| {
            let fits = |file: &PathBuf| {
                let name = file.file_name().unwrap_or_default().to_string_lossy();
                name.starts_with(start) && name.ends_with(end)
            };
            let seen = |file: PathBuf| {
                Some(format!("{folder}/{}", file.strip_prefix(&real).ok()?.to_str()?))
            };
            let depth = if recurses { usize::MAX } else { 1 };
            sources::files(&real, depth).filter(fits).filter_map(seen).collect()
        }))
    }
}
