//! Two inputs that ship one binary or kernel file with different content. A user gets only one.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use gfxforge_inspect::Format;
use rayon::prelude::*;

use super::discover::Entry;
use super::file::File;
use super::inputs::Single;
use super::kernel_files::is_kernel_file;
use super::layout::{Layout, Tree};
use super::mapping::map;
use super::prefixes::{is_library_folder, is_library_name};
use crate::globs::Globs;
use crate::names::file_name;
use crate::{Code, Finding};

/// A place that two inputs fill.
pub(super) struct Overlap {
    /// A file or link of each. The first lies in the install.
    pub(super) files: [PathBuf; 2],
    pub(super) inputs: [String; 2],
}

/// The places that two of the given folders fill, and the names that two given files have.
pub(super) fn overlaps(layout: &Layout, entries: &[Entry], singles: &[Single]) -> Vec<Overlap> {
    let in_tree = |path: &'_ PathBuf| {
        let tree = layout.tree_of(path).filter(|tree| !tree.is_external)?;
        Some((
            path.strip_prefix(&tree.path).ok()?.to_owned(),
            path.clone(),
            input(layout, tree, path),
        ))
    };
    let walked = entries.iter().filter(|_| layout.trees.len() > 1).flat_map(Entry::paths);
    let given = singles.iter().map(|single| {
        (
            Path::new("/").join(file_name(&single.link)),
            single.real.clone(),
            single.name.display().to_string(),
        )
    });
    let (mut first, mut overlaps) = (BTreeMap::new(), Vec::new());
    for (place, path, input) in walked.filter_map(in_tree).chain(given) {
        let (kept, owner) = first.entry(place).or_insert_with(|| (path.clone(), input.clone()));
        if *kept != path {
            overlaps.push(Overlap { files: [kept.clone(), path], inputs: [owner.clone(), input] });
        }
    }
    overlaps
}

pub(super) fn findings(layout: &Layout, overlaps: &[Overlap], exclude: &Globs) -> Vec<Finding> {
    let finding = |Overlap { files, inputs: [first, second] }: &Overlap| {
        let name = layout.name(&files[0]);
        (!exclude.matches_path(name.as_ref()) && is_conflict(layout, files)).then(|| {
            let message = format!("{first} and {second} both ship {name}, with different content");
            Finding::new(Code::ConflictingFiles, message).file(name).library(second)
        })
    };
    overlaps.par_iter().filter_map(finding).collect()
}

/// Two inputs that offer the loader one library in different places, such as `lib` and `lib64`.
/// A file that is given by itself has no place, and so stands against any with its SONAME.
pub(super) fn of_sonames(
    layout: &Layout,
    files: &[File],
    given: &[PathBuf],
    known: &[Finding],
) -> Vec<Finding> {
    let known = known.iter().filter(|finding| finding.code == Code::ConflictingFiles);
    let known: Vec<_> =
        known.flat_map(|finding| &finding.file).map(|name| file_name(name.as_ref())).collect();
    let mut offers = BTreeMap::<_, Vec<Offer<'_>>>::new();
    for file in files {
        let Some(binary) = file.binary.as_ref().filter(|binary| !binary.linkage.is_program) else {
            continue;
        };
        let (soname, real) = (file.soname(), &file.entry.path);
        if !is_library_name(&soname)
            || file.entry.paths().any(|path| known.contains(&file_name(path)))
        {
            continue;
        }
        let tree = layout.tree_of(real);
        let is_single = tree.is_none() && given.contains(real);
        let is_searched = |path: &PathBuf| {
            let below = layout.tree_of(path).and_then(|tree| path.strip_prefix(&tree.path).ok());
            file_name(path) == soname && below.and_then(Path::parent).is_some_and(is_library_folder)
        };
        let searched = file.entry.paths().find(|path| is_searched(path));
        let place = searched.unwrap_or(real);
        let input = match layout.tree_of(place) {
            Some(tree) => input(layout, tree, place),
            None if is_single => file.name().to_owned(),
            None => continue,
        };
        let earlier = offers.entry((soname, binary.architecture.name())).or_default();
        let mut originals = earlier.iter().enumerate().filter(|(at, offer)| offer.content == *at);
        let twin = originals.find(|(_, offer)| is_same(&offer.file.entry.path, real));
        let content = twin.map_or(earlier.len(), |(at, _)| at);
        earlier.push(Offer { file, input, content, is_single, is_searched: searched.is_some() });
    }
    let finding = |((soname, _), offers): ((String, _), Vec<Offer<'_>>)| {
        let mut firsts = offers.iter().filter(|offer| offer.is_single || offer.is_searched);
        let (first, second) = firsts
            .find_map(|first| Some((first, offers.iter().find(|second| first.clashes(second))?)))?;
        let message = format!(
            "{} and {} both ship {soname}, with different content",
            first.input, second.input
        );
        Some(
            Finding::new(Code::ConflictingFiles, message)
                .file(first.file.name())
                .library(&second.input),
        )
    };
    offers.into_iter().filter_map(finding).collect()
}

/// One input's copy of a library.
struct Offer<'a> {
    file: &'a File,
    input: String,
    /// The place of the first offer with the same bytes.
    content: usize,
    is_single: bool,
    is_searched: bool,
}

impl Offer<'_> {
    fn clashes(&self, other: &Self) -> bool {
        self.input != other.input
            && (self.is_single || other.is_searched)
            && self.content != other.content
    }
}

fn identity(path: &Path) -> Option<(u64, u64)> {
    fs::metadata(path).ok().map(|found| (found.dev(), found.ino()))
}

fn is_same(first: &Path, second: &Path) -> bool {
    identity(first) == identity(second) || map(first).ok().as_deref() == map(second).ok().as_deref()
}

/// The name of the input that put a path into a tree.
fn input(layout: &Layout, tree: &Tree, path: &Path) -> String {
    match layout.archives.get(path).or_else(|| layout.archives.get(&tree.path)) {
        Some(archive) => archive.clone(),
        None if tree.label.as_os_str().is_empty() => "an archive".to_owned(),
        None => tree.label.display().to_string(),
    }
}

fn is_conflict(layout: &Layout, files: &[PathBuf; 2]) -> bool {
    let (name, folder) = (file_name(&files[0]), files[0].parent().unwrap_or(Path::new("/")));
    if folder.ends_with(gfxforge_archive::ALTERNATIVES) {
        return false;
    }
    let real = |path: &PathBuf| match fs::read_link(path) {
        // The link that lost its place in a merge is followed from that place.
        Ok(target) if layout.tree_of(path).is_none() => match target.is_absolute() {
            true => layout.anchor(&target).into_iter().next(),
            false => layout.resolve(folder, target).ok(),
        },
        Ok(_) => layout.resolve(path.parent()?, path.file_name()?).ok(),
        Err(_) => Some(path.clone()),
    };
    let [first, second] = files.each_ref().map(real);
    if first.as_deref().and_then(identity) == second.as_deref().and_then(identity) {
        return false;
    }
    let contents = [first, second].map(|path| map(&path.filter(|path| path.is_file())?).ok());
    let [first, second] = contents.each_ref().map(|content| content.as_deref());
    let is_binary = [first, second].into_iter().flatten().any(|data| Format::of(data).is_some());
    let is_data = is_kernel_file(&name) || files[0].iter().any(|part| part == "aotriton.images");
    (is_binary || is_data) && first != second
}
