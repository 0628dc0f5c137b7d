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
fn a_plug_in_may_take_symbols_from_a_program_of_its_system() {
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
    folder.compile("app/bin/host", BLAS, "-nostdlib -rdynamic -pie -Wl,-e,sgemm");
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
