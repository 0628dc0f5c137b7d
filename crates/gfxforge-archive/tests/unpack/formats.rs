use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::make::{self, Entry};

const INSTALL: [Entry; 4] = [
    Entry::File("usr/lib/libx.so.1", b"library"),
    Entry::Program("usr/bin/tool é", b"program"),
    Entry::Link("usr/lib/libx.so", "libx.so.1"),
    Entry::Link("usr/lib/absolute.so", "/usr/lib/libx.so.1"),
];

pub(crate) fn every_format() -> Vec<(&'static str, Vec<u8>)> {
    let tar = make::tar(&INSTALL);
    let rpm = make::rpm(&[
        ("./usr", 0o040_755, 1, 2, b""),
        ("./usr/lib/libx.so.1", 0o100_644, 2, 1, b"library"),
        ("/usr/bin/tool é", 0o100_755, 3, 1, b"program"),
        ("./usr/lib/libx.so", 0o120_777, 4, 1, b"libx.so.1"),
        ("./usr/lib/absolute.so", 0o120_777, 5, 1, b"/usr/lib/libx.so.1"),
    ]);
    vec![
        ("gzip", make::gzip(&tar)),
        ("two gzip members", [make::gzip(&tar[..700]), make::gzip(&tar[700..])].concat()),
        ("xz", make::xz(&tar)),
        ("zstd", make::zstd(&tar)),
        ("bzip2", make::bzip2(&tar)),
        ("deb", make::deb(&tar)),
        ("conda", make::conda(&tar)),
        ("zip", make::zip(&INSTALL)),
        ("rpm", rpm),
    ]
}

#[test]
fn every_format_gives_the_same_files_links_and_modes() {
    for (format, archive) in every_format().into_iter().chain([("tar", make::tar(&INSTALL))]) {
        let done = make::unpack(&archive);
        done.result.unwrap_or_else(|error| panic!("{format}: {error}"));
        let at = |name: &str| done.folder.join(name);
        assert_eq!(fs::read(at("usr/lib/libx.so")).unwrap(), b"library", "{format}");
        let absolute = fs::read_link(at("usr/lib/absolute.so")).unwrap();
        assert_eq!(absolute, Path::new("/usr/lib/libx.so.1"), "{format}");
        assert_eq!(at("usr/bin/tool é").metadata().unwrap().mode() & 0o7700, 0o700, "{format}");
        assert_eq!(at("usr/lib/libx.so.1").metadata().unwrap().mode() & 0o700, 0o600, "{format}");
        assert!(!at("control").exists(), "{format}");
    }
}

#[test]
fn hard_links_share_their_content() {
    let tar = make::tar(&[Entry::File("a", b"data"), Entry::HardLink("b", "a")]);
    let rpm = make::rpm(&[("./a", 0o100_644, 7, 2, b""), ("./b", 0o100_644, 7, 2, b"data")]);
    for archive in [tar, rpm] {
        let done = make::unpack(&archive);
        done.result.unwrap();
        assert_eq!(fs::read(done.folder.join("a")).unwrap(), b"data");
        assert_eq!(done.folder.join("b").metadata().unwrap().nlink(), 2);
    }
}

#[test]
fn a_link_that_stays_inside_may_be_a_folder() {
    let done = make::unpack(&make::tar(&[
        Entry::Link("opt/lib", "../usr/lib"),
        Entry::File("opt/lib/x", b"data"),
    ]));
    done.result.unwrap();
    assert_eq!(fs::read(done.folder.join("usr/lib/x")).unwrap(), b"data");
}

#[test]
fn runs_of_zeros_and_times_are_kept() {
    let content = [vec![0; 300_000], vec![1], vec![0; 300_000]].concat();
    let done = make::unpack(&make::tar(&[Entry::File("x", &content)]));
    done.result.unwrap();
    assert_eq!(fs::read(done.folder.join("x")).unwrap(), content);
    assert_eq!(done.folder.join("x").metadata().unwrap().mtime(), 1_000_000);
}

#[test]
fn archives_are_known_by_name() {
    for name in ["a_1.deb", "a.RPM", "d/a-1-py3.whl", "a.conda", "a.tar.zst", "a.tgz"] {
        assert!(gfxforge_archive::is_archive(Path::new(name)), "{name}");
    }
    for name in ["libtar.so", "a.gz", "a.deb/lib", "libx.a"] {
        assert!(!gfxforge_archive::is_archive(Path::new(name)), "{name}");
    }
}

#[test]
fn xz_may_have_many_blocks_and_padded_streams() {
    let content: Vec<u8> = (0..50_000_u32).flat_map(u32::to_le_bytes).collect();
    let tar = make::tar(&[Entry::File("x", &content)]);
    let mut blocks = liblzma::stream::MtStreamBuilder::new();
    let stream = blocks.threads(2).preset(0).block_size(10_000).encoder().unwrap();
    let mut archive = Vec::new();
    let mut encoder = liblzma::read::XzEncoder::new_stream(&tar[..150_000], stream);
    std::io::copy(&mut encoder, &mut archive).unwrap();
    assert!(make::unpack(&archive[..archive.len() / 2]).result.unwrap_err().is_damage());
    let done = make::unpack(&[archive, vec![0; 8], make::xz(&tar[150_000..])].concat());
    done.result.unwrap();
    assert!(fs::read(done.folder.join("x")).unwrap() == content);
}

#[test]
fn a_large_zip_entry_is_whole_or_absent() {
    let content: Vec<u8> = (0..1_u32 << 18).flat_map(u32::to_le_bytes).collect();
    let mut archive = make::zip(&[Entry::File("a", &content), Entry::File("b", &content)]);
    make::unpack(&archive).result.unwrap();
    archive[200] ^= 0x55;
    let done = make::unpack(&archive);
    assert!(done.result.unwrap_err().is_damage() && !done.folder.join("a").exists());
    assert!(fs::read(done.folder.join("b")).unwrap() == content);
}

#[test]
fn a_wheel_is_laid_out_as_pip_would() {
    let around = tempfile::tempdir().unwrap();
    let (wheel, folder) = (around.path().join("p-1-py3-none-any.whl"), around.path().join("site"));
    let entries = [
        Entry::File("p-1.data/platlib/p/x.so", b"x"),
        Entry::File("p-1.data/purelib/p/y.py", b"y"),
        Entry::Link("p/link.so", "x.so"),
    ];
    fs::write(&wheel, make::zip(&entries)).unwrap();
    gfxforge_archive::unpack(&wheel, &folder).unwrap();
    for (name, content) in [("p/x.so", "x"), ("p/y.py", "y"), ("p/link.so", "x.so")] {
        assert_eq!(fs::read_to_string(folder.join(name)).unwrap(), content);
    }
}

#[test]
fn what_is_not_wanted_is_not_written_and_can_still_be_told_apart() {
    let (one, other) = (vec![1; 300_000], [vec![1; 299_999], vec![2]].concat());
    let files = [("a.txt", &one), ("b.txt", &one), ("c.txt", &other), ("d.so", &one)];
    let around = tempfile::tempdir().unwrap();
    let (archive, folder) = (around.path().join("x.tar"), around.path().join("x"));
    fs::write(&archive, make::tar(&files.map(|(name, data)| Entry::File(name, data)))).unwrap();
    let unpacker = gfxforge_archive::Unpacker {
        is_wanted: &|name, _| name == Path::new("d.so"),
        image: &[],
        progress: Default::default(),
    };
    unpacker.unpack(&archive, &folder).unwrap();
    let [a, b, c, d] = files.map(|(name, _)| fs::read(folder.join(name)).unwrap());
    assert!(a.len() < 20 && a == b && a != c && d == one);
    let length = archive.metadata().unwrap().len();
    assert_eq!(unpacker.progress.bytes(), (length, length));
}
