use std::fs;
use std::sync::mpsc;

use gfxforge_store::{Error, Installed, Key, PackageId, Store};

use crate::{install, record};

#[test]
fn an_abandoned_claim_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path()).unwrap();
    let id = record("blas", "", &[]).id;
    let claim = store.claim(&id, || ()).unwrap();
    let work = claim.work().to_owned();
    fs::write(work.join("half"), "").unwrap();
    drop(claim);
    assert!(!work.exists());
    assert!(matches!(store.installed(&id).unwrap(), Installed::No));
}

#[test]
fn a_second_claim_waits_for_the_first() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path()).unwrap();
    let id = record("blas", "", &[]).id;
    let first = store.claim(&id, || panic!("nobody else has it")).unwrap();
    let (waiting, waited) = mpsc::channel();
    std::thread::scope(|scope| {
        scope.spawn(|| drop(store.claim(&id, move || waiting.send(()).unwrap()).unwrap()));
        waited.recv().expect("the second claim did not wait");
        drop(first);
    });
}

#[test]
fn a_prefix_that_lost_a_file_is_not_installed_and_can_be_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path()).unwrap();
    let id = install(&store, record("blas", "", &[])).id;
    fs::remove_file(store.prefix(&id).join("lib/data")).unwrap();
    assert!(
        matches!(store.installed(&id).unwrap(), Installed::Altered(why) if why.contains("lib/data"))
    );
    assert!(store.builds().unwrap().is_empty());
    install(&store, record("blas", "", &[]));
    assert!(matches!(store.installed(&id).unwrap(), Installed::Yes(_)));
}

#[test]
fn a_store_from_a_later_release_is_refused_untouched() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("store.json"), r#"{"format": 2}"#).unwrap();
    assert!(matches!(Store::open(folder.path()), Err(Error::Newer { found: 2, .. })));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_path_that_runpath_cannot_hold_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    assert!(matches!(Store::open(&folder.path().join("a:b")), Err(Error::Unsuitable { .. })));
}

#[test]
fn a_format_1_record_opens() {
    let folder = tempfile::tempdir().unwrap();
    let mut key = Key::default();
    key.set("version", "1.0");
    // Stored prefixes are found by this value, so the way to compute it is part of the format.
    let hash = &gfxforge_store::digest_bytes("7:version3:1.0")[..32];
    assert_eq!(key.hash(), hash);
    let private = folder.path().join(format!("blas-{hash}/.gfxforge"));
    fs::create_dir_all(&private).unwrap();
    let text = format!(
        r#"{{"format": 1, "id": "blas-{hash}", "spec": "blas@=1.0", "dependencies": [], "linked": [],
            "key": {{"version": "1.0"}}, "built": 1, "unmovable": [], "files": {{}}}}"#
    );
    fs::write(private.join("record.json"), text).unwrap();
    let found = Store::open(folder.path()).unwrap().installed(&PackageId::new("blas", &key));
    assert!(matches!(found.unwrap(), Installed::Yes(record) if record.key == key));
}

#[test]
fn keys_tell_labels_from_values_and_name_their_differences() {
    let (mut old, mut new) = (Key::default(), Key::default());
    old.set("ab", "c");
    new.set("a", "bc");
    assert_ne!(old.hash(), new.hash());
    let changed: Vec<_> = new.changes_since(&old).into_iter().map(|c| (c.input, c.new)).collect();
    assert_eq!(changed, [("a".to_owned(), Some("bc".to_owned())), ("ab".to_owned(), None)]);
}

#[test]
fn an_id_is_never_a_path() {
    assert!(PackageId::try_from(format!("../blas-{}", "0".repeat(32))).is_err());
    assert!(PackageId::try_from(format!("my-blas-{}", "0".repeat(32))).is_ok());
}
