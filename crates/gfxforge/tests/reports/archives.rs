//! Packages made by the distributions' own tools give the findings of their folder.

use std::os::unix::process::ExitStatusExt;

use gfxforge_fixtures::{Folder, output};

use crate::{broken_install, gfxforge};

/// `p/` with an absolute link too.
fn install() -> Folder {
    let folder = broken_install();
    folder.link("p/lib/libblas.so", "/lib/libblas.so.1");
    folder
}

fn assert_same_as_folder(folder: &Folder, archives: &str) {
    let verify =
        |paths| gfxforge(folder, &format!("verify {paths} --target gfx1030 --format json"));
    let (plain, packed) = (verify("p"), verify(archives));
    assert_eq!((packed.status, packed.json()), (1, plain.json()), "{archives}");
}

#[test]
fn tarballs_and_zips_alone_or_together() {
    let folder = install();
    folder.run("tar -C p -czf all.tgz lib");
    folder.run("tar -C p -cf blas.tar --exclude=libsolver* lib");
    output(
        folder
            .command("cmake -E tar cf ../solver.whl --format=zip lib/libsolver.so.1")
            .current_dir(folder.path("p")),
    );
    assert_same_as_folder(&folder, "all.tgz");
    assert_same_as_folder(&folder, "blas.tar solver.whl");
}

#[test]
fn a_truncated_archive_is_a_finding_and_the_rest_is_checked() {
    let folder = install();
    folder.run("tar -C p -czf cut.tgz lib");
    folder.edit("cut.tgz", |bytes| bytes.truncate(100));
    let codes = gfxforge(&folder, "verify cut.tgz p --format json").codes("findings");
    assert!(["damaged-file", "unresolved-symbol"].iter().all(|&code| codes.contains(&code.into())));
}

#[test]
#[ignore = "full tier: needs dpkg-deb and rpmbuild"]
fn debs_and_rpms() {
    let folder = install();
    folder.write(
        "p/DEBIAN/control",
        "Package: x\nVersion: 1\nArchitecture: all\nMaintainer: x\nDescription: x\n",
    );
    for compressor in ["xz", "zstd", "none"] {
        folder.run(&format!("dpkg-deb -Z{compressor} --build p x.deb"));
        assert_same_as_folder(&folder, "x.deb");
    }
    // rpmbuild cannot work in a folder with a space in its name.
    let top = tempfile::tempdir().unwrap();
    output(folder.command("cp -a p/lib").arg(top.path()));
    for payload in ["w3.zstdio", "w1.xzdio", "w1.gzdio"] {
        let spec = format!(
            "%define _topdir {}\n%define _rpmfilename x.rpm\n%define _binary_payload {payload}\n\
             %define __os_install_post true\n%define _build_id_links none\n\
             Name: x\nVersion: 1\nRelease: 1\nSummary: x\nLicense: MIT\n%description\n\
             %install\ncp -a %{{_topdir}}/lib %{{buildroot}}\n%files\n/lib/*\n",
            top.path().display()
        );
        std::fs::write(top.path().join("x.spec"), spec).unwrap();
        output(folder.command("rpmbuild -bb").arg(top.path().join("x.spec")));
        folder.write("x.rpm", std::fs::read(top.path().join("RPMS/x.rpm")).unwrap());
        assert_same_as_folder(&folder, "x.rpm");
    }
}

#[test]
fn a_signal_leaves_nothing_in_the_temporary_folder() {
    let folder = install();
    folder.run("tar -C p -cf all.tar lib");
    folder.run("mkdir scratch");
    // With no writer, reading this list holds the command while the archive is unpacked.
    folder.run("mkfifo list");
    let is_empty = || std::fs::read_dir(folder.path("scratch")).unwrap().next().is_none();
    for signal in [1, 2, 3, 10, 12, 14, 15, 24, 25] {
        let mut command = folder.command("prlimit --core=0 env --default-signal TMPDIR=scratch");
        command.arg(env!("CARGO_BIN_EXE_gfxforge")).args([
            "verify",
            "all.tar",
            "--require",
            "list",
        ]);
        let mut child = command.spawn().unwrap();
        let _writer = std::fs::File::create(folder.path("list")).unwrap();
        assert!(!is_empty());
        folder.run(&format!("kill -{signal} {}", child.id()));
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert!(is_empty());
    }
}

#[test]
fn the_advice_on_what_was_not_checked_fits_the_cause() {
    let folder = Folder::default();
    folder.library("p/libhost.so", "", "");
    folder.write("empty/notes.txt", "text");
    folder.write("blob", [0, 1, 2, 3]);
    let causes = [
        ("empty", "look at the paths"),
        ("p blob", "leave it out"),
        ("p --target gfx942", "name no GPU"),
    ];
    for (arguments, fitting) in causes {
        let report = gfxforge(&folder, &format!("verify {arguments}")).stdout;
        let report = Vec::from_iter(report.split_whitespace()).join(" ");
        for (_, advice) in causes {
            assert_eq!(report.contains(advice), advice == fitting, "{report}");
        }
    }
}
