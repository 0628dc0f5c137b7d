//! Where a needed library is looked for.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use gfxforge_inspect::elf::Architecture;

use super::cache::{self, Cache};
use crate::globs::Globs;
use crate::install::{FileId, Install, Layout, Tree, read_settings, sole_folder};
use crate::names::file_name;
use crate::{Error, FileKind, Options};

/// A library, and the folder in which its name was found, which is its `$ORIGIN`.
pub(super) type Found = (FileId, PathBuf);

/// The places that do not depend on who needs the library.
pub(super) struct Search {
    pub(super) library_path: Vec<PathBuf>,
    search: Vec<PathBuf>,
    cache: Option<Cache>,
    /// The install's own folders and the system's, for each architecture.
    standard: HashMap<Architecture, [Vec<PathBuf>; 2]>,
    lookups: HashMap<(PathBuf, String), Option<FileId>>,
}

impl Search {
    pub(super) fn new(layout: &Layout, options: &Options) -> Result<Self, Error> {
        let mut library_path = layout.option_folders(&options.library_path)?;
        library_path.extend(layout.folders_in("LD_LIBRARY_PATH").unwrap_or_default());
        Ok(Self {
            library_path,
            search: layout.search_folders(&options.search)?,
            cache: cache::of_image(layout),
            standard: HashMap::new(),
            lookups: HashMap::new(),
        })
    }

    /// The first of `folders` to hold `name`. The loader passes over other architectures, but
    /// stops at a damaged file.
    pub(super) fn first_in(
        &mut self,
        install: &mut Install,
        folders: &[PathBuf],
        name: &str,
        architecture: Architecture,
    ) -> Option<Found> {
        folders.iter().find_map(|folder| {
            let lookup = self.lookups.entry((folder.clone(), name.to_owned()));
            let id = (*lookup
                .or_insert_with(|| install.load(&install.layout.resolve(folder, name).ok()?)))?;
            can_load(install, id, architecture).then(|| (id, folder.clone()))
        })
    }

    /// Looks where the loader would not: the given paths, then `--search`. Then in the system.
    pub(super) fn last_resort(
        &mut self,
        install: &mut Install,
        name: &str,
        architecture: Architecture,
        with_system: bool,
    ) -> Option<Found> {
        let layout = &install.layout;
        let cached = self.cache.iter().filter_map(|cache| cache.get(name)).flatten();
        let cached: Vec<_> = cached.flat_map(|folder| layout.anchor(folder)).collect();
        let has_cache = self.cache.is_some();
        let standard = self.standard.entry(architecture);
        let [mut own, mut system] = standard
            .or_insert_with(|| {
                [own_folders(layout, architecture), system_folders(layout, architecture, has_cache)]
            })
            .clone();
        // No loader looks where pip puts things.
        for folders in [&mut own, &mut system] {
            folders.retain(|folder| !layout.is_from_wheel(&folder.join(name)));
        }
        if !install.layout.in_place
            && let Some(found) = given_file(install, name, architecture)
                .or_else(|| self.first_in(install, &own, name, architecture))
        {
            return Some(found);
        }
        let folders =
            [self.search.clone(), if with_system { [cached, system].concat() } else { Vec::new() }]
                .concat();
        self.first_in(install, &folders, name, architecture)
    }
}

fn can_load(install: &Install, id: FileId, architecture: Architecture) -> bool {
    let file = &install.files[id];
    match &file.binary {
        Some(binary) => binary.architecture == architecture && !binary.linkage.is_program,
        None => file.kind == FileKind::Unknown,
    }
}

fn given_file(install: &Install, name: &str, architecture: Architecture) -> Option<Found> {
    let mut given =
        install.subjects().filter(|(_, file)| install.given_files.contains(&file.entry.path));
    let (id, file) = given.find(|&(id, file)| {
        let mut paths = file.entry.links.iter().chain([&file.entry.path]);
        (file.soname() == name || paths.any(|path| file_name(path) == name))
            && can_load(install, id, architecture)
    })?;
    Some((id, file.entry.path.parent()?.to_owned()))
}

/// What `$LIB` may stand for.
fn library_folder_names(processor: &str) -> [String; 3] {
    [format!("lib/{processor}-linux-gnu"), "lib64".to_owned(), "lib".to_owned()]
}

/// A prefix and its standard library folders.
pub(crate) fn prefix_folders(
    layout: &Layout,
    prefix: &Path,
    architecture: Option<Architecture>,
) -> Vec<PathBuf> {
    let [multiarch, lib64, lib] =
        library_folder_names(architecture.map_or(std::env::consts::ARCH, Architecture::name));
    let below =
        ["", "usr"].map(|top| [&lib, &lib64, &multiarch].map(|name| Path::new(top).join(name)));
    let below =
        below.into_iter().flatten().filter_map(|folder| layout.resolve(prefix, folder).ok());
    [prefix.to_owned()].into_iter().chain(below).collect()
}

fn own_folders(layout: &Layout, architecture: Architecture) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    // In a whole system, only the loader's own rules count.
    let is_own = |tree: &&Tree| !tree.is_searched() && !layout.is_in_given_system(&tree.path);
    for tree in layout.trees.iter().filter(is_own) {
        folders.extend(prefix_folders(layout, &tree.path, Some(architecture)));
        // A tarball often holds a prefix in one top folder.
        if tree.unpacked
            && let Some(top) = sole_folder(&tree.path)
        {
            folders.extend(prefix_folders(layout, &top, Some(architecture)));
        }
    }
    let is_site_packages = |folder: &PathBuf| {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).any(|path| path.extension() == Some("dist-info".as_ref()))
    };
    folders.retain(|folder| !is_site_packages(folder));
    folders
}

/// The folders that `ldconfig` would index, then the loader's built-in ones. In a system that
/// `has_cache`, it has indexed all that it ever will.
fn system_folders(layout: &Layout, architecture: Architecture, has_cache: bool) -> Vec<PathBuf> {
    let mut names = Vec::new();
    let mut read = Vec::new();
    for pattern in ["/etc/ld.so.conf", "/etc/ld.so.conf.d/*.conf"] {
        configured_folders(layout, Path::new(pattern), &mut read, &mut names);
    }
    let configured = names.iter().flat_map(|name| layout.anchor(name));
    let configured = configured.filter(|folder| !has_cache || !folder.starts_with(layout.system()));
    let built_in = built_in_folders(layout, architecture, has_cache);
    let mut folders = Vec::new();
    for folder in configured.chain(built_in.iter().flat_map(|name| layout.anchor(name))) {
        if !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    folders
}

/// In an image, the place of the C library tells which kind of folder its loader was built for.
fn built_in_folders(layout: &Layout, architecture: Architecture, has_cache: bool) -> Vec<PathBuf> {
    let places = |name: &String| ["/", "/usr"].map(|top| Path::new(top).join(name));
    let has_glibc = |name: &&String| {
        let has = |folder: &PathBuf| layout.in_system(&folder.join("libc.so.6")).is_some();
        places(name).iter().any(has)
    };
    let all = library_folder_names(architecture.name());
    let musl = musl_folders(layout, architecture);
    let names = match all.iter().find(has_glibc) {
        _ if layout.image.is_none() => Vec::from_iter(&all),
        // There, only `ldconfig` looks in `lib`.
        Some(home) if home == "lib64" && has_cache => vec![home],
        Some(home) => vec![home, &all[2]],
        None if musl.is_some() => Vec::new(),
        None => Vec::from_iter(&all),
    };
    names.into_iter().flat_map(places).chain(musl.into_iter().flatten()).collect()
}

/// Where musl's loader looks, if the system has it.
fn musl_folders(layout: &Layout, architecture: Architecture) -> Option<Vec<PathBuf>> {
    let name = format!("ld-musl-{}", architecture.name());
    layout.in_system(format!("/lib/{name}.so.1").as_ref())?;
    let list = match layout.in_system(format!("/etc/{name}.path").as_ref()) {
        Some(file) => read_settings(&file),
        None => "/lib:/usr/local/lib:/usr/lib".to_owned(),
    };
    Some(list.split([':', '\n']).filter(|entry| entry.starts_with('/')).map(Into::into).collect())
}

fn configured_folders(
    layout: &Layout,
    pattern: &Path,
    read: &mut Vec<PathBuf>,
    folders: &mut Vec<PathBuf>,
) {
    let (Some(parent), Ok(names)) = (pattern.parent(), Globs::new(&[file_name(pattern)], ""))
    else {
        return;
    };
    for folder in layout.anchor(parent) {
        for name in layout.list(&folder).iter().filter(|name| names.matches(name.as_bytes())) {
            let Ok(file) = layout.resolve(&folder, name) else { continue };
            if read.contains(&file) || !file.is_file() {
                continue;
            }
            let text = read_settings(&file);
            read.push(file);
            for line in text.lines().filter_map(|line| line.split('#').next()).map(str::trim) {
                if let Some(included) = line.strip_prefix("include ") {
                    configured_folders(layout, &parent.join(included.trim()), read, folders);
                } else if line.starts_with('/') {
                    folders.push(line.into());
                }
            }
        }
    }
}

/// The real folders that `RPATH` or `RUNPATH` entries name. A relative one depends on where the
/// user happens to be, so it counts for nothing.
pub(super) fn expand(
    layout: &Layout,
    entries: &[String],
    origins: &[PathBuf],
    architecture: Architecture,
) -> Vec<PathBuf> {
    let set = |text: &str, name: &str, value: &str| {
        text.replace(&format!("${{{name}}}"), value).replace(&format!("${name}"), value)
    };
    let mut folders = Vec::new();
    for entry in entries {
        let entry = set(entry, "PLATFORM", architecture.name());
        let mut spellings =
            library_folder_names(architecture.name()).map(|lib| set(&entry, "LIB", &lib)).to_vec();
        spellings.dedup();
        for path in spellings {
            match path.strip_prefix("$ORIGIN").or_else(|| path.strip_prefix("${ORIGIN}")) {
                Some(rest) => {
                    folders.extend(origins.iter().filter_map(
                        |origin| match rest.strip_prefix('/') {
                            Some(below) => {
                                layout.resolve(origin, below.trim_start_matches('/')).ok()
                            }
                            None => layout.resolve(origin.parent()?, file_name(origin) + rest).ok(),
                        },
                    ))
                }
                None if path.starts_with('/') => folders.extend(layout.anchor(Path::new(&path))),
                None => {}
            }
        }
    }
    folders
}
