//! Folders of packages.

use gfxforge_fixtures::{Folder, device};

use super::{audit, says};
use crate::{BLAS, SOLVER};

const FORGETFUL: &str = "forgetful: incomplete, missing-library libsolver.so libblas.so.1";

/// The trees `blas` and `solver`, each with its library in this folder.
fn trees(place: &str, flags: &str) -> Folder {
    let folder = Folder::default();
    let (code, blas) = ([device::bundle("gfx90a", &["k"])], format!("blas/{place}/libblas.so.1"));
    folder.gpu_library(&blas, &code, BLAS, "");
    let solver = format!("solver/{place}/libsolver.so");
    folder.gpu_library(&solver, &code, SOLVER, &format!("{blas} {flags}"));
    folder.path("pool/any");
    folder
}

fn deb(folder: &Folder, tree: &str, name: &str, version: &str, fields: &str) {
    folder.write("debian-binary", "2.0\n");
    folder.write("control", format!("Package: {name}\nVersion: {version}\n{fields}\n"));
    let script = if folder.path("postinst").exists() { "./postinst" } else { "" };
    folder.run(&format!("tar -czf control.tar.gz ./control {script}"));
    folder.run(&format!("tar -czf data.tar.gz -C {tree} ."));
    folder
        .run(&format!("ar rcS pool/{name}_{version}.deb debian-binary control.tar.gz data.tar.gz"));
}

#[test]
fn a_deb_gets_only_what_it_declares() {
    let folder = trees("usr/lib", "");
    deb(&folder, "blas", "blas", "1", "Provides: any-blas");
    deb(&folder, "solver", "solver", "1", "Depends: libc6 (>= 2.3),\n absent | any-blas:any");
    audit(&folder, "pool", &["blas: complete", "solver: complete"]);
    says(&folder, "pool --target gfx90a", 0, "2 of 2");
    says(&folder, "pool --target gfx1030", 1, "0 of 2");
    deb(&folder, "solver", "forgetful", "1", "Recommends: blas");
    audit(&folder, "pool", &["blas: complete", FORGETFUL, "solver: complete"]);
    says(&folder, "pool", 1, "the package blas has it, and is not depended on");
}

#[test]
fn a_link_that_update_alternatives_makes_counts() {
    let folder = trees("usr/lib", "");
    deb(&folder, "solver", "solver", "1", "Depends: blas | other, gone");
    folder.rename("blas/usr/lib/libblas.so.1", "blas/usr/lib/fast/libblas.so.1");
    deb(&folder, "blas", "blas", "1", "");
    says(&folder, "pool", 1, "the folder lacks gone");
    folder.library("other/usr/lib/slow/libblas.so.1", BLAS, "");
    for (name, place) in [("blas", "fast"), ("other", "slow")] {
        let link = format!("/usr/lib/libblas.so.1 blas \\\n\t'/usr/lib/{place}/libblas.so.1' 100");
        let escape = format!("--slave /../../out.so out /usr/lib/{place}/libblas.so.1");
        folder
            .write("postinst", format!("set -e\nupdate-alternatives --install {link} {escape}\n"));
        deb(&folder, name, name, "1", "");
    }
    audit(&folder, "pool", &["blas: complete", "other: complete", "solver: complete"]);
    crate::expect(&folder, "pool/blas_1.deb pool/other_1.deb pool/solver_1.deb", &[]);
}

#[test]
fn the_systems_copy_serves_only_where_the_folder_has_none() {
    let folder = trees("usr/lib", "");
    folder.run("cp -r blas system");
    folder.library("system/usr/lib/libc.so.6", "", "-nostdlib");
    let link = "-nostdlib blas/usr/lib/libblas.so.1";
    folder.library("solver/usr/lib/libsolver.so", SOLVER, link);
    folder.library("system/usr/lib/libblas.so.1", BLAS, "-nostdlib");
    deb(&folder, "solver", "forgetful", "1", "");
    says(&folder, "pool --root system", 0, "complete");
    deb(&folder, "system", "blas", "1", "");
    audit(&folder, "pool --root system", &["blas: complete", FORGETFUL]);
    // A version that is not wanted, and a vendor's private copy, leave it to the system.
    deb(&folder, "solver", "forgetful", "1", "Depends: blas (>= 2)");
    says(&folder, "pool --root system", 0, "2 of 2");
    says(&folder, "pool", 1, "the folder lacks blas");
    folder.rename("system/usr", "vendor/opt/vendor");
    deb(&folder, "vendor", "blas", "1", "");
    deb(&folder, "solver", "forgetful", "1", "");
    says(&folder, "pool --search vendor/opt/vendor/lib", 0, "2 of 2");
    let report = crate::json(&folder, "audit pool --assume libblas.*");
    assert_eq!(report["cells"][1]["needs"][0], "libblas.so.1");
}

#[test]
fn a_dependency_is_the_newest_version_within_its_bounds() {
    let folder = trees("usr/lib", "");
    deb(&folder, "blas", "blas", "1.9", "");
    folder.library("blas/usr/lib/libblas.so.1", "int version(void) { return 0; }", "");
    deb(&folder, "blas", "blas", "1.10", "");
    deb(&folder, "solver", "bound", "1", "Depends: blas (<< 1.10)");
    deb(&folder, "solver", "free", "1", "Depends: blas");
    deb(&folder, "solver", "both", "1", "Depends: blas (>= 1), blas (<< 1.10)");
    deb(&folder, "solver", "via", "1", "Depends: blas, bound");
    let free = "free: incomplete, unresolved-symbol libsolver.so sgemm";
    audit(
        &folder,
        "pool",
        &[
            "blas_1.10: complete",
            "blas_1.9: complete",
            "both: complete",
            "bound: complete",
            free,
            "via: complete",
        ],
    );
}

#[test]
fn a_target_is_never_met_by_a_folder_with_no_device_code() {
    let folder = trees("usr/lib", "");
    folder.library("blas/usr/lib/libblas.so.1", BLAS, "");
    deb(&folder, "blas", "blas", "1", "");
    folder.write("pool/blas_1.orig.tar.bz2", "");
    says(&folder, "pool", 0, "complete");
    says(&folder, "pool --target gfx90a", 2, "no member has or loads device code");
}

#[test]
fn members_that_load_one_library_are_each_judged_on_the_kernel_files_that_they_get() {
    let (folder, at) = (trees("usr/lib", ""), "usr/lib/rocblas/library/gfx90a");
    let source = format!("{BLAS} char *variable = \"ROCBLAS_TENSILE_LIBPATH\";");
    folder.library("blas/usr/lib/libblas.so.1", &source, "");
    crate::gpu_data::fill(&folder, &format!("blas/{at}"), "gfx90a");
    let code = crate::gpu_data::CODE;
    folder.rename(&format!("blas/{at}/{code}"), &format!("kernels/{at}/{code}"));
    deb(&folder, "blas", "blas", "1", "");
    deb(&folder, "kernels", "kernels", "1", "");
    deb(&folder, "solver", "with", "1", "Depends: blas, kernels");
    deb(&folder, "solver", "without", "1", "Depends: blas");
    let cells = &crate::json(&folder, "audit pool --target gfx90a")["cells"];
    assert_eq!([&cells[2]["verdict"], &cells[3]["verdict"]], ["complete", "incomplete"]);
}

#[test]
fn a_damaged_package_leaves_itself_and_its_users_unchecked() {
    let folder = trees("usr/lib", "");
    deb(&folder, "blas", "blas", "1", "");
    deb(&folder, "blas", "other", "1", "");
    deb(&folder, "solver", "solver", "1", "Depends: blas");
    folder.edit("pool/blas_1.deb", |bytes| bytes.truncate(bytes.len() - 200));
    folder.write("pool/empty.deb", "");
    let unchecked = |name: &str| format!("{name}: unchecked, not-checked?");
    let lines =
        [&unchecked("blas"), "other: complete", &unchecked("solver"), &unchecked("empty.deb")];
    audit(&folder, "pool", &lines);
    says(&folder, "pool", 2, "blas_1.deb cannot be unpacked");
}

#[test]
fn conda_packages_share_one_prefix() {
    let folder = trees("lib", "-Wl,-rpath,$ORIGIN");
    let all =
        [("blas", "blas", ""), ("solver", "solver", "blas >=1,<2 h*"), ("solver", "forgetful", "")];
    for (tree, name, depends) in all {
        let depends = Vec::from_iter(Some(depends).filter(|text| !text.is_empty()));
        let index =
            serde_json::json!({"name": name, "version": "1", "build": "h0", "depends": depends});
        folder.write(&format!("{tree}/info/index.json"), index.to_string());
        folder.run(&format!("tar -cjf pool/{name}-1-h0.tar.bz2 -C {tree} info lib"));
    }
    audit(&folder, "pool", &["blas: complete", FORGETFUL, "solver: complete"]);
}

#[test]
fn wheels_share_one_site_folder_and_extras_do_not_count() {
    let folder = trees("pkg", "-Wl,-rpath,$ORIGIN");
    let all = [
        ("blas", "my.blas", "numpy"),
        ("solver", "solver", "My_Blas[fast]>=1; python_version > '3'"),
        ("solver", "forgetful", "my-blas; extra == 'gpu'"),
    ];
    for (tree, name, needs) in all {
        let info = format!("{name}-1.dist-info");
        let metadata = format!("Name: {name}\r\nVersion: 1\r\nRequires-Dist: {needs}\r\n");
        folder.write(&format!("{info}/METADATA"), metadata);
        let wheel = format!("pool/{name}-1-py3-none-any.whl");
        folder.run(&format!("python3 -m zipfile -c {wheel} {info} {tree}/pkg"));
    }
    audit(&folder, "pool", &[FORGETFUL, "my.blas: complete", "solver: complete"]);
}

#[test]
fn a_wheels_data_folder_goes_where_pip_puts_it() {
    let folder = trees("pkg", "-Wl,-rpath,$ORIGIN/../../..");
    folder.write("w-1.dist-info/METADATA", "Name: w\n");
    folder.rename("blas/pkg", "w-1.data/data/lib");
    folder.run("python3 -m zipfile -c pool/w-1-py3-none-any.whl w-1.dist-info w-1.data solver/pkg");
    says(&folder, "pool", 0, "complete");
    folder.rename("w-1.data/data/lib", "w-1.data/data/share");
    folder.run("python3 -m zipfile -c pool/w-1-py3-none-any.whl w-1.dist-info w-1.data solver/pkg");
    says(&folder, "pool", 1, "missing-library");
}

#[test]
#[ignore = "full tier: needs rpmbuild"]
fn an_rpm_gets_what_its_requirements_name() {
    let folder = trees("usr/lib64", "");
    let all =
        [("blas", "blas", ""), ("solver", "solver", ""), ("solver", "forgetful", "AutoReq: no")];
    let work = tempfile::tempdir().unwrap();
    for (tree, name, fields) in all {
        let spec = format!(
            "Name: {name}\nVersion: 1\nRelease: 1\nSummary: s\nLicense: MIT\n{fields}\n\
             %global debug_package %{{nil}}\n%global __os_install_post %{{nil}}\n%description\nd\n\
             %install\ncp -a \"$TREE/usr\" %{{buildroot}}/\n%files\n/usr/lib64/*\n"
        );
        folder.write("any.spec", spec);
        let mut command = folder.command("rpmbuild -bb any.spec --define");
        command.arg(format!("_topdir {}", work.path().display())).env("TREE", folder.path(tree));
        gfxforge_fixtures::output(&mut command);
    }
    folder.link("rpms", work.path().join("RPMS"));
    audit(&folder, "rpms", &["blas: complete", FORGETFUL, "solver: complete"]);
}
