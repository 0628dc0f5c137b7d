//! Two inputs that ship one binary or kernel file with different content. A user gets only one.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use gfxforge_inspect::Format;
use rayon::prelude::*;

use super::discover::Entry;
use super::inputs::Single;
use super::kernel_files::is_kernel_file;
use super::layout::Layout;
use super::mapping::map;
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
        let is_nameless = tree.label.as_os_str().is_empty();
        let input =
            if is_nameless { "an archive".to_owned() } else { tree.label.display().to_string() };
        Some((path.strip_prefix(&tree.path).ok()?.to_owned(), path.clone(), input))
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
    let identity = |path: &Option<PathBuf>| {
        fs::metadata(path.as_ref()?).ok().map(|found| (found.dev(), found.ino()))
    };
    if identity(&first) == identity(&second) {
        return false;
    }
    let contents = [first, second].map(|path| map(&path.filter(|path| path.is_file())?).ok());
    let [first, second] = contents.each_ref().map(|content| content.as_deref());
    let is_binary = [first, second].into_iter().flatten().any(|data| Format::of(data).is_some());
    let is_data = is_kernel_file(&name) || files[0].iter().any(|part| part == "aotriton.images");
    (is_binary || is_data) && first != second
}
