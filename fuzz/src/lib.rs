//! What the fuzz targets share.

use std::fs;
use std::path::Path;

use gfxforge_inspect::device::CodeObject;
use rustix::process::{Resource, Rlimit, setrlimit};

const MEMORY_CAP: u64 = 2 << 30;

/// The kernels that the seeds hold some of, and that each target asks for.
pub const WANTED: [&[u8]; 3] = [b"a", b"b", b"lost"];

/// Readies the process, and fills the target's corpus from `seeds` if it is empty.
pub fn prepare(target: &str, seeds: fn() -> Vec<Vec<u8>>) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    fs::create_dir_all(&corpus).unwrap();
    if corpus.read_dir().unwrap().next().is_none() {
        for (number, seed) in seeds().iter().enumerate() {
            fs::write(corpus.join(format!("seed-{number}")), seed).unwrap();
        }
    }
    // Without a sanitizer, libFuzzer only samples resident memory, and misses a huge reservation.
    let cap = Some(MEMORY_CAP);
    setrlimit(Resource::As, Rlimit { current: cap, maximum: cap }).unwrap();
    // Coverage is steady only on one thread.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
}

/// An object's count, names and lacking kernels must tell one story.
pub fn check_kernels(object: &CodeObject, wanted: &[&[u8]]) {
    assert_eq!(object.names.len(), object.kernels);
    assert!(object.lacks.is_sorted());
    assert!(object.lacks.iter().all(|&at| (at as usize) < wanted.len()));
    if object.problem.is_some() {
        return;
    }
    for (at, name) in (0..).zip(wanted) {
        // Names are kept as text, in which different invalid bytes look alike.
        if let Some(name) = str::from_utf8(name).ok().filter(|name| name.is_ascii()) {
            let is_held = object.names.iter().any(|held| held == name);
            assert_ne!(is_held, object.lacks.binary_search(&at).is_ok(), "{name}");
        }
    }
}
