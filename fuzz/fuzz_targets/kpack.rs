//! The archives that hold a split library's device code, and aotriton's packs.

#![no_main]

use gfxforge_fixtures::device::{kpack, object};
use gfxforge_fuzz::{WANTED, check_kernels};
use gfxforge_inspect::device::Query;
use gfxforge_inspect::device::kpack::Archive;

libfuzzer_sys::fuzz_target!(init: gfxforge_fuzz::prepare("kpack", seeds), |data: &[u8]| {
    let _ = gfxforge_inspect::aotriton::check_pack(data);
    let Ok(archive) = Archive::parse(data) else { return };
    let query = Query::new(&WANTED, true);
    for key in archive.keys() {
        for object in archive.objects(key, &query).unwrap_or_default() {
            check_kernels(&object, &WANTED);
        }
    }
});

fn seeds() -> Vec<Vec<u8>> {
    let entries = [("x#0", "gfx90a:xnack-"), ("x#0", "gfx11-generic"), ("x#1", "gfx90a")]
        .map(|(key, target)| (key, target, object(target, &["a", "b"])));
    let archives = [false, true].map(|zstd| [1, 3].map(|n| kpack(zstd, &entries[..n])));
    let packs = [
        [b"AKS2", &[0; 12][..], b"\xfd7zXZ\0", &[0; 24], b"YZ"].concat(),
        [b"PK\x05\x06", &[0; 18][..]].concat(),
    ];
    archives.into_iter().flatten().chain(packs).collect()
}
