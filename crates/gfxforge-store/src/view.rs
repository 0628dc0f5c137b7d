//! Merges prefixes into one.
//!
//! A prefix reaches a neighbour by a path that climbs out into the store, `../NAME-HASH`. In the
//! merged one, that step is left out.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use crate::contents::{self, Item};
use crate::placement::{Content, above, is_empty, listed};
use crate::relocate::{self, packed, runpath};
use crate::{Error, PRIVATE_FOLDER, PYTHON_CACHE, PackageId, Result, Store, relative_path};

/// What to merge, and how.
#[derive(Debug)]
pub struct View<'a> {
    /// The store that has the builds.
    pub store: &'a Store,
    /// The builds.
    pub members: &'a [PackageId],
    /// Where the result will be, as an absolute path.
    pub folder: &'a Path,
    /// Whether files are copied rather than linked to.
    pub copies: bool,
    /// Paths in a prefix to leave out, with all under them. One may start with `PACKAGE:`.
    pub excluded: &'a [String],
}

/// The files of a merged prefix.
#[derive(Debug, Default)]
pub struct Merged {
    /// Each by its path in the prefix.
    pub files: BTreeMap<String, Content>,
    /// Those that name the merged prefix by its absolute path.
    pub tied_to_folder: Vec<String>,
    /// Those that still name the store.
    pub tied_to_store: Vec<String>,
    /// The binaries whose RUNPATH leads to a package that is no member, with its name.
    pub stranded: BTreeSet<(String, String)>,
    /// The excluded paths that no package has.
    pub excluded_in_vain: Vec<String>,
}

impl View<'_> {
    /// Works out the files, and writes none. Two that differ and have one path are an error.
    pub fn merge(&self) -> Result<Merged> {
        let (mut merged, mut conflicts) = (Merged::default(), Vec::new());
        let mut owners: BTreeMap<String, (&str, PathBuf)> = BTreeMap::new();
        let mut empty_folders = Vec::new();
        merged.excluded_in_vain = self.excluded.to_vec();
        for id in self.members {
            let prefix = self.store.prefix(id);
            let folders = WalkDir::new(&prefix).min_depth(1).into_iter().flatten();
            let folders = folders.filter(|each| each.file_type().is_dir() && is_empty(each.path()));
            let names =
                folders.map(|each| relative_path(&prefix, each.path()).display().to_string());
            empty_folders.extend(names.filter(|name| !self.leaves_out(id, name, &mut merged)));

            let (mut pending, mut taken_in) = (contents::list(&prefix)?, BTreeMap::new());
            while let Some(item) = pending.pop() {
                if self.leaves_out(id, &item.name, &mut merged) {
                    continue;
                }
                if item.name.contains(char::REPLACEMENT_CHARACTER) && item.path.to_str().is_none() {
                    return Err(Error::Placement(format!(
                        "the name of a file is not UTF-8; leave it out with --exclude '{}:{}'",
                        id.name(),
                        item.name
                    )));
                }
                let content = match item.path.read_link() {
                    Ok(target) => self.link(&item, target, &mut pending, &mut taken_in)?,
                    Err(_) => Some(self.file(&item, &mut merged)?),
                };
                let Some(content) = content else { continue };
                match owners.get(&item.name) {
                    Some((_, file))
                        if merged.files[&item.name] == content || is_same(file, &item.path) => {}
                    Some((first, _)) => {
                        conflicts.push(format!("{}: {first} and {}", item.name, id.name()))
                    }
                    None => {
                        merged.files.insert(item.name.clone(), content);
                        owners.insert(item.name, (id.name(), item.path));
                    }
                }
            }
        }
        for (name, (owner, _)) in &owners {
            let files = above(name).filter_map(|folder| owners.get_key_value(folder));
            conflicts.extend(
                files.map(|(path, (other, _))| format!("{path}: {other}, and a folder of {owner}")),
            );
        }
        // CMake refuses a package whose include folder is missing, though it may be empty.
        for name in empty_folders {
            if !above(&name).any(|folder| owners.contains_key(folder)) {
                merged.files.entry(name).or_insert(Content::Folder);
            }
        }
        for names in [&mut conflicts, &mut merged.tied_to_folder, &mut merged.tied_to_store] {
            names.sort();
            names.dedup();
        }
        if conflicts.is_empty() {
            return Ok(merged);
        }
        Err(Error::Placement(format!(
            "the packages have different files at one path:{}\nleave one out with --exclude PACKAGE:PATH",
            listed(conflicts)
        )))
    }

    fn leaves_out(&self, id: &PackageId, name: &str, merged: &mut Merged) -> bool {
        let is_excluded = |pattern: &String| {
            let own = pattern.strip_prefix(id.name()).and_then(|rest| rest.strip_prefix(':'));
            let path = own.unwrap_or(pattern);
            !path.is_empty() && Path::new(name).starts_with(path.trim_start_matches("./"))
        };
        merged.excluded_in_vain.retain(|pattern| !is_excluded(pattern));
        Path::new(name).starts_with(PRIVATE_FOLDER)
            || name.split('/').any(|part| part == PYTHON_CACHE)
            || self.excluded.iter().any(is_excluded)
    }

    /// A link into a package that is no member is replaced by what it leads to, through `pending`.
    /// `taken_in` has where each such link led, so that a circle is followed once.
    fn link(
        &self,
        item: &Item,
        target: PathBuf,
        pending: &mut Vec<Item>,
        taken_in: &mut BTreeMap<String, PathBuf>,
    ) -> Result<Option<Content>> {
        let reached = beside(&item.path, &target);
        let inside =
            self.members.iter().find_map(|id| reached.strip_prefix(self.store.prefix(id)).ok());
        let name = Path::new(&item.name);
        let link_to = |inside: &Path| {
            let way = relative_path(name.parent().unwrap_or(name), inside);
            let way = if way.as_os_str().is_empty() { ".".into() } else { way };
            (inside != name).then_some(Content::Link(way))
        };
        if let Some(inside) = inside {
            return Ok(link_to(inside));
        }
        let Some(real) = reached.canonicalize().ok().filter(|real| self.store.is_in_prefix(real))
        else {
            return Ok(Some(Content::Link(reached)));
        };
        let copy_in = |folder: &str| {
            Some(Path::new(folder).join(real.strip_prefix(taken_in.get(folder)?).ok()?))
        };
        if let Some(copy) = above(&item.name).find_map(copy_in) {
            return Ok(link_to(&copy));
        }
        taken_in.insert(item.name.clone(), real.clone());
        for mut each in contents::list(&real)? {
            each.name =
                name.join(&each.name).components().collect::<PathBuf>().display().to_string();
            pending.push(each);
        }
        Ok(None)
    }

    fn file(&self, item: &Item, merged: &mut Merged) -> Result<Content> {
        let data = relocate::read(item)?;
        let store = format!("{}/", self.store.root().display());
        if let Some(text) = str::from_utf8(&data).ok().filter(|_| !data.contains(&0)) {
            return Ok(self.text(item, text, &store, merged));
        }
        let is_tied = relocate::names_store(&data, &store)
            || self.copies && packed::names_store(&data, &store);
        merged.tied_to_store.extend(is_tied.then(|| item.name.clone()));

        let paths = runpath::search_paths(&data).unwrap_or_default();
        for (_, path) in &paths {
            let outsiders = self.builds_climbed_to(&self.without_climbs(path));
            merged
                .stranded
                .extend(outsiders.iter().map(|id| (item.name.clone(), id.name().into())));
        }
        if !self.copies && paths.iter().all(|(_, path)| self.serves_a_link(item, path)) {
            return Ok(self.as_it_is(item));
        }
        let edit = |(offset, old): (u64, String)| {
            let mut new = self.without_climbs(&old).into_bytes();
            new.resize(old.len(), 0);
            (new != old.as_bytes()).then_some((offset, new))
        };
        Ok(Content::Copy(item.path.clone(), paths.into_iter().filter_map(edit).collect()))
    }

    fn text(&self, item: &Item, text: &str, store: &str, merged: &mut Merged) -> Content {
        // A script that never met a space or a `$` in the path need not have quoted it.
        let is_plain = |path: &str| {
            path.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c) || store.contains(c))
        };
        let folder = self.folder.to_string_lossy();
        let mut new = Cow::Borrowed(text);
        if self.members.iter().any(|id| text.contains(id.hash())) {
            new = self.without_climbs(text).into();
            for prefix in self.members.iter().map(|id| format!("{store}{id}")) {
                if new.contains(&prefix) && is_plain(&folder) {
                    new = new.replace(&prefix, &folder).into();
                    merged.tied_to_folder.push(item.name.clone());
                }
            }
        }
        let outsiders = self.builds_climbed_to(&new);
        if !outsiders.is_empty() || relocate::names_store(new.as_bytes(), store) {
            merged.tied_to_store.push(item.name.clone());
        }
        for id in outsiders {
            let way = relative_path(self.folder, &self.store.prefix(&id));
            new = new.replace(&format!("/../{id}"), &format!("/{}", way.display())).into();
        }
        if new == text {
            return self.as_it_is(item);
        }
        Content::Bytes(new.into_owned().into_bytes(), item.metadata.permissions().mode())
    }

    fn builds_climbed_to(&self, text: &str) -> BTreeSet<PackageId> {
        let is_end = |c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c);
        let names = text.split("../").skip(1).filter_map(|rest| rest.split(is_end).next());
        let ids = names.flat_map(|name| PackageId::try_from(name.to_owned()));
        ids.filter(|id| self.store.prefix(id).exists()).collect()
    }

    /// The loader takes $ORIGIN of a library from the link. An entry that climbs then leads nowhere,
    /// so another must lead to the merged folder.
    fn serves_a_link(&self, item: &Item, search_path: &str) -> bool {
        let place = |entry: &str| {
            let way = Path::new(entry).strip_prefix("$ORIGIN").ok()?;
            Some(beside(&self.folder.join(&item.name), way))
        };
        let reached: Vec<PathBuf> = search_path.split(':').filter_map(place).collect();
        search_path.split(':').all(|entry| {
            let merged = self.without_climbs(entry);
            merged == entry || place(&merged).is_some_and(|folder| reached.contains(&folder))
        })
    }

    fn as_it_is(&self, item: &Item) -> Content {
        if self.copies {
            Content::Copy(item.path.clone(), Vec::new())
        } else {
            Content::Link(item.path.clone())
        }
    }

    fn without_climbs(&self, text: &str) -> String {
        self.members.iter().fold(text.to_owned(), |text, id| {
            text.replace(&format!("/../{id}"), "").replace(&format!("../{id}"), ".")
        })
    }
}

/// Where `way` leads from the folder of `file`, with no link followed.
fn beside(file: &Path, way: &Path) -> PathBuf {
    let mut reached = file.with_file_name("");
    for part in way.components() {
        match part {
            Component::ParentDir => drop(reached.pop()),
            part => reached.push(part),
        }
    }
    reached
}

fn is_same(one: &Path, other: &Path) -> bool {
    let digests = [one, other].map(|file| crate::digest_file(file).ok());
    digests[0].is_some() && digests[0] == digests[1]
}
