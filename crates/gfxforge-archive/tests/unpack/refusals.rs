use std::fs;

use gfxforge_archive::{Error, MAX_DEPTH, MAX_EXPANDED_BYTES};
use tar::EntryType;
use tempfile::TempDir;

use crate::formats::every_format;
use crate::make::{self, Entry};

#[test]
fn an_entry_that_leaves_its_folder_is_refused() {
    let outside = TempDir::new().unwrap();
    let outside_path = outside.path().to_str().unwrap();
    let absolute = format!("{outside_path}/x");
    let cases: [&[Entry]; 6] = [
        &[Entry::File("../x", b"")],
        &[Entry::File("a/../../x", b"")],
        &[Entry::File(&absolute, b"")],
        &[Entry::Link("up", ".."), Entry::File("up/x", b"")],
        &[Entry::Link("out", outside_path), Entry::File("out/x", b"")],
        &[Entry::Link("a/here", ".."), Entry::Link("a/here/up", ".."), Entry::File("up/x", b"")],
    ];
    let hard_link = make::tar(&[Entry::HardLink("x", "../archive")]);
    let rpm = make::rpm(&[("./../x", 0o100_644, 1, 1, b"")]);
    let archives = cases.iter().flat_map(|entries| [make::tar(entries), make::zip(entries)]);
    for (index, archive) in archives.chain([hard_link, rpm]).enumerate() {
        let done = make::unpack(&archive);
        assert!(matches!(done.result, Err(Error::Escapes(_))), "{index}: {:?}", done.result);
        assert!(!done.around.path().join("x").exists(), "{index}");
    }
    assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 0);
}

#[test]
fn a_file_replaces_a_link_and_is_not_written_through_it() {
    let archive = make::tar(&[Entry::Link("x", "../archive"), Entry::File("x", b"new")]);
    let done = make::unpack(&archive);
    done.result.unwrap();
    assert_eq!(fs::read(done.around.path().join("archive")).unwrap(), archive);
    assert_eq!(fs::read(done.folder.join("x")).unwrap(), b"new");
}

#[test]
fn inconsistent_entries_are_damage() {
    let cases: [&[Entry]; 4] = [
        &[Entry::Link("a", "b"), Entry::Link("b", "a"), Entry::File("a/x", b"")],
        &[Entry::File("a", b""), Entry::File("a/x", b"")],
        &[Entry::File("a/x", b""), Entry::File("a", b"")],
        &[Entry::HardLink("a", "absent")],
    ];
    for entries in cases {
        assert!(matches!(make::unpack(&make::tar(entries)).result, Err(Error::Damaged(_))));
    }
}

#[test]
fn a_truncated_archive_is_damage() {
    for (format, archive) in every_format() {
        for length in (0..archive.len() - 2).step_by(37) {
            let result = make::unpack(&archive[..length]).result;
            assert!(matches!(result, Err(Error::Damaged(_))), "{format} at {length}: {result:?}");
        }
    }
}

#[test]
fn a_truncated_entry_is_removed_and_earlier_ones_stay() {
    let archive = make::tar(&[Entry::File("a", b"whole"), Entry::File("b", &[1; 600])]);
    let done = make::unpack(&archive[..1800]);
    assert!(done.result.unwrap_err().is_damage());
    assert!(done.folder.join("a").exists() && !done.folder.join("b").exists());
}

#[test]
fn a_wrong_checksum_is_damage() {
    let mut archive = make::gzip(&make::tar(&[Entry::File("a", b"data")]));
    let checksum = archive.len() - 8;
    archive[checksum] ^= 1;
    assert!(make::unpack(&archive).result.unwrap_err().is_damage());
}

#[test]
fn a_size_past_the_limit_is_damage_only_if_the_data_cannot_hold_it() {
    let header = make::tar_header("big", EntryType::Regular, MAX_EXPANDED_BYTES + 1);
    let short = make::zstd(header.as_bytes());
    assert!(matches!(make::unpack(&short).result, Err(Error::Damaged(_))));
    let long_enough = [short, vec![0; 3 << 20]].concat();
    assert!(matches!(make::unpack(&long_enough).result, Err(Error::OverLimit(_))));
}

#[test]
fn deep_nesting_is_past_the_limit() {
    let nested = |depth| make::zip(&[Entry::File(&("a/".repeat(depth) + "x"), b"")]);
    make::unpack(&nested(MAX_DEPTH)).result.unwrap();
    assert!(matches!(make::unpack(&nested(MAX_DEPTH + 1)).result, Err(Error::OverLimit(_))));
}

#[test]
fn an_endless_name_is_damage() {
    let size = 8 << 20;
    let header = make::tar_header("././@LongLink", EntryType::GNULongName, size);
    let tar = [header.as_bytes(), &vec![b'a'; size as usize][..]].concat();
    let rpm = make::rpm_around(format!("070701{}", "f".repeat(104)).as_bytes());
    for archive in [tar, rpm] {
        assert!(matches!(make::unpack(&archive).result, Err(Error::Damaged(_))));
    }
}
