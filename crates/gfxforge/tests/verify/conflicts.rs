//! Inputs that ship the same file, and archives that are passed over.

use gfxforge_fixtures::Folder;

use crate::{BLAS, SOLVER, expect, json};

fn both_ways(folder: &Folder, [first, second]: [&str; 2], expected: &[&str]) {
    for inputs in [format!("{first} {second}"), format!("{second} {first}")] {
        let mut found = crate::findings(&json(folder, &format!("verify {inputs}")));
        found.retain(|line| line.starts_with("conflicting-files"));
        let files: Vec<_> = found.iter().map(|line| line.split(' ').nth(1).unwrap()).collect();
        assert_eq!(files, expected, "{inputs}");
    }
}

fn in_every_form(folder: &Folder, expected: &[&str]) {
    folder.run("tar -C a -cf a.tar .");
    folder.run("tar -C b -cf b.tar .");
    for inputs in [["a", "b"], ["a.tar", "b.tar"], ["a", "b.tar"]] {
        both_ways(folder, inputs, expected);
    }
}

#[test]
fn one_binary_or_kernel_file_may_be_shipped_twice_only_with_the_same_content() {
    let folder = Folder::default();
    folder.library("a/lib/libblas.so.1", BLAS, "");
    folder.write("a/lib/k/TensileLibrary_gfx90a.dat", "a");
    folder.write("a/README", "a");
    folder.run("cp -r a b");
    folder.write("b/README", "b");
    in_every_form(&folder, &[]);
    both_ways(&folder, ["a/lib/libblas.so.1", "b/lib/libblas.so.1"], &[]);

    folder.library("b/lib/libblas.so.1", "", "");
    folder.write("b/lib/k/TensileLibrary_gfx90a.dat", "b");
    in_every_form(&folder, &["TensileLibrary_gfx90a.dat", "libblas.so.1"]);
    both_ways(&folder, ["a/lib/libblas.so.1", "b/lib/libblas.so.1"], &["libblas.so.1"]);
    both_ways(&folder, ["a.tar", "b.tar --exclude k"], &["libblas.so.1"]);
}

#[test]
fn two_releases_conflict_in_their_soname_link() {
    let folder = Folder::default();
    for (side, source) in [("a", BLAS), ("b", "")] {
        folder.library(&format!("{side}/lib/libblas.so.1.{side}"), source, "");
        folder.link(&format!("{side}/lib/libblas.so.1"), format!("libblas.so.1.{side}"));
    }
    in_every_form(&folder, &["libblas.so.1"]);
}

#[test]
fn the_order_of_the_arguments_does_not_choose_a_library() {
    let folder = Folder::default();
    folder.library("a/lib/libblas.so.1", BLAS, "");
    folder.library("b/lib64/libblas.so.1", "", "");
    folder.library("c/libsolver.so", SOLVER, "a/lib/libblas.so.1");
    assert_eq!(json(&folder, "verify a b c"), json(&folder, "verify c b a"));
}

#[test]
fn an_archive_that_is_not_opened_is_named() {
    let folder = Folder::default();
    folder.library("p/libblas.so", BLAS, "");
    folder.run("tar -C p -cf p/more.tar libblas.so");
    expect(&folder, "p", &["passed-over? more.tar"]);
    expect(&folder, "p p/more.tar", &[]);
    assert!(json(&folder, "inspect p")["passed_over"][0].as_str().unwrap().contains("more.tar"));
}

#[test]
fn one_library_conflicts_whatever_the_layouts() {
    let folder = Folder::default();
    folder.library("old/lib/libblas.so.1", BLAS, "");
    folder.run("cp -r old new");
    for expected in [&[][..], &["libblas.so.1"]] {
        folder.write("other/usr/lib64/libblas.so.1", folder.read("new/lib/libblas.so.1"));
        folder.write("deep/opt/x/lib/libblas.so.1", folder.read("new/lib/libblas.so.1"));
        for pack in ["old.tar old", "new.tar new", "flat.tar -C old lib", "usr.tar -C other usr"] {
            folder.run(&format!("tar -cf {pack}"));
        }
        for inputs in [
            ["old.tar", "new.tar"],
            ["old.tar", "new"],
            ["flat.tar", "new.tar"],
            ["flat.tar", "usr.tar"],
            ["old", "other"],
            ["old/lib/libblas.so.1", "new"],
            ["old/lib/libblas.so.1", "deep"],
        ] {
            both_ways(&folder, inputs, expected);
        }
        both_ways(&folder, ["old", "deep"], &[]);
        folder.library("new/lib/libblas.so.1", "", "");
    }
    folder.rename("new/lib/libblas.so.1", "z.so");
    both_ways(&folder, ["old/lib/libblas.so.1", "z.so"], &["libblas.so.1"]);
}

#[test]
fn tarballs_with_top_folders_are_one_install() {
    let folder = Folder::default();
    folder.library("blas/lib/private/libblas.so.1", BLAS, "");
    folder.run("tar -cf blas.tar blas");
    for runpath in ["$ORIGIN/private", "$ORIGIN/../../blas/lib/private", "/blas/lib/private"] {
        let links = format!("blas/lib/private/libblas.so.1 -Wl,-rpath,{runpath}");
        folder.library("user/lib/libsolver.so", SOLVER, &links);
        folder.run("tar -cf user.tar user");
        let report = expect(&folder, "blas.tar user.tar", &[]);
        assert_eq!(report["files"][1]["path"], "user/lib/libsolver.so");
    }
    expect(&folder, "user.tar", &["missing-library libsolver.so libblas.so.1"]);
}
