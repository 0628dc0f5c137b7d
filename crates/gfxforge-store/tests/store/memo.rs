use std::cell::Cell;
use std::fs;

use gfxforge_store::{Cache, Caches, Error, Folder, Memo, Store};

#[test]
fn an_answer_holds_while_its_witnesses_do_also_on_another_store() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(&folder.path().join("store")).unwrap();
    let (tool, absent) = (folder.path().join("tool"), folder.path().join("plug-in"));
    let asked = Cell::new(0);
    let recall = |memo: &Memo| {
        let ask = || {
            asked.set(asked.get() + 1);
            Ok::<_, Error>((asked.get(), vec![tool.clone(), absent.clone()]))
        };
        memo.recall_shareable("version?", ask).unwrap()
    };

    fs::write(&tool, "one").unwrap();
    let first = recall(&store.memo());
    fs::remove_file(&tool).unwrap();
    fs::write(&tool, "one").unwrap();
    assert_eq!(recall(&store.memo()), first, "the same content is the same tool");

    fs::write(&tool, "other").unwrap();
    let second = recall(&store.memo());
    assert_eq!(second.0, 2);
    assert_ne!(second.1, first.1);

    fs::write(&absent, "").unwrap();
    assert_eq!(recall(&store.memo()).0, 3);

    let cache = Cache::new(Folder(folder.path().join("cache")));
    let (memo, mut record) = (store.memo(), crate::record("blas", "", &[]));
    recall(&memo);
    memo.recall("private?", || Ok::<_, Error>((0, Vec::new()))).unwrap();
    record.facts = memo.shareable();
    cache.push(&store, &crate::install(&store, record)).unwrap();
    assert_eq!(fs::read_dir(folder.path().join("cache/facts")).unwrap().count(), 1);
    let other = Store::open(&folder.path().join("other")).unwrap();
    let mut caches = Caches::default();
    caches.all.push(cache);
    assert_eq!(recall(&other.memo().backed_by(&caches)).0, 3);
}
