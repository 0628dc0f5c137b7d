use std::fs;
use std::path::{Path, PathBuf};

use gfxforge_store::{Cache, Error, Folder, Installed, Record, Store};

use crate::{install, record};

fn only_file(folder: &Path) -> PathBuf {
    let mut files: Vec<_> = fs::read_dir(folder).unwrap().map(|e| e.unwrap().path()).collect();
    assert_eq!(files.len(), 1);
    files.remove(0)
}

/// Pushes one build, lets `harm` at the cache's folder, and pulls into an empty store.
fn pull_after(harm: impl FnOnce(&Path)) -> Result<Option<Record>, Error> {
    let folder = tempfile::tempdir().unwrap();
    let source = Store::open(&folder.path().join("a")).unwrap();
    let pushed = install(&source, record("blas", "", &[]));
    let cache = Cache::new(Folder(folder.path().join("cache")));
    cache.push(&source, &pushed).unwrap();
    assert_eq!(cache.list().unwrap(), std::slice::from_ref(&pushed.id));
    harm(&folder.path().join("cache"));

    let store = Store::open(&folder.path().join("b")).unwrap();
    let claim = store.claim(&pushed.id, || ()).unwrap();
    let pulled = cache
        .entry(&pushed.id)
        .and_then(|it| it.map(|entry| cache.pull(&entry, &claim)).transpose());
    let arrived = matches!(pulled, Ok(Some(_)));
    assert_eq!(matches!(store.installed(&pushed.id).unwrap(), Installed::Yes(_)), arrived);
    assert_eq!(store.prefix(&pushed.id).exists(), arrived);
    let entry = cache.entry(&pushed.id).ok().flatten();
    assert_eq!(entry.is_some_and(|entry| cache.holds_whole(&entry, false).unwrap()), arrived);
    pulled
}

fn edit_entry(cache: &Path, from: &str, to: &str) {
    let entry = only_file(&cache.join("entries"));
    let text = fs::read_to_string(&entry).unwrap();
    assert!(text.contains(from));
    fs::write(entry, text.replace(from, to)).unwrap();
}

#[test]
fn a_whole_entry_arrives() {
    assert_eq!(pull_after(|_| ()).unwrap().unwrap().spec, "blas@=1");
}

#[test]
fn an_absent_entry_is_a_miss() {
    let pulled = pull_after(|cache| fs::remove_file(only_file(&cache.join("entries"))).unwrap());
    assert!(pulled.unwrap().is_none());
}

#[test]
fn damage_of_each_kind_is_refused() {
    let harms: [fn(&Path); 5] = [
        |cache| fs::remove_file(only_file(&cache.join("blobs"))).unwrap(),
        |cache| fs::write(only_file(&cache.join("blobs")), "other").unwrap(),
        |cache| fs::write(only_file(&cache.join("entries")), "{").unwrap(),
        |cache| edit_entry(cache, "\"flavour\": \"\"", "\"flavour\": \"other\""),
        |cache| edit_entry(cache, "\"sha256\": \"", "\"sha256\": \"../"),
    ];
    for harm in harms {
        assert!(matches!(pull_after(harm), Err(Error::Damaged { .. })));
    }
}

#[test]
fn an_entry_from_a_later_release_is_refused() {
    let pulled = pull_after(|cache| edit_entry(cache, "\"format\": 1", "\"format\": 2"));
    assert!(matches!(pulled, Err(Error::Newer { .. })));
}
