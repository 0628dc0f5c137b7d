//! Spack's environments, trees and caches.

use serde_json::json;

use super::site::{Site, manifest};
use super::{audit, says, text};

const FORMS: [&str; 3] = ["env --spack-root tree", "tree", "cache"];
const SOUND: [&str; 2] = ["solver@1/solver1: complete", "solver@1/solver2: complete"];
const SECOND_UNCHECKED: [&str; 2] = [SOUND[0], "solver@1/solver2: unchecked, not-checked?"];

fn two_sound_roots() -> Site {
    let mut site = Site::default();
    for (n, target) in [(1, "gfx90a"), (2, "gfx1030")] {
        site.blas(&format!("blas-{n}"), target, target, true);
        site.solver(&format!("solver-{n}"), target, target, &format!("blas-{n}"));
    }
    site.write();
    site
}

#[test]
fn each_root_is_judged_with_its_own_closure_in_every_form() {
    let mut site = two_sound_roots();
    for form in FORMS {
        says(&site.folder, form, 0, "2 of 2 members complete");
    }
    site.blas("blas-3", "gfx90a", "gfx90a", false);
    site.solver("solver-3", "gfx90a", "gfx90a", "blas-3");
    site.solver("solver-4", "gfx1030", "gfx1030", "blas-1");
    site.solver("solver-5", "gfx90a", "gfx90a", "blas-1");
    site.link_solver("solver-5", "gfx90a", "blas-1", "");
    site.write();
    let broken = [
        "solver@1/solver3: incomplete, unresolved-symbol libsolver.so sgemm",
        "solver@1/solver4: incomplete, missing-target libblas.so gfx1030",
        "solver@1/solver5: incomplete, missing-library libsolver.so libblas.so",
    ];
    for form in FORMS {
        let report = audit(&site.folder, form, &[&SOUND[..], &broken].concat());
        assert_eq!(report["cells"][2]["hash"], "solver3");
        let advice = |at: usize| report["cells"][at]["advice"].to_string();
        assert!(
            advice(2).contains("it has blas~tensile in place of blas+tensile"),
            "{}",
            advice(2)
        );
        assert!(
            advice(4).contains("same versions and variants as solver@1/solver1"),
            "{}",
            advice(4)
        );
    }
}

#[test]
fn auto_is_an_error_only_where_it_came_to_the_compilers_fallback() {
    let mut site = Site::default();
    for (n, built) in [(1, "gfx90a"), (2, "gfx803")] {
        site.blas(&format!("blas-{n}"), "auto", built, true);
        site.solver(&format!("solver-{n}"), "auto", built, &format!("blas-{n}"));
    }
    site.write();
    let fallen =
        "solver@1/solver2: incomplete, missing-target blas gfx803, missing-target solver gfx803";
    audit(&site.folder, "tree", &[SOUND[0], fallen]);
    says(&site.folder, "tree", 1, "falls back on when it sees no GPU");
    let report = crate::json(&site.folder, "audit tree --target gfx803");
    assert_eq!(report["cells"][0]["verdict"], "incomplete");
    assert_eq!(report["cells"][1]["verdict"], "complete");
}

#[test]
fn only_what_is_linked_or_run_counts_and_headers_need_no_code() {
    let mut site = two_sound_roots();
    site.blas("tool-1", "gfx90a", "gfx900", true);
    site.record("prim-1", json!({"amdgpu_target": ["gfx90a"]}), &[]);
    site.folder.write("tree/prim1/include/prim.h", "");
    let with_tool = |site: &mut Site, kind: &str| {
        let dependencies = ["blas-1", "prim-1", &format!("tool-1:{kind}")];
        site.record("solver-1", json!({"amdgpu_target": ["gfx90a"]}), &dependencies);
        site.write();
    };
    with_tool(&mut site, "build");
    FORMS.iter().for_each(|form| drop(audit(&site.folder, form, &SOUND)));
    with_tool(&mut site, "run");
    FORMS.iter().for_each(|form| says(&site.folder, form, 1, "tool1/lib/libblas.so"));
}

#[test]
fn a_root_that_installed_nothing_fails() {
    let site = two_sound_roots();
    site.folder.remove("tree/solver2/lib/libsolver.so");
    audit(
        &site.folder,
        "tree",
        &[SOUND[0], "solver@1/solver2: incomplete, missing-contents solver"],
    );
}

#[test]
fn an_upstream_tree_supplies_what_the_first_lacks() {
    let site = two_sound_roots();
    site.folder.write("up/.spack-db/index.json", site.folder.read("tree/.spack-db/index.json"));
    site.folder.rename("tree/blas2", "up/blas2");
    site.edit_json("up/.spack-db/index.json", |index| {
        let installs = index["database"]["installs"].as_object_mut().unwrap();
        installs.retain(|hash, _| hash == "blas2");
        installs["blas2"]["path"] = "/upstream/blas2".into();
    });
    site.edit_json("tree/.spack-db/index.json", |index| {
        index["database"]["installs"].as_object_mut().unwrap().remove("blas2");
    });
    site.link_solver("solver-2", "gfx1030", "blas-1", "-Wl,-rpath,/upstream/blas2/lib");
    audit(&site.folder, "tree", &SECOND_UNCHECKED);
    audit(&site.folder, "tree --spack-root up", &SOUND);
    audit(&site.folder, "env --spack-root tree --spack-root up", &SOUND);
}

#[test]
fn a_fault_in_one_members_records_spoils_no_other() {
    let site = two_sound_roots();
    let (folder, tarball) = (&site.folder, site.tarball("blas2"));
    let second_is_unchecked = |form: &str, cause: &str| {
        audit(folder, form, &SECOND_UNCHECKED);
        says(folder, form, 2, cause);
    };
    folder.edit(&tarball, |bytes| bytes[20] ^= 1);
    second_is_unchecked("cache", "was altered");
    folder.remove(&tarball);
    second_is_unchecked("cache", "is missing");
    site.edit_json(&manifest("blas2"), |manifest| manifest["version"] = 4.into());
    second_is_unchecked("cache", "has version 4");
    folder.rename("tree/blas2", "gone");
    second_is_unchecked("tree", "is absent");
    site.edit_json("tree/.spack-db/index.json", |index| {
        index["database"]["installs"]["blas2"]["spec"] = 7.into();
    });
    second_is_unchecked("tree", "is damaged");
}

#[test]
fn a_newer_lock_file_or_database_is_never_a_pass() {
    let site = two_sound_roots();
    site.edit_json("env/spack.lock", |lock| lock["_meta"]["lockfile-version"] = 99.into());
    says(&site.folder, FORMS[0], 2, "use a newer gfxforge");
    site.edit_json("tree/.spack-db/index.json", |index| index["database"]["version"] = "99".into());
    says(&site.folder, "tree", 2, "use a newer gfxforge");
}

#[test]
fn signed_manifests_and_a_lock_file_with_a_bom_are_read() {
    let site = two_sound_roots();
    site.folder.edit(&manifest("blas1"), |bytes| {
        let start = b"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA512\n\n";
        *bytes = [start, &bytes[..], b"\n-----BEGIN PGP SIGNATURE-----\nAAAA\n"].concat();
    });
    audit(&site.folder, "cache", &SOUND);
    site.folder.edit("env/spack.lock", |bytes| drop(bytes.splice(..0, "\u{feff}\r\n".bytes())));
    audit(&site.folder, "env/spack.lock --spack-root tree", &SOUND);
}

#[test]
fn waivers_and_reports_are_those_of_a_matrix() {
    let site = two_sound_roots();
    site.link_solver("solver-2", "gfx1030", "blas-2", "");
    assert_eq!(text(&site.folder, "tree --report junit=r.xml").0, 1);
    assert!(String::from_utf8(site.folder.read("r.xml")).unwrap().contains("<failure"));
    let waiver =
        "format = 1\n[[waiver]]\ncode = \"missing-library\"\nreason = \"a module sets the path\"";
    site.folder.write("waivers.toml", waiver);
    says(&site.folder, "tree --waivers waivers.toml", 0, "2 of 2 members complete");
}

#[test]
fn the_extension_audits_the_active_environment_or_else_the_tree() {
    let site = two_sound_roots();
    let folder = &site.folder;
    site.edit_json("env/spack.lock", |lock| drop(lock["roots"].as_array_mut().unwrap().pop()));
    let here = "from types import SimpleNamespace as Has\n";
    folder.write(
        "spack/store.py",
        format!("{here}STORE = Has(db=Has(root='tree', upstream_dbs=[]))"),
    );
    let extension =
        concat!(env!("CARGO_MANIFEST_DIR"), "/../../spack-gfxforge/gfxforge/cmd/gfxforge.py");
    folder.link("bin/gfxforge", env!("CARGO_BIN_EXE_gfxforge"));
    let path = format!("{}:{}", folder.path("bin").display(), std::env::var("PATH").unwrap());
    let call = "import runpy, sys; sys.exit(runpy.run_path(sys.argv[1])['gfxforge'](None, None, sys.argv[2:]))";
    for (environment, status, headline) in
        [("None", 1, "1 of 2"), ("Has(lock_path='env/spack.lock')", 0, "complete")]
    {
        folder.write(
            "spack/environment.py",
            format!("{here}active_environment = lambda: {environment}"),
        );
        let mut command = folder.command("python3 -B -c");
        let done = command
            .args([call, extension, "--target", "gfx90a"])
            .env("PATH", &path)
            .output()
            .unwrap();
        assert!(
            done.status.code() == Some(status)
                && String::from_utf8_lossy(&done.stdout).contains(headline),
            "{done:?}"
        );
    }
}

#[test]
fn this_machines_copy_does_not_hide_a_lost_runpath() {
    let site = two_sound_roots();
    site.link_solver("solver-2", "gfx1030", "blas-2", "");
    let lost = "solver@1/solver2: incomplete, missing-library libsolver.so libblas.so";
    site.folder.run("cp -r tree/blas2/lib system");
    audit(&site.folder, "tree --search system", &[SOUND[0], lost]);
}

#[test]
fn a_gpu_build_with_no_device_code_anywhere_is_warned_of() {
    let site = two_sound_roots();
    site.folder.library("tree/solver2/lib/libsolver.so", "int solve;", "");
    audit(&site.folder, "tree", &SOUND);
    site.folder.library("tree/blas2/lib/libblas.so", crate::BLAS, "");
    audit(
        &site.folder,
        "tree",
        &[SOUND[0], "solver@1/solver2: complete, missing-contents? solver"],
    );
}

#[test]
fn a_damaged_node_a_newer_upstream_and_endless_yaml_spoil_no_other_root() {
    let site = two_sound_roots();
    let folder = &site.folder;
    folder.write("up/.spack-db/index.json", r#"{"database": {"version": "99"}}"#);
    audit(folder, "tree --spack-root up", &SOUND);
    site.edit_json("env/spack.lock", |lock| {
        lock["concrete_specs"]["blas2"]["dependencies"] = 5.into()
    });
    audit(folder, FORMS[0], &SECOND_UNCHECKED);
    let aliases = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1));
    let deep = format!("deep:\n {}x\n", "- ".repeat(50_000));
    site.push("blas2", &format!("a0: &a0 x\n{}{deep}", String::from_iter(aliases)));
    audit(folder, "cache", &SOUND);
}
