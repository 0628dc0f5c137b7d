//! Takes the store's absolute path out of a staged prefix, so that the store can move.

mod runpath;

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use crate::files::files_under;
use crate::{At, PRIVATE_FOLDER, Result};

/// The way from the folder `from` to `to`. Both are absolute, or relative to the same place.
pub fn relative_path(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(to.components().skip(shared)).collect()
}

/// Rewrites links, RUNPATHs, and pkg-config and CMake files. Returns the files that still name
/// `store`. `prefix` is where `staged` is about to be.
pub(crate) fn make_movable(staged: &Path, prefix: &Path, store: &Path) -> Result<Vec<String>> {
    let store_text = format!("{}/", store.display());
    let mut unmovable = Vec::new();
    for file in files_under(staged)? {
        let path = staged.join(&file);
        let folder = prefix.join(file.parent().unwrap_or(Path::new("")));
        if let Ok(target) = fs::read_link(&path) {
            if target.starts_with(store) {
                fs::remove_file(&path).at("replace", &path)?;
                let way = relative_path(&folder, &target);
                let way = if way.as_os_str().is_empty() { Path::new(".") } else { &way };
                symlink(way, &path).at("replace", &path)?;
            }
            continue;
        }
        if !path.is_file() || !mentions(&path, &store_text)? {
            continue;
        }
        let own_folder_variable = match path.extension().and_then(|text| text.to_str()) {
            Some("pc") => Some("${pcfiledir}"),
            Some("cmake") => Some("${CMAKE_CURRENT_LIST_DIR}"),
            _ => None,
        };
        match own_folder_variable.and_then(|name| Some((name, fs::read_to_string(&path).ok()?))) {
            Some((variable, text)) => {
                let way = format!("{variable}/{}/", relative_path(&folder, store).display());
                let text = text.replace(&store_text, &way);
                edit(&path, |file| file.set_len(0).and_then(|()| file.write_all(text.as_bytes())))?;
            }
            None => runpath::make_relative(&path, &folder, store)?,
        }
        if !file.starts_with(PRIVATE_FOLDER) && mentions(&path, &store_text)? {
            unmovable.push(file.to_string_lossy().into_owned());
        }
    }
    Ok(unmovable)
}

fn map(path: &Path) -> Result<memmap2::Mmap> {
    let file = File::open(path).at("read", path)?;
    // SAFETY: the file is in the private folder of a finished build, which nothing else writes.
    unsafe { memmap2::Mmap::map(&file) }.at("read", path)
}

fn mentions(path: &Path, text: &str) -> Result<bool> {
    Ok(memchr::memmem::find(&map(path)?, text.as_bytes()).is_some())
}

/// Writes to a file that may have been installed read-only.
fn edit(path: &Path, change: impl FnOnce(&mut File) -> std::io::Result<()>) -> Result<()> {
    let permissions = path.metadata().at("read", path)?.permissions();
    fs::set_permissions(path, fs::Permissions::from_mode(0o600))
        .and_then(|()| File::options().write(true).open(path))
        .and_then(|mut file| change(&mut file))
        .and_then(|()| fs::set_permissions(path, permissions))
        .at("rewrite", path)
}
