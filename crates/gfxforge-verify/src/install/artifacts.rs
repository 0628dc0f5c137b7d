//! TheRock's artifacts. Each is a slice of a build tree, whose `stage` folders make one install
//! when they are laid over each other.

use std::collections::BTreeSet;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use gfxforge_inspect::Format;
use walkdir::WalkDir;

use super::layout::Tree;
use super::mapping::read_settings;

/// At the top of an artifact. It lists the folders to lay over each other.
const MANIFEST: &str = "artifact_manifest.txt";

/// A tree's stages if it is an artifact or a folder of them, and else the tree itself.
pub(super) fn stages_of(tree: Tree) -> Vec<Tree> {
    let stage = |path: PathBuf| Tree {
        label: tree.label.join(path.strip_prefix(&tree.path).unwrap_or(&path)),
        path,
        ..tree
    };
    match stage_folders(&tree.path) {
        Some(paths) => paths.into_iter().map(stage).collect(),
        None => vec![tree],
    }
}

fn stage_folders(top: &Path) -> Option<Vec<PathBuf>> {
    let below = fs::read_dir(top).ok()?.flatten().map(|entry| entry.path());
    let mut listed = BTreeSet::new();
    for artifact in below.chain([top.to_owned()]) {
        let text = read_settings(&artifact.join(MANIFEST));
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        listed.extend(lines.filter(|line| !line.is_empty()).map(|line| artifact.join(line)));
    }
    if listed.is_empty() {
        return None;
    }
    let (mut stages, mut entries) =
        (Vec::new(), WalkDir::new(top).min_depth(1).sort_by_file_name().into_iter());
    while let Some(entry) = entries.next() {
        let entry = entry.ok()?;
        // Of archives that were unpacked over each other, only one manifest is left.
        if entry.file_type().is_dir()
            && (listed.contains(entry.path()) || entry.file_name() == "stage")
        {
            entries.skip_current_dir();
            stages.push(entry.into_path());
        } else if entry.file_type().is_file() && is_binary(entry.path()) {
            // It would go unchecked.
            return None;
        }
    }
    (!stages.is_empty()).then_some(stages)
}

fn is_binary(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = fs::File::open(path).and_then(|file| file.take(64).read_to_end(&mut start));
    read.is_err() || Format::of(&start).is_some()
}
