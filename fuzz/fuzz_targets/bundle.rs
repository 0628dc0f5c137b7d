//! Offload bundles, plain and compressed, and NVIDIA's fat binaries.

#![no_main]

use gfxforge_fixtures::device::{Method, bundle, bundle_of, compress, fatbin, object_of_version};
use gfxforge_fuzz::{WANTED, check_kernels};
use gfxforge_inspect::device::{Query, length_of_image, read_file, read_image};

libfuzzer_sys::fuzz_target!(init: gfxforge_fuzz::prepare("bundle", seeds), |data: &[u8]| {
    let _ = length_of_image(data);
    read_image(data, &Query::contents_for("gfx90a".parse().unwrap()));
    let query = Query::new(&WANTED, true);
    let bundles = read_file(data, &query);
    for bundle in &bundles {
        assert!(bundle.problem.is_none() || bundle.objects.is_empty());
        bundle.objects.iter().for_each(|object| check_kernels(object, &WANTED));
    }
    // No mutation passes the checksum, so the way through it is made here.
    if data.starts_with(b"__CLANG_OFFLOAD_BUNDLE__") && bundles[0].problem.is_none() {
        let packed = read_file(&compress(1 + data.len() % 3, Method::Zstd, data), &query);
        assert_eq!((packed.len(), &packed[0].problem), (1, &None));
        assert_eq!(format!("{:?}", packed[0].objects), format!("{:?}", bundles[0].objects));
    }
});

fn seeds() -> Vec<Vec<u8>> {
    let plain = bundle("gfx90a:xnack- gfx11-generic", &["a", "b"]);
    let mut seeds = vec![
        bundle_of(&[("gfx906+xnack", object_of_version(3, "gfx906:xnack+", &["a"]))]),
        bundle_of(&[("gfx942", b"BC\xc0\xde".to_vec()), ("gfx908", plain.clone())]),
        [&plain[..], &[0; 8], &compress(1, Method::Zlib, &plain), &plain].concat(),
        fatbin(false, 90, &["a", "b"]),
        fatbin(true, 90, &["a", "b"]),
    ];
    for version in 1..=3 {
        seeds.extend([Method::Zlib, Method::Zstd].map(|method| compress(version, method, &plain)));
    }
    seeds.push(plain);
    seeds
}
