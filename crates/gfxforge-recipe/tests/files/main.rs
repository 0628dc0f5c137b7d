//! Recipe, site and matrix files.

mod matrices;
mod recipes;

use gfxforge_recipe::{Repository, Result};

/// The start of a recipe that builds; what follows it starts on line 4.
const HEAD: &str =
    "name = 'blas'\nversion = [{ number = '1.0', path = '.' }]\nbuild.system = 'cmake'\n";

fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    folder
}

fn load(files: &[(&str, &str)]) -> Result<Repository> {
    Repository::load(&[folder(files).path().to_owned()])
}

#[track_caller]
fn assert_says(error: &gfxforge_recipe::Error, parts: &[&str]) {
    let text = error.to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} not all in:\n{text}");
}
