//! Takes the store's absolute path out of a prefix, and rewrites what is left when it moves.

pub(crate) mod packed;
pub(crate) mod runpath;

use std::fs::{self, File};
use std::io::Read;
use std::ops::Deref;
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use memchr::memmem;
use rayon::prelude::*;

use crate::contents::Item;
use crate::{At, Error, PRIVATE_FOLDER, Record, Result, digest_bytes, relative_path};

/// Smaller files are quicker to read than to map.
const MAPPED_FROM: u64 = 1 << 20;

/// Makes links, RUNPATHs, and pkg-config and CMake files relative, and lists the files in `record`.
pub(crate) fn make_movable(
    staged: &Path,
    items: &mut [Item],
    record: &mut Record,
    store: &Path,
) -> Result<()> {
    let prefix = store.join(record.id.to_string());
    let links = || items.iter().filter(|item| item.metadata.is_symlink());
    links().try_for_each(|link| make_link_relative(link, &prefix, store))?;
    let aliased: Vec<PathBuf> =
        links().filter_map(|link| target_at_other_depth(link, staged)).collect();
    let done = items.par_iter_mut().map(|item| make_item_movable(item, &aliased, &prefix, store));
    let done: Vec<(String, bool)> = done.collect::<Result<_>>()?;
    for (item, (state, names_store)) in items.iter_mut().zip(done) {
        // Rewriting one name of a file changes the stamp of its other names.
        let state = if item.metadata.nlink() > 1 { item.reread()? } else { state };
        record.note_file(item, state);
        if names_store && !Path::new(&item.name).starts_with(PRIVATE_FOLDER) {
            record.unmovable.push(item.name.clone());
            record.store = Some(store.display().to_string());
        }
    }
    Ok(())
}

fn folder_of(item: &Item, prefix: &Path) -> PathBuf {
    prefix.join(Path::new(&item.name).parent().unwrap_or(Path::new("")))
}

fn make_link_relative(link: &Item, prefix: &Path, store: &Path) -> Result<()> {
    let path = &link.path;
    if let Some(target) = fs::read_link(path).ok().filter(|target| target.starts_with(store)) {
        let way = relative_path(&folder_of(link, prefix), &target);
        let way = if way.as_os_str().is_empty() { Path::new(".") } else { &way };
        fs::remove_file(path).and_then(|()| symlink(way, path)).at("replace", path)?;
    }
    Ok(())
}

/// CMake and pkg-config take a file's folder from the path by which they reached it. So no one
/// relative path serves a file that is also reached through such a link.
fn target_at_other_depth(link: &Item, staged: &Path) -> Option<PathBuf> {
    let target = link.path.canonicalize().ok()?.strip_prefix(staged).ok()?.to_owned();
    (target.iter().count() != Path::new(&link.name).iter().count()).then_some(target)
}

/// Gives the item's state afterwards, and whether it still names the store.
fn make_item_movable(
    item: &mut Item,
    aliased: &[PathBuf],
    prefix: &Path,
    store: &Path,
) -> Result<(String, bool)> {
    if !item.metadata.is_file() {
        return Ok((item.reread()?, false));
    }
    let (path, folder) = (item.path.clone(), folder_of(item, prefix));
    let store_text = format!("{}/", store.display());
    let data = read(item)?;
    if memmem::find(&data, store_text.as_bytes()).is_none() {
        return Ok((
            item.state_with(digest_bytes(&**data)),
            packed::names_store(&data, &store_text),
        ));
    }
    match str::from_utf8(&data)
        .ok()
        .filter(|_| !aliased.iter().any(|target| Path::new(&item.name).starts_with(target)))
        .and_then(|text| Some((own_folder_variable(&path, text)?, text)))
    {
        Some((variable, text)) => {
            let way = format!("{variable}/{}/", relative_path(&folder, store).display());
            replace(item, text.replace(&store_text, &way).as_bytes())?;
        }
        None => patch(item, &runpath::edits(&data, &folder, store))?,
    }
    let state = item.reread()?;
    let data = read(item)?;
    Ok((state, names_store(&data, &store_text) || packed::names_store(&data, &store_text)))
}

/// The build's own folder is gone here too, so naming it ties a file to no place.
pub(crate) fn names_store(data: &[u8], store_text: &str) -> bool {
    let mut places = memmem::find_iter(data, store_text.as_bytes());
    places.any(|at| !data[at + store_text.len()..].starts_with(b"work/"))
}

/// What stands for a file's own folder at every place in it, if anything does.
fn own_folder_variable(path: &Path, text: &str) -> Option<&'static str> {
    // In a function, a macro or a template, CMake's variable gives the folder of whoever uses that.
    // In brackets it is only text.
    let is_template =
        Path::new(path.file_stem()?).extension().is_some() || text.contains("#cmakedefine");
    let defers = |line: &str| {
        let command = line.split('(').next().unwrap_or_default().trim();
        ["function", "macro", "cmake_language"]
            .iter()
            .any(|name| command.eq_ignore_ascii_case(name))
            || ["[[", "[="].iter().any(|bracket| line.contains(bracket))
    };
    match path.extension()?.to_str()? {
        "pc" => Some("${pcfiledir}"),
        "cmake" if !is_template && !text.lines().any(defers) => Some("${CMAKE_CURRENT_LIST_DIR}"),
        _ => None,
    }
}

/// Makes the files that name another store name `store`. Only text can be rewritten.
pub(crate) fn move_to(items: &mut [Item], record: &mut Record, store: &Path) -> Result<()> {
    let new = store.display().to_string();
    let Some(old) = record.store.clone().filter(|old| *old != new) else { return Ok(()) };
    // A script that never met a space or a `$` in the path need not have quoted it.
    let is_safe = new.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c) || old.contains(c));
    let unmovable = record.unmovable.clone();
    for item in items.iter_mut().filter(|item| unmovable.binary_search(&item.name).is_ok()) {
        let data = read(item)?;
        let Some(text) = str::from_utf8(&data).ok().filter(|text| is_safe && !text.contains('\0'))
        else {
            return Err(Error::Unmovable { file: item.name.clone(), store: old });
        };
        replace(item, text.replace(&format!("{old}/"), &format!("{new}/")).as_bytes())?;
        let state = item.reread()?;
        record.note_file(item, state);
    }
    record.store = Some(new);
    Ok(())
}

pub(crate) fn read(item: &Item) -> Result<Box<dyn Deref<Target = [u8]>>> {
    let (path, length) = (&item.path, item.metadata.len());
    let file = File::open(path).at("read", path)?;
    if length < MAPPED_FROM {
        let mut data = Vec::with_capacity(length as usize);
        file.take(length).read_to_end(&mut data).at("read", path)?;
        return Ok(Box::new(data));
    }
    // SAFETY: the file is in the private folder of a finished build, which nothing else writes.
    Ok(Box::new(unsafe { memmap2::Mmap::map(&file) }.at("read", path)?))
}

/// Puts a new file in the item's place, so that its other names keep their content.
fn replace(item: &Item, content: &[u8]) -> Result<()> {
    gfxforge_util::write_atomically(&item.path, content)
        .and_then(|()| fs::set_permissions(&item.path, item.metadata.permissions()))
        .at("rewrite", &item.path)
}

/// Writes into a file that may have been installed read-only.
fn patch(item: &Item, edits: &[(u64, Vec<u8>)]) -> Result<()> {
    fs::set_permissions(&item.path, fs::Permissions::from_mode(0o600))
        .and_then(|()| File::options().write(true).open(&item.path))
        .and_then(|file| edits.iter().try_for_each(|(offset, new)| file.write_all_at(new, *offset)))
        .and_then(|()| fs::set_permissions(&item.path, item.metadata.permissions()))
        .at("rewrite", &item.path)
}
