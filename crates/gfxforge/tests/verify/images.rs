//! Container images and root file systems, which are their own system.

use gfxforge_fixtures::{Folder, device, tensile};
use serde_json::json;

use crate::{BLAS, SOLVER, expect, refused};

const LOST: &[&str] = &["missing-library libsolver.so libblas.so.1"];

/// `base/` has a BLAS where no loader looks by itself, and `app/` a solver that needs it.
fn layers() -> Folder {
    let folder = Folder::default();
    folder.library("base/opt/rocm/lib/libblas.so.1", BLAS, "-nostdlib");
    folder.library("app/app/libsolver.so", SOLVER, "-nostdlib base/opt/rocm/lib/libblas.so.1");
    folder
}

/// Makes `image/` and `image.tar` from folders, as `docker save` does.
fn save(folder: &Folder, layers: &str, environment: &[&str]) {
    let config = json!({ "config": { "Env": environment, "WorkingDir": "/opt" } });
    folder.write("image/config.json", config.to_string());
    let pack = |layer: &str| {
        folder.run(&format!("tar -C {layer} -cf image/{layer}.tar ."));
        format!("{layer}.tar")
    };
    let layers: Vec<_> = layers.split(' ').map(pack).collect();
    let manifest = json!([{ "Config": "config.json", "RepoTags": ["a:1"], "Layers": layers }]);
    folder.write("image/manifest.json", manifest.to_string());
    folder.run("tar -C image -cf image.tar .");
}

#[test]
fn an_images_own_loader_settings_and_whiteouts_count() {
    let folder = layers();
    save(&folder, "base app", &[]);
    expect(&folder, "image.tar", LOST);
    expect(&folder, "image.tar --library-path /opt/rocm/lib", &[]);
    for value in ["/absent:/opt/rocm/lib", "rocm/lib"] {
        save(&folder, "base app", &[&format!("LD_LIBRARY_PATH={value}")]);
        expect(&folder, "image.tar", &[]);
        expect(&folder, "image", &[]);
    }
    folder.write("conf/etc/ld.so.conf.d/rocm.conf", "/opt/rocm/lib\n");
    folder.write("slim/opt/rocm/.wh.lib", "");
    save(&folder, "base app conf", &[]);
    expect(&folder, "image.tar", &[]);
    save(&folder, "base app conf slim", &[]);
    expect(&folder, "image.tar", LOST);
}

#[test]
fn a_library_that_was_added_after_ldconfig_ran_is_not_found() {
    let folder = layers();
    folder.write("conf/etc/ld.so.conf", "/opt/rocm/lib\n");
    folder.library("conf/usr/lib/libother.so.1", "", "-nostdlib");
    let index = |format: &str| {
        let script = format!("PATH=$PATH:/sbin ldconfig -X -c {format} -r conf");
        gfxforge_fixtures::output(folder.command("sh -c").arg(script));
        save(&folder, "base app conf", &[]);
    };
    index("new");
    expect(&folder, "image.tar", LOST);
    folder.run("cp -r base/opt conf");
    for format in ["new", "compat"] {
        index(format);
        expect(&folder, "image.tar", &[]);
    }
}

#[test]
fn a_root_file_system_gets_nothing_from_this_machine() {
    let folder = Folder::default();
    folder.library(
        "r/usr/lib/libapp.so",
        "int puts(const char *); int f(void) { return puts(\"\"); }",
        "",
    );
    let lost = ["missing-library libapp.so libc.so.6"];
    folder.run("tar -C r -cf r.tar .");
    expect(&folder, "r.tar", &[]);
    expect(&folder, "r.tar --root r.tar", &lost);
    folder.write("r/etc/os-release", "ID=debian");
    folder.run("tar -C r -cf r.tar .");
    folder.run("tar -cf nested.tar r");
    expect(&folder, "r.tar", &lost);
    expect(&folder, "nested.tar", &lost);
    refused(&folder, "r.tar nested.tar", "each a whole system");
}

#[test]
fn a_plug_in_may_take_symbols_from_a_program_which_needs_its_loader() {
    let folder = layers();
    folder.library("app/lib/module.so", SOLVER, "-nostdlib");
    folder.remove("app/app/libsolver.so");
    save(&folder, "app", &[]);
    expect(&folder, "image.tar", &["unresolved-symbol module.so sgemm"]);
    folder.library("app/lib/libblas.so", BLAS, "-nostdlib");
    folder.run("cp -r app/lib app/tool");
    save(&folder, "app", &[]);
    let report = expect(&folder, "image.tar", &["unresolved-symbol module.so sgemm"]);
    assert_eq!(report["findings"][0]["file"], "lib/module.so");
    folder.compile("app/bin/host", BLAS, "-nostdlib -rdynamic -pie -Wl,-e,sgemm,-I/lib/ld.so");
    save(&folder, "app", &[]);
    expect(&folder, "image.tar", &["missing-library host /lib/ld.so"]);
    folder.library("app/lib/ld.so", "", "-nostdlib");
    save(&folder, "app", &[]);
    expect(&folder, "image.tar", &[]);
}

#[test]
fn root_and_search_take_archives_and_images() {
    let folder = layers();
    save(&folder, "base", &["LD_LIBRARY_PATH=/opt/rocm/lib"]);
    let outside = ["outside-provider? libsolver.so libblas.so.1"];
    for (option, name) in
        [("--root", "image.tar"), ("--root", "image"), ("--search", "image/base.tar")]
    {
        let report = expect(&folder, &format!("app {option} {name}"), &outside);
        let path = format!("from {}/opt/rocm/lib/libblas.so.1", name.rsplit('/').next().unwrap());
        assert!(report["findings"][0]["message"].as_str().unwrap().contains(&path), "{report:#}");
        assert_eq!(report["files"].as_array().unwrap().len(), 1);
    }
    expect(&folder, "app --root image/base.tar", LOST);
    folder.write("cut.tar", "no archive");
    refused(&folder, "app --root cut.tar", "--root: cut.tar cannot be unpacked");
    refused(&folder, "app --search cut.tar", "--search: cut.tar cannot be unpacked");

    folder.link("links/lib/libblas.so.1", folder.path("base/opt/rocm/lib/libblas.so.1"));
    folder.run("tar -C links -cf links.tar .");
    expect(&folder, "app --root links.tar", LOST);
    expect(&folder, "app --search links.tar", LOST);
}

#[test]
fn a_missing_layer_or_a_second_image_is_not_checked_and_the_rest_is() {
    let folder = layers();
    save(&folder, "base", &[]);
    let image = |name: &str| json!({ "RepoTags": [name], "Layers": ["base.tar"] });
    folder.write("image/manifest.json", json!([image("a:1"), image("b:1")]).to_string());
    expect(&folder, "image", &["not-checked? image"]);
    expect(&folder, "image --image b:1", &[]);
    folder.remove("image/base.tar");
    let report = expect(&folder, "image app", &[LOST[0], "not-checked? image"]);
    assert!(report["findings"][1]["message"].as_str().unwrap().contains("base.tar is missing"));
}

#[test]
fn an_images_variable_names_its_kernel_files_and_none_is_lost_in_unpacking() {
    let folder = Folder::default();
    let source = r#"char *name = "ROCBLAS_TENSILE_LIBPATH";"#;
    let code = [device::bundle("gfx908 gfx90a", &["k"])];
    folder.gpu_library("p/usr/lib/libb.so", &code, source, "-nostdlib");
    for gpu in ["gfx908", "gfx90a"] {
        let (stem, solutions) =
            (format!("p/k/TensileLibrary_{gpu}"), [tensile::solution(1, "gemm", false)]);
        folder.write(&format!("{stem}.dat"), tensile::index(&solutions, &tensile::matching(&[1])));
        folder.write(
            &format!("{stem}.co"),
            [device::object(gpu, &["gemm"]), vec![0; 1 << 17]].concat(),
        );
    }
    save(&folder, "p", &[]);
    expect(&folder, "image.tar --target gfx90a", &["missing-kernel-library libb.so gfx90a"]);
    let variable = ["ROCBLAS_TENSILE_LIBPATH=/k"];
    save(&folder, "p", &variable);
    expect(&folder, "image.tar --target gfx90a", &[]);
    // By its own name, this file would not be written for gfx90a.
    folder.rename("p/k/TensileLibrary_gfx90a.co", "p/k/TensileLibrary_gfx908.co");
    folder.link("p/k/TensileLibrary_gfx90a.co", "TensileLibrary_gfx908.co");
    save(&folder, "p", &variable);
    let plain = crate::json(&folder, "verify p --tensile-dir p/k --target gfx90a");
    let packed = crate::json(&folder, "verify image.tar --target gfx90a");
    assert_eq!(
        (&packed["findings"], &packed["checked"]["solutions"]),
        (&plain["findings"], &json!(1))
    );
}

#[test]
fn a_programs_library_supplies_only_a_plug_in_that_loads_no_copy_of_it() {
    let folder = Folder::default();
    let check = |expected: &[&str]| {
        save(&folder, "r", &[]);
        expect(&folder, "image.tar", expected);
    };
    folder.library("r/lib/ld.so", "", "-nostdlib");
    folder.library("r/lib/libblas.so.1", BLAS, "-nostdlib");
    let program = "-nostdlib -pie -Wl,-e,f,-I/lib/ld.so r/lib/libblas.so.1";
    folder.compile("r/bin/host", "void f(void) {}", program);
    folder.library("r/app/x.so", SOLVER, "-nostdlib");
    check(&[]);
    folder.library("r/app/libblas.so.1", "", "-nostdlib");
    folder.library("r/app/x.so", SOLVER, "-nostdlib r/app/libblas.so.1 -Wl,-rpath,$ORIGIN");
    check(&["unresolved-symbol x.so sgemm"]);
    folder.library("r/app/libsolver.so.1", SOLVER, "-nostdlib");
    folder.library("r/app/x.so", "", "-nostdlib r/app/libsolver.so.1 -Wl,-rpath,$ORIGIN");
    check(&["unresolved-symbol libsolver.so.1 sgemm"]);
}

#[test]
fn an_images_c_library_says_where_its_loader_looks() {
    let processor = std::env::consts::ARCH;
    let (multiarch, musl) =
        (format!("usr/lib/{processor}-linux-gnu"), format!("lib/ld-musl-{processor}.so.1"));
    let folder = layers();
    for (c_library, searched, other) in [
        (&*format!("{multiarch}/libc.so.6"), "usr/lib", "usr/lib64"),
        ("usr/lib64/libc.so.6", "usr/lib64", &multiarch),
        (&musl, "usr/local/lib", "usr/lib64"),
    ] {
        for (place, expected) in [(searched, &[][..]), (other, LOST)] {
            folder.run("rm -rf r");
            folder.library(&format!("r/{c_library}"), "", "-nostdlib");
            folder.write(
                &format!("r/{place}/libblas.so.1"),
                folder.read("base/opt/rocm/lib/libblas.so.1"),
            );
            save(&folder, "r app", &[]);
            expect(&folder, "image.tar", expected);
        }
    }
    folder.write(&format!("r/etc/ld-musl-{processor}.path"), "/lib\n/absent:/usr/lib64\n");
    save(&folder, "r app", &[]);
    expect(&folder, "image.tar", &[]);
}

#[test]
fn only_a_whole_system_may_have_absolute_names_and_entries_under_absolute_links() {
    let folder = Folder::default();
    folder.library("r/lib/libblas.so.1", BLAS, "-nostdlib");
    folder.link("r/var/run", folder.path("outside"));
    folder.write("more/var/run/x", "");
    for is_system in [false, true] {
        folder.write(if is_system { "r/etc/os-release" } else { "outside/mine" }, "");
        folder.run("tar -C r --transform s,^\\./,/,S -Pcf absolute.tar .");
        folder.run("tar -C r -cf linked.tar .");
        folder.run("tar -C more -rf linked.tar ./var/run/x");
        for name in ["absolute.tar", "linked.tar"] {
            let found = crate::findings(&crate::json(&folder, &format!("verify {name}")));
            assert_eq!(found.contains(&format!("damaged-file {name}")), !is_system);
            assert_eq!(found.is_empty(), is_system, "{found:?}");
            expect(&folder, &format!("r --root {name}"), &[]);
        }
    }
    assert!(!folder.path("outside/x").exists());
}

#[test]
fn an_image_is_known_by_its_content_whatever_its_name() {
    let folder = layers();
    for (environment, expected) in [(&[][..], LOST), (&["LD_LIBRARY_PATH=/opt/rocm/lib"], &[])] {
        save(&folder, "base app", environment);
        for pack in ["-cf", "-czf", "--format=posix -cJf"] {
            folder.run(&format!("tar -C image {pack} saved ."));
            expect(&folder, "saved", expected);
        }
    }
}
