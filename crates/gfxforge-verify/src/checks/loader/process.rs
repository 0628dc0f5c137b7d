//! A file with all that it loads, and what each import binds to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use gfxforge_inspect::elf::{Architecture, Import, Symbol};

use crate::install::{FileId, Install};

/// One file in a process.
pub(crate) struct Member {
    pub(crate) file: FileId,
    /// What `$ORIGIN` may stand for.
    pub(crate) origins: Vec<PathBuf>,
    /// The libraries that it needs or opens, and which member each turned out to be.
    pub(crate) needs: BTreeMap<String, Option<usize>>,
    /// Those of `needs` that are left to the user's machine.
    pub(crate) assumed: BTreeSet<String>,
    /// The name under which a HIP runtime opens its code object manager, if that is not found.
    pub(super) absent_compiler: Option<String>,
    /// How many members were there to take symbols from when it was loaded.
    pub(super) scope: usize,
    /// Its `RPATH` and those of the files that led to it.
    pub(super) inherited: Vec<PathBuf>,
    pub(super) runpath: Option<Vec<PathBuf>>,
}

/// A file with all that it loads, in the order in which symbols are looked up.
pub(crate) struct Process {
    pub(crate) members: Vec<Member>,
    /// The names by which its members are known, so that none is loaded twice.
    pub(super) names: BTreeMap<String, usize>,
    pub(super) architecture: Architecture,
    /// Folders to try when all else fails.
    pub(super) spare: Vec<PathBuf>,
}

/// What an import binds to.
pub(crate) enum Binding<'a> {
    To(FileId, Symbol<'a>),
    Nothing,
    /// The library that it names lacks the version, so the loader stops.
    NoVersion(FileId),
    /// A library that might define it is unreadable.
    Unknown,
}

impl Process {
    pub(crate) fn files(&self) -> impl Iterator<Item = FileId> + Clone {
        self.members.iter().map(|member| member.file)
    }

    /// The needed libraries that were not found, of those that a member could take symbols from.
    pub(crate) fn absent(&self, member: usize) -> impl Iterator<Item = &str> {
        let scope = self.members[..self.members[member].scope].iter();
        let needs = scope.flat_map(|member| &member.needs).filter(|need| need.1.is_none());
        needs.map(|need| need.0.as_str())
    }

    /// The libraries that it leaves to the user's machine.
    pub(crate) fn assumed(&self) -> impl Iterator<Item = &String> + Clone {
        self.members.iter().flat_map(|member| &member.assumed)
    }

    /// A member and all that it needs, which is what `dlsym` searches.
    pub(crate) fn closure(&self, member: usize) -> Vec<FileId> {
        let mut scope = vec![member];
        let mut at = 0;
        while let Some(&next) = scope.get(at) {
            let needs = self.members[next].needs.values().flatten();
            scope.extend(needs.filter(|need| !scope.contains(need)).collect::<Vec<_>>());
            at += 1;
        }
        scope.into_iter().map(|at| self.members[at].file).collect()
    }

    /// The library that a version is needed from, if it defines versions and not that one.
    pub(crate) fn lacks_version(
        &self,
        install: &Install,
        library: &str,
        version: &str,
    ) -> Option<FileId> {
        let id = self.members[*self.names.get(library)?].file;
        let defined = &install.files[id].binary.as_ref()?.linkage.versions;
        (!defined.is_empty() && !defined.values().any(|name| name == version)).then_some(id)
    }

    pub(crate) fn bind<'a>(
        &self,
        install: &'a Install,
        member: usize,
        import: &Import<'_>,
    ) -> Binding<'a> {
        let strong = import.version.filter(|need| !need.weak);
        if let Some(id) =
            strong.and_then(|need| self.lacks_version(install, &need.library, &need.version))
        {
            return Binding::NoVersion(id);
        }
        let mut binding = Binding::Nothing;
        let scope = self.members[..self.members[member].scope].iter().enumerate();
        for (at, other) in scope.filter(|&(at, _)| !(import.copied && at == member)) {
            let Some(binary) = &install.files[other.file].binary else {
                binding = Binding::Unknown;
                continue;
            };
            if let Some(symbol) = binary.symbols().resolve(import) {
                // glibc aborts when the very library that should have the version has no tables.
                let is_named = || {
                    import.version.is_some_and(|need| self.names.get(&need.library) == Some(&at))
                };
                if !binary.symbols().is_versioned() && is_named() {
                    return Binding::NoVersion(other.file);
                }
                return Binding::To(other.file, symbol);
            }
        }
        binding
    }
}
