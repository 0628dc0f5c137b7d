use super::*;
use crate::{DeviceCode, FileKind};

fn compare(old: &[FileReport], new: &[FileReport], consumers: &[FileReport]) -> Diff {
    super::compare(old, new, consumers, &DiffOptions::default())
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}

/// `code` is a target and its kernels, for each target.
fn file(path: &str, exports: &str, code: &[(&str, &str)]) -> FileReport {
    let name = path.rsplit('/').next().unwrap();
    let device_code = code.iter().map(|&(target, kernels)| DeviceCode {
        target: target.to_owned(),
        kernel_names: words(kernels),
        bytes: 100,
        ..DeviceCode::default()
    });
    FileReport {
        path: path.to_owned(),
        kind: if name.contains(".so") { FileKind::Library } else { FileKind::DeviceCode },
        soname: name.contains(".so").then(|| name.to_owned()),
        exports: words(exports),
        device_code: device_code.collect(),
        ..FileReport::default()
    }
}

fn user(needed: &str, imports: &str, code: &[(&str, &str)]) -> FileReport {
    FileReport { needed: words(needed), imports: words(imports), ..file("libuser.so", "", code) }
}

fn breaks(diff: &Diff) -> Vec<String> {
    let describe = |f: &Finding| {
        let target = f.target.as_ref().map(ToString::to_string);
        format!("{} {}", f.code, f.symbol.clone().or(target).or(f.library.clone()).unwrap())
    };
    diff.breaks.iter().map(describe).collect()
}

#[test]
fn targets_are_compared_by_the_devices_that_they_run_on() {
    for (old, new, lost, gained) in [
        ("gfx90a gfx908", "gfx90a gfx942", "gfx908", "gfx942"),
        ("gfx90a", "gfx90a:xnack- gfx90a:xnack+", "", ""),
        ("gfx90a", "gfx90a:xnack-", "gfx90a:xnack+", ""),
        ("gfx942", "gfx9-4-generic", "", "gfx950"),
        ("gfx12-generic", "gfx1200", "gfx1201", ""),
        ("gfx12-generic sm_90", "sm_80", "gfx12-generic sm_90", "sm_80"),
    ] {
        let side = |targets: &str| {
            [file("libx.so", "", &Vec::from_iter(targets.split(' ').map(|target| (target, "k"))))]
        };
        let diff = compare(&side(old), &side(new), &[]);
        let change = diff.changes.first().cloned().unwrap_or_default();
        assert_eq!(change.targets, Delta { lost: words(lost), gained: words(gained) }, "{old}");
        assert!(change.kernels.is_empty(), "{old}");
        assert_eq!(diff.verdict == Verdict::Complete, lost.is_empty(), "{old}");
    }
}

#[test]
fn a_kernel_that_one_mode_lacks_is_lost() {
    let old = [file("libx.so", "", &[("gfx90a", "a b")])];
    let new = [file("libx.so", "", &[("gfx90a:xnack+", "a"), ("gfx90a:xnack-", "a b c")])];
    let diff = compare(&old, &new, &[]);
    assert_eq!(diff.verdict, Verdict::Incomplete);
    assert_eq!(diff.changes[0].kernels["gfx90a"].lost, ["b"]);
    assert_eq!(diff.changes[0].kernels["gfx90a:xnack-"].gained, ["c"]);
}

#[test]
fn a_rebuild_with_other_unit_ids_loses_nothing() {
    let side = |id: &str| [file("libx.so", &format!("f __hip_cuid_{id} __hip_fatbin_{id}"), &[])];
    let diff = compare(&side("1a2b"), &side("3c4d"), &[]);
    assert_eq!((diff.verdict, diff.changes.len()), (Verdict::Complete, 0));
}

#[test]
fn another_layout_of_the_same_code_is_no_change() {
    let old = [
        file("usr/lib/libx.so", "f", &[]),
        file("usr/lib/liby.so", "g", &[]),
        file("usr/lib/x/2.47.0/library/All_gfx90a.co", "", &[("gfx90a", "a b")]),
    ];
    let new = [
        file("lib64/liby.so", "g", &[]),
        file("lib64/libx.so", "f", &[]),
        file("lib64/x/library/gfx90a/A.co", "", &[("gfx90a", "a")]),
        file("lib64/x/library/gfx90a/B.co", "", &[("gfx90a", "b")]),
    ];
    let diff = compare(&old, &new, &[]);
    assert_eq!((diff.verdict, diff.changes), (Verdict::Complete, Vec::new()));
    assert_eq!((diff.sizes[0].old_bytes, diff.sizes[0].new_bytes), (100, 200));
}

#[test]
fn libraries_of_one_name_are_told_apart_by_their_folders() {
    let nine = file("gfx9/lib/libx.so", "", &[("gfx90a", "k")]);
    let ten = file("gfx10/lib/libx.so", "", &[("gfx1030", "k")]);
    let diff = compare(&[ten, nine.clone()], &[nine], &[]);
    assert_eq!(diff.changes.len(), 1);
    assert_eq!((&diff.changes[0].new, &diff.changes[0].targets.lost), (&None, &words("gfx1030")));
}

#[test]
fn only_the_losses_that_a_consumer_uses_break_it() {
    let old = [file("libx.so.1", "gone kept stubbed unused", &[("gfx908", "k"), ("gfx90a", "k")])];
    let new = [FileReport { stubs: words("stubbed"), ..file("libx.so.2", "kept stubbed", &[]) }];
    let consumer = user("libx.so.1", "gone kept malloc stubbed", &[("gfx90a", "own")]);
    let diff = compare(&old, &new, &[consumer]);
    assert_eq!(diff.changes[0].exports.lost, ["gone", "unused"]);
    assert_eq!(diff.changes[0].stubbed, ["stubbed"]);
    let expected = [
        "missing-library libx.so.1",
        "unresolved-symbol gone",
        "stub-export stubbed",
        "missing-target gfx90a",
    ];
    assert_eq!(breaks(&diff), expected);
}

#[test]
fn a_moved_symbol_breaks_a_consumer_only_if_its_new_home_is_not_loaded() {
    let old = [file("libx.so", "f", &[]), file("liby.so", "", &[])];
    let new = |needed| {
        [
            FileReport { needed: words(needed), ..file("libx.so", "", &[]) },
            file("liby.so", "f", &[]),
        ]
    };
    let consumer = [user("libx.so", "f", &[])];
    assert_eq!(breaks(&compare(&old, &new("liby.so"), &consumer)), [""; 0]);
    assert_eq!(breaks(&compare(&old, &new(""), &consumer)), ["unresolved-symbol f"]);
}

#[test]
fn a_loss_under_a_loaded_library_breaks_its_consumer() {
    let solver = FileReport {
        needed: words("libblas.so"),
        imports: words("gemm"),
        ..file("libsolver.so", "lu", &[])
    };
    let old = [file("libblas.so", "gemm", &[]), solver.clone()];
    let diff =
        compare(&old, &[file("libblas.so", "", &[]), solver], &[user("libsolver.so", "lu", &[])]);
    assert_eq!(breaks(&diff), ["unresolved-symbol gemm"]);
}

#[test]
fn an_unread_file_is_never_a_pass() {
    let whole = file("libx.so", "f", &[]);
    let diff =
        compare(&[FileReport { problems: words("truncated"), ..whole.clone() }], &[whole], &[]);
    assert_eq!(
        (diff.verdict, diff.error.unwrap().as_str()),
        (Verdict::Unchecked, "old libx.so: truncated")
    );
}
