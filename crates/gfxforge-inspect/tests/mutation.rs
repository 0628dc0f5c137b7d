//! Seeded mutations of good files: a parser may refuse them, but must not panic or hang.

use gfxforge_fixtures::Folder;
use gfxforge_fixtures::device::{Method, bundle, compress, cubin, fatbin, kpack, object};
use gfxforge_fixtures::tensile::{hardware, index, index_of_format, matching, solution};
use gfxforge_inspect::Result;
use gfxforge_inspect::device::{self, Query, kpack::Archive};
use gfxforge_inspect::elf::{Elf, Linkage};
use gfxforge_inspect::host::{HostCode, Image, embedded_code};
use gfxforge_inspect::tensile::{self, Index};

/// `MUTATIONS=1000000` makes a longer run of it.
fn mutate(good: &[u8], read: impl Fn(&[u8]) -> Result<()>) {
    assert_eq!(read(good), Ok(()));
    let rounds = std::env::var("MUTATIONS").map_or(3000, |count| count.parse().unwrap());
    // Most of a library is padding.
    let places: Vec<_> = (0..good.len())
        .filter(|&at| good[at.saturating_sub(7)..=at].iter().any(|&byte| byte != 0))
        .collect();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut refused = 0;
    for _ in 0..rounds {
        let mut bytes = good.to_vec();
        for _ in 0..rng.u8(1..4) {
            let (at, value) =
                (places[rng.usize(..places.len())], [0, 0xff, 0x7f, rng.u8(..)][rng.usize(..4)]);
            bytes[at..]
                .iter_mut()
                .take([1, 1, 4, 8][rng.usize(..4)])
                .for_each(|byte| *byte = value);
        }
        if rng.u8(..16) == 0 {
            bytes.truncate(rng.usize(..good.len()));
        }
        refused += usize::from(read(&bytes).is_err());
    }
    assert!(refused > 0);
}

#[test]
fn device_code() {
    let plain = bundle("gfx90a gfx11-generic", &["a", "b"]);
    for good in [
        compress(1, Method::Zstd, &plain),
        compress(2, Method::Zlib, &plain),
        cubin(90, &["a"]),
        fatbin(false, 90, &["a"]),
        fatbin(true, 90, &["a"]),
        plain,
    ] {
        mutate(&good, |bytes| {
            let bundles = device::read_file(bytes, &Query::new(&[b"a"], true));
            bundles.iter().flat_map(|bundle| bundle.problems()).next().cloned().map_or(Ok(()), Err)
        });
    }
}

#[test]
fn kpack_archives() {
    for compressed in [false, true] {
        mutate(&kpack(compressed, &[("x#0", "gfx90a", object("gfx90a", &["a"]))]), |bytes| {
            let archive = Archive::parse(bytes)?;
            archive.keys().try_for_each(|key| archive.objects(key, &Query::default()).map(drop))
        });
    }
}

#[test]
fn tensile_indexes() {
    let solutions = [solution(1, "a", true)];
    let library = hardware(&[(Some("gfx90a"), matching(&[1]))]);
    let packed = index_of_format(2, &solutions, &library);
    let compressed = [Method::Zlib, Method::Zstd].map(|method| method.compress(&packed));
    for good in [index(&solutions, &library), packed].into_iter().chain(compressed) {
        mutate(&good, |bytes| Index::parse(&tensile::expand(bytes)?)?.reach("gfx90a").map(drop));
    }
}

#[test]
fn host_libraries() {
    let folder = Folder::default();
    folder.write("versions", "V1 { stub; };");
    let source = "void __hipRegisterFatBinary(void *); int stub(int x) { return 14; }
        __attribute__((constructor)) static void start(void) { __hipRegisterFatBinary(stub); }";
    for style in ["gnu", "sysv"] {
        let flags =
            format!("-s -fstack-protector-all -Wl,--version-script=versions,--hash-style={style}");
        folder.gpu_library("libx.so", &[bundle("gfx90a", &["a"])], source, &flags);
        mutate(&folder.read("libx.so"), |bytes| {
            let file = Elf::parse(bytes)?;
            let linkage = Linkage::read(&file)?;
            let (image, symbols) = (Image::new(&file, &linkage), linkage.symbols(bytes));
            symbols.exports().for_each(|symbol| _ = image.stub_status(&symbol));
            symbols.imports().for_each(|import| _ = symbols.resolve(&import));
            embedded_code(&image, true);
            HostCode::of_image(&image, true).map(drop)
        });
    }
}
