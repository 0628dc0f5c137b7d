//! The store and the binary cache, on real folders.

mod cache;
mod gc;
mod install;
mod memo;
mod relocate;

use std::fs;
use std::path::Path;

use gfxforge_store::{Key, PackageId, Record, Store};

fn record(name: &str, flavour: &str, dependencies: &[&Record]) -> Record {
    let mut key = Key::default();
    key.set("name", name);
    key.set("flavour", flavour);
    let dependencies: Vec<PackageId> = dependencies.iter().map(|d| d.id.clone()).collect();
    Record::new(name, format!("{name}@=1"), key, dependencies)
}

fn install_with(store: &Store, record: Record, fill: impl FnOnce(&Path)) -> Record {
    let claim = store.claim(&record.id, || ()).unwrap();
    let staged = claim.work().join("stage");
    fs::create_dir_all(staged.join("lib")).unwrap();
    fill(&staged);
    claim.install(&staged, record).unwrap()
}

fn install(store: &Store, record: Record) -> Record {
    install_with(store, record, |staged| fs::write(staged.join("lib/data"), "content").unwrap())
}
