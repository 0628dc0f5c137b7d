//! Works out what the dynamic loader would load for a file, and in what order.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::assumed::Assumed;
use super::declared::Declared;
use super::process::{Member, Process};
use super::search::{self, Found, Search};
use crate::install::{
    File, FileId, Install, Toolkit, is_c_runtime, is_dynamic_loader, is_platform_library,
};
use crate::names::{file_name, is_versioned_library_name, library_family, library_stem, text};
use crate::{Error, Options};

const CXX_RUNTIME: &str = "libstdc++.so.6";

pub(crate) struct Loader<'a> {
    pub(crate) install: &'a mut Install,
    pub(crate) declared: &'a [Declared],
    pub(crate) assumed: Assumed,
    search: Search,
    /// What [`compiler_names`] gave for each file, as many processes share a runtime.
    compilers: BTreeMap<FileId, Vec<String>>,
}

impl<'a> Loader<'a> {
    pub(crate) fn new(
        install: &'a mut Install,
        declared: &'a [Declared],
        assumed: Assumed,
        options: &Options,
    ) -> Result<Self, Error> {
        let search = Search::new(&install.layout, options)?;
        Ok(Self { assumed, search, install, declared, compilers: BTreeMap::new() })
    }

    /// A process for each subject that no other loads. Together they hold every subject.
    pub(crate) fn processes(&mut self) -> Vec<Process> {
        let subjects: Vec<_> = self.install.subjects().map(|(id, _)| id).collect();
        let mut all: Vec<_> = subjects.into_iter().filter_map(|id| self.load(id, None)).collect();
        let loaded: BTreeSet<_> = all.iter().flat_map(|process| process.files().skip(1)).collect();
        // What is left after the true roots is a cycle, or is loaded only by a file out of context.
        all.sort_by_key(|process| {
            (loaded.contains(&process.members[0].file), usize::MAX - process.members.len())
        });
        let mut judged = BTreeSet::new();
        all.retain(|process| {
            let is_new = !judged.contains(&process.members[0].file);
            judged.extend(process.files().filter(|_| is_new));
            is_new
        });
        all
    }

    /// Loads `root`, with the libraries of the prefix `spare` as a last resort.
    pub(crate) fn load(&mut self, root: FileId, spare: Option<&Path>) -> Option<Process> {
        let file = &self.install.files[root];
        let binary = file.binary.as_ref()?;
        let architecture = binary.architecture;
        let mut origins = file.folders();
        if binary.linkage.is_program {
            // The kernel gives the loader a program's real path.
            origins.truncate(1);
        }
        let interpreter = binary.linkage.interpreter.clone().filter(|_| binary.linkage.is_program);
        let spare = spare
            .map(|prefix| search::prefix_folders(&self.install.layout, prefix, Some(architecture)));
        let mut process = Process {
            members: Vec::new(),
            names: BTreeMap::new(),
            architecture,
            spare: spare.unwrap_or_default(),
        };
        self.add(&mut process, root, origins, Vec::new());
        if let Some(path) = interpreter {
            self.check_interpreter(&mut process, path);
        }
        self.load_needs(&mut process, 0);
        let mut at = 0;
        while let Some(member) = process.members.get(at) {
            let (id, opener) = (member.file, &self.install.files[member.file]);
            for declared in self
                .declared
                .iter()
                .filter(|declared| declared.is_opened_by(id, opener))
                .collect::<Vec<_>>()
            {
                let first_new = process.members.len();
                self.need(&mut process, at, &declared.library);
                self.load_needs(&mut process, first_new);
            }
            self.open_compiler(&mut process, at);
            at += 1;
        }
        self.add_orphans(&mut process);
        Some(process)
    }

    /// HIP and hiprtc open the code object manager by a name among their strings.
    fn open_compiler(&mut self, process: &mut Process, opener: usize) {
        let id = process.members[opener].file;
        let names =
            self.compilers.entry(id).or_insert_with(|| compiler_names(&self.install.files[id]));
        let names = names.clone();
        let found = names.iter().find(|name| self.open(process, opener, name).is_some());
        match found.or(names.last().filter(|name| self.assumed.covers(name))) {
            Some(name) => {
                let first_new = process.members.len();
                self.need(process, opener, name);
                self.load_needs(process, first_new);
            }
            None => process.members[opener].absent_compiler = names.last().cloned(),
        }
    }

    /// A table of needed versions may name a library that nothing loads, and then the loader aborts.
    fn add_orphans(&self, process: &mut Process) {
        let all = process.members.iter().flat_map(|member| {
            let absent = member.needs.iter().filter(|need| need.1.is_none());
            absent.map(|(name, _)| {
                Some((Toolkit::of(name).filter(|_| member.assumed.contains(name))?, name.clone()))
            })
        });
        // A library that is not found might have brought it, unless it is known what that one loads.
        let Some(assumed) = all.collect::<Option<Vec<_>>>() else { return };
        let is_loaded = |name: &String| {
            process.names.contains_key(name)
                || is_dynamic_loader(name)
                || library_stem(name) == "c"
                || (!assumed.is_empty() && is_platform_library(name) && Toolkit::of(name).is_none())
        };
        for member in &mut process.members {
            let binary = self.install.files[member.file].binary.iter();
            let needs = binary.flat_map(|binary| binary.linkage.version_needs.values());
            for name in needs.map(|need| &need.library).filter(|name| !is_loaded(name)) {
                member.needs.insert(name.clone(), None);
                if assumed.iter().any(|(toolkit, library)| toolkit.may_load(library, name)) {
                    member.assumed.insert(name.clone());
                }
            }
        }
    }

    /// A program's own loader knows the libraries beside it. One in a standard folder is taken on
    /// trust, except in an image: a folder of unpacked packages often lacks the link `/lib64`.
    fn check_interpreter(&mut self, process: &mut Process, path: String) {
        let (layout, loader) = (&self.install.layout, Path::new(&path));
        let is_standard =
            ["/lib", "/lib64"].iter().any(|top| loader.parent() == Some(top.as_ref()));
        if is_standard && layout.image.is_none() {
            return;
        }
        match layout.anchor(loader).first().and_then(|real| real.parent()) {
            Some(folder) => process.spare.extend((!is_standard).then(|| folder.to_owned())),
            None => _ = process.members[0].needs.insert(path, None),
        }
    }

    /// Loads, breadth first, what the members from `first` on need.
    fn load_needs(&mut self, process: &mut Process, first: usize) {
        let mut at = first;
        while let Some(member) = process.members.get(at) {
            let binary = self.install.files[member.file].binary.as_ref();
            for name in binary.map(|binary| binary.linkage.needed.clone()).unwrap_or_default() {
                self.need(process, at, &name);
            }
            at += 1;
        }
        process.members[first..].iter_mut().for_each(|member| member.scope = at);
    }

    fn need(&mut self, process: &mut Process, needer: usize, name: &str) {
        let found = process.names.get(name).copied().or_else(|| {
            let (id, origin) = self.find(process, needer, name)?;
            let known = process.files().position(|file| file == id);
            let inherited = process.members[needer].inherited.clone();
            let at = known.unwrap_or_else(|| self.add(process, id, vec![origin], inherited));
            process.names.insert(name.to_owned(), at);
            Some(at)
        });
        process.members[needer].needs.insert(name.to_owned(), found);
        if found.is_none() && self.assumed.covers(name) {
            process.members[needer].assumed.insert(name.to_owned());
            // A file may count on the C++ runtime that the toolkit's libraries bring.
            if Toolkit::of(name).is_some() && self.open(process, needer, CXX_RUNTIME).is_some() {
                self.need(process, needer, CXX_RUNTIME);
            }
        }
    }

    fn add(
        &self,
        process: &mut Process,
        file: FileId,
        origins: Vec<PathBuf>,
        mut inherited: Vec<PathBuf>,
    ) -> usize {
        let at = process.members.len();
        let mut runpath = None;
        if let Some(binary) = &self.install.files[file].binary {
            let expand = |entries| {
                search::expand(&self.install.layout, entries, &origins, process.architecture)
            };
            inherited.splice(..0, expand(&binary.linkage.rpath));
            runpath = binary.linkage.runpath.as_deref().map(expand);
            if let Some(soname) = &binary.linkage.soname {
                process.names.entry(soname.clone()).or_insert(at);
            }
        }
        process.members.push(Member {
            file,
            origins,
            needs: BTreeMap::new(),
            assumed: BTreeSet::new(),
            absent_compiler: None,
            scope: 0,
            inherited,
            runpath,
        });
        at
    }

    /// The library that `dlopen(name)` in a member would give.
    pub(crate) fn open(&mut self, process: &Process, opener: usize, name: &str) -> Option<FileId> {
        let loaded = process.names.get(name).map(|&at| process.members[at].file);
        loaded.or_else(|| Some(self.find(process, opener, name)?.0))
    }

    /// The library of this name in a prefix's own folders.
    pub(crate) fn open_in(&mut self, prefix: &Path, name: &str) -> Option<FileId> {
        let mut binaries = self.install.files.iter().flat_map(|file| &file.binary);
        let architecture = binaries.next().map(|binary| binary.architecture);
        let folders = search::prefix_folders(&self.install.layout, prefix, architecture);
        folders.iter().find_map(|folder| {
            let path = self.install.layout.resolve(folder, name).ok()?;
            self.install.load(&path)
        })
    }

    /// What a collection ships, a member must get from there. This machine's copy of an assumed
    /// library says nothing of the user's.
    fn find(&mut self, process: &Process, needer: usize, name: &str) -> Option<Found> {
        let found = self.look_for(process, needer, name)?;
        let Install { layout, files, .. } = &*self.install;
        let is_inside = |id: FileId| layout.tree_of(&files[id].entry.path).is_some();
        let is_undeclared = layout.setting.shipped.contains_key(name)
            && !is_c_runtime(name)
            && is_inside(process.members[needer].file)
            && !is_inside(found.0);
        let is_assumed =
            self.assumed.covers(name) && !files[found.0].is_subject && !is_inside(found.0);
        (!is_undeclared && !is_assumed).then_some(found)
    }

    fn look_for(&mut self, process: &Process, needer: usize, name: &str) -> Option<Found> {
        let (member, architecture) = (&process.members[needer], process.architecture);
        if let Some((folder, _)) = name.rsplit_once('/') {
            let folders = search::expand(
                &self.install.layout,
                &[format!("{folder}/")],
                &member.origins,
                architecture,
            );
            return self.search.first_in(
                self.install,
                &folders,
                &file_name(name.as_ref()),
                architecture,
            );
        }
        let library_path = &self.search.library_path[..];
        let folders = match &member.runpath {
            Some(runpath) => [library_path, runpath].concat(),
            None => [&member.inherited, library_path].concat(),
        };
        let binary = self.install.files[member.file].binary.as_ref();
        let with_system = !binary.is_some_and(|binary| binary.linkage.skips_system_folders);
        (self.search.first_in(self.install, &folders, name, architecture))
            .or_else(|| self.search.last_resort(self.install, name, architecture, with_system))
            .or_else(|| self.search.first_in(self.install, &process.spare, name, architecture))
    }
}

/// The names under which a part of HIP opens comgr, unless it links to it. Any one will do.
fn compiler_names(file: &File) -> Vec<String> {
    let is_hip = ["amdhip64", "hiprtc"].contains(&library_family(&file.soname()));
    let is_compiler = |name: &String| library_family(name) == "amd_comgr";
    let binary =
        file.binary.as_ref().filter(|b| is_hip && !b.linkage.needed.iter().any(is_compiler));
    let Some(elf) = binary.and_then(|binary| binary.elf()) else { return Vec::new() };
    let names = elf.strings_from("libamd_comgr.so").map(text);
    let names = names.filter(|name| name.ends_with(".so") || is_versioned_library_name(name));
    BTreeSet::from_iter(names).into_iter().collect()
}
