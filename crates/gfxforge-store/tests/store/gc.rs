use std::fs;
use std::time::Duration;

use gfxforge_store::{GcPolicy, Store};

use crate::{install, record};

#[test]
fn keeps_the_latest_answer_to_each_request_and_all_under_it() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path()).unwrap();
    let blas = install(&store, record("blas", "", &[]));
    let old = install(&store, record("solver", "old", &[&blas]));
    store.keep("solver", vec![old.id.clone()]).unwrap();
    let new = install(&store, record("solver", "new", &[&blas]));
    store.keep("solver", vec![new.id.clone()]).unwrap();
    let theirs = folder.path().join("work/notes");
    fs::create_dir_all(&theirs).unwrap();

    let dry = store.collect_garbage(GcPolicy { dry_run: true, ..GcPolicy::default() }, || ());
    assert_eq!(dry.unwrap().len(), 1);
    assert_eq!(store.builds().unwrap().len(), 3);

    let removed = store.collect_garbage(GcPolicy::default(), || ()).unwrap();
    assert_eq!(removed[0].path, store.prefix(&old.id));
    assert_eq!(store.ids().unwrap(), [blas.id, new.id]);

    let everything = GcPolicy { unused_for: Some(Duration::ZERO), dry_run: false };
    store.collect_garbage(everything, || ()).unwrap();
    assert_eq!(store.ids().unwrap(), []);
    assert!(theirs.exists(), "gc removed a folder that the store did not make");
}

#[test]
fn waits_for_other_users_of_the_store() {
    let folder = tempfile::tempdir().unwrap();
    let mut user = Some(Store::open(folder.path()).unwrap());
    let store = Store::open(folder.path()).unwrap();
    store.collect_garbage(GcPolicy::default(), || drop(user.take())).unwrap();
    assert!(user.is_none());
}
