use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::project::{Project, Run, findings, items, package, prefix, succeed, with_status};

#[test]
fn a_lost_symbol_is_found_and_the_variant_is_named() {
    let project = Project::new();
    project.blas_and_solver();
    let whole = project.json(&["build"], 0);
    assert_eq!(with_status(&whole, "built"), ["blas", "solver"]);
    assert_eq!(whole["cells"][0]["verdict"], "complete");
    let dynamic = succeed(
        Command::new("readelf").arg("-d").arg(prefix(&whole, "solver").join("lib/libsolver.so")),
    );
    let blas = prefix(&whole, "blas").file_name().unwrap().display();
    assert!(dynamic.contains(&format!("[$ORIGIN:$ORIGIN/../../{blas}/lib]")), "{dynamic}");

    let broken = project.json(&["build", "solver ^blas~gemm"], 1);
    assert_eq!(broken["cells"][0]["verdict"], "incomplete");
    assert_eq!(findings(&broken, "unresolved-symbol", "symbol"), ["sgemm"]);
    project.run(&["build", "solver ^blas~gemm"]).expect(1).says(&["sgemm", "blas+gemm"]);
}

#[test]
fn a_broken_contract_and_a_consumer_that_imports_nothing_are_errors() {
    let project = Project::new();
    project.blas_and_solver();
    project.write("recipes/gemm.txt", "sgemm\ndgemm\n");
    project.append("recipes/blas.toml", "[[contract]]\nfile = 'gemm.txt'\n");
    project.write("solver/code.c", "int solve(int x) { return x; }");
    let report = project.json(&["build"], 1);
    assert_eq!(findings(&report, "missing-export", "symbol"), ["dgemm"]);
    assert_eq!(findings(&report, "no-imports", "severity"), ["error"]);
}

#[test]
fn a_library_that_only_the_cell_would_find_is_missing() {
    let project = Project::new();
    project.blas_and_solver();
    project.append("solver/CMakeLists.txt", "set_target_properties(solver PROPERTIES INSTALL_RPATH \"\" INSTALL_RPATH_USE_LINK_PATH OFF)\n");
    assert_eq!(
        findings(&project.json(&["build"], 1), "missing-library", "library"),
        ["libblas.so"]
    );
}

#[test]
fn a_repeat_starts_no_compiler() {
    let project = Project::new();
    project.watched_compiler();
    project.quick_package("blas", "");
    project.write("blas/steps.cmake", "enable_language(CXX)");
    let first = project.json(&["build"], 0);
    assert!(package(&first, "blas")["toolchain"].as_str().unwrap().starts_with("watched@"));
    assert!(project.read("compiler-starts").contains(" -c "));

    project.write("compiler-starts", "");
    assert_eq!(with_status(&project.json(&["build"], 0), "reused"), ["blas"]);
    assert_eq!(project.read("compiler-starts"), "");
}

#[test]
fn a_failure_shows_its_command_and_log_and_installs_nothing() {
    let project = Project::new();
    project.quick_package("blas", "");
    project.quick_package("solver", "[[dependency]]\nspec = 'blas'");
    project.quick_package("other", "");
    project.append(
        "blas/CMakeLists.txt",
        "install(CODE [[message(FATAL_ERROR \"half way through\")]])",
    );
    project.run(&["build", "solver"]).expect(1).says(&[
        "--install",
        "half way through",
        "logs/blas-",
    ]);

    let report = project.json(&["build", "solver", "other"], 1);
    assert_eq!(report["cells"][0]["verdict"], "failed");
    assert_eq!(with_status(&report, "failed"), ["blas"]);
    assert_eq!(with_status(&report, "skipped"), ["solver"]);
    assert_eq!(project.prefixes(), ["other"]);
    assert_eq!(fs::read_dir(project.path("store/work")).unwrap().count(), 0);
    let log = fs::read_to_string(package(&report, "blas")["log"].as_str().unwrap()).unwrap();
    assert!(log.contains("half way through"));
}

#[test]
fn a_build_that_installs_nothing_fails() {
    let project = Project::new();
    project
        .write("idle/CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(idle NONE)");
    project.recipe("idle", "cmake", "");
    project.run(&["build"]).expect(1).says(&["installed nothing"]);
}

#[test]
fn a_prefix_that_lost_a_file_is_built_again() {
    let project = Project::new();
    project.quick_package("blas", "");
    let library = prefix(&project.json(&["build"], 0), "blas").join("lib/libblas.so");
    fs::remove_file(&library).unwrap();
    project.run(&["build"]).expect(0).says(&["lib/libblas.so was changed or removed"]);
    assert!(library.exists());
}

#[test]
fn a_missing_tool_is_installed_only_when_asked() {
    let project = Project::new();
    project.quick_package("blas", "");
    let (bin, cmake) = (project.path("bin"), which::which("cmake").unwrap());
    // The first update fails, as it does while another one holds the lock.
    let apt = format!(
        r#"[ -s '{0}/asked' ]; was_asked=$?
        echo "$@" >>'{0}/asked'
        [ "$1" = update ] && exit $((was_asked * 100))
        /bin/ln -s '{1}' '{0}/cmake'"#,
        bin.display(),
        cmake.display()
    );
    project.script("bin/apt-get", &apt);
    project.script("bin/sudo", "exec \"$@\"");
    for tool in ["g++", "make"] {
        symlink(which::which(tool).unwrap(), bin.join(tool)).unwrap();
    }
    let run = |arguments: &[&str]| Run::of(project.command(arguments).env("PATH", &bin));

    run(&["build"]).expect(2).says(&["apt-get install -y", "DPkg::Lock::Timeout=600", " cmake\n"]);
    assert_eq!(project.read("bin/asked"), "");
    run(&["build", "--install-deps"]).expect(0).says(&["installing cmake"]);
    let asked = project.read("bin/asked");
    assert!(asked.starts_with("update -qq\nupdate -qq\ninstall "), "{asked}");
    assert!(asked.ends_with(" cmake\n"), "{asked}");
}

#[test]
fn doctor_says_which_toolchain_builds_which_target() {
    let report = Project::new().json(&["doctor"], 0);
    let builds = |name: &str, version: &str, target: &str| {
        items(&report["toolchains"]).iter().any(|each| {
            each["name"] == name
                && each["version"].as_str().unwrap().starts_with(version)
                && each["targets"]
                    .as_array()
                    .is_some_and(|targets| targets.contains(&target.into()))
        })
    };
    assert!(
        builds("hipcc", "", "gfx90a")
            && builds("clang", "22", "gfx950")
            && builds("gcc", "", "cpu")
    );
    assert!(!builds("hipcc", "5.2", "gfx942") && !builds("gcc", "", "gfx90a"));
}
