use std::fs;
use std::path::PathBuf;

use crate::make::{self, Entry};

#[test]
fn a_link_is_followed_whichever_package_comes_first_and_never_outside() {
    let base = make::tar(&[Entry::Link("lib", "/usr/lib"), Entry::File("usr/lib/both", b"base")]);
    let other = make::tar(&[Entry::File("lib/own", b"own"), Entry::File("lib/both", b"other")]);
    for archives in [[&base, &other], [&other, &base]] {
        let unpacked = archives.map(|archive| make::unpack(archive));
        let packages = unpacked.each_ref().map(|done| (done.folder.clone(), PathBuf::new()));
        let merged = unpacked[0].around.path().join("merged");
        let overlaps = gfxforge_archive::merge(&packages, &merged).unwrap();
        assert_eq!(fs::read(merged.join("usr/lib/own")).unwrap(), b"own");
        let [overlap] = &overlaps[..] else { panic!("{overlaps:?}") };
        assert_eq!(overlap.kept, merged.join("usr/lib/both"));
        assert_ne!(fs::read(&overlap.kept).unwrap(), fs::read(&overlap.other).unwrap());
        assert_ne!(overlap.packages[0], overlap.packages[1]);
    }
}
