//! A build sees all that was keyed, and nothing else.

use std::fs;
use std::process::Command;

use crate::project::{Project, Run, commit_all, contents, package, prefix, succeed};

#[test]
fn a_test_dependency_reaches_the_tests_and_not_the_install() {
    let project = Project::new();
    project.quick_package("reference", "");
    let test = "[test]\ncommand = ['grep', '-q', 'libreference.so', 'found']";
    project.quick_package(
        "top",
        &format!("{test}\n[[dependency]]\nspec = 'reference'\ntypes = ['test']"),
    );
    project.write(
        "top/steps.cmake",
        r#"find_file(found lib/libreference.so PATHS ${CMAKE_PREFIX_PATH})
        file(WRITE "${CMAKE_BINARY_DIR}/found" "${found}")
        install(FILES "${CMAKE_BINARY_DIR}/found" DESTINATION etc)"#,
    );
    project.write("recipes/matrix.toml", "[[cell]]\nspec = 'top'");
    let tested = project.json(&["matrix", "--test"], 0);
    assert_eq!(tested["cells"][0]["tests"][0]["outcome"], "passed");
    let plain = project.json(&["matrix", "--store=plain"], 0);
    assert_eq!(package(&tested, "top")["hash"], package(&plain, "top")["hash"]);
    assert_eq!(contents(prefix(&tested, "top")), contents(prefix(&plain, "top")));
}

#[test]
fn a_patch_is_applied_as_it_was_keyed() {
    let project = Project::new();
    project.quick_package("base", "");
    project.write("base/steps.cmake", Project::PAUSE);
    project.quick_package("top", "[[dependency]]\nspec = 'base'\n[[patch]]\nfile = 'fix.patch'");
    let patch = |line: &str| {
        let text = format!("--- /dev/null\n+++ b/added\n@@ -0,0 +1 @@\n+{line}\n");
        project.write("recipes/fix.patch", &text);
    };
    patch("keyed");
    let report = project.while_paused(|| patch("later")).expect(0).json();
    assert_eq!(contents(prefix(&report, "top"))["share/added"], b"keyed\n");
}

#[test]
fn git_finds_no_checkout_around_the_store() {
    let project = Project::new();
    project.quick_package("top", "generate = [['sh', '-c', 'git log >log || true']]");
    commit_all(&project.root);
    assert_eq!(contents(prefix(&project.json(&["build"], 0), "top"))["share/log"], b"");
}

#[test]
fn a_crate_with_no_lock_file_is_keyed_on_what_it_resolves_to() {
    let project = Project::new();
    let manifest =
        |name: &str| format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2021'\n");
    let publish = |value: u8| {
        project.write("used/Cargo.toml", &manifest("used"));
        project.write("used/src/lib.rs", &format!("pub const V: i32 = {value};"));
        commit_all(&project.path("used"));
    };
    let url = format!("file://{}", project.path("used").display()).replace(' ', "%20");
    project
        .write("app/Cargo.toml", &format!("{}[dependencies]\nused.git = '{url}'", manifest("app")));
    project.write("app/src/main.rs", "fn main() { std::process::exit(used::V) }");
    project.recipe("app", "cargo", "");
    let run = |scratch: &str| {
        let mut command = project.command(&["run", "app", "--", "app"]);
        command.env("CARGO_HOME", project.path("cargo")).env("TMPDIR", project.path(scratch));
        command.status().unwrap().code()
    };
    for value in [7, 8] {
        publish(value);
        assert_eq!(run(""), Some(value.into()));
    }
    assert_eq!(run("no room to resolve in"), Some(8));
    assert_eq!(project.prefixes(), ["app", "app"]);
    assert!(!project.path("app/Cargo.lock").exists());
}

#[test]
fn the_copy_has_empty_folders_and_all_sources_but_no_build_folder() {
    let project = Project::new();
    project.quick_package("top", "");
    fs::create_dir_all(project.path("top/empty/inside")).unwrap();
    project.write("top/stray/CMakeCache.txt", "");
    project.write("top/stray/a/b/c/d/table.inc", "");
    project.write("top/kernels/CMakeLists.txt", "project(kernels NONE)");
    let configure = |folder: &str| {
        succeed(
            Command::new("cmake")
                .args(["-S", "kernels", "-B", folder])
                .current_dir(project.path("top")),
        )
    };
    for folder in ["kernels", "build-debug", "build-tools", "prebuilt", "tables"] {
        configure(folder);
    }
    project.write("top/build-debug/libkernels.a", "");
    project.write("top/build-tools/generate.py", "");
    project.write("top/prebuilt/libgemm.a", "!<arch>\n");
    project.write("top/tables/sizes.yaml", "");

    let share = prefix(&project.json(&["build"], 0), "top").join("share");
    assert!(share.join("empty/inside").is_dir());
    let copied: Vec<String> = contents(&share).into_keys().collect();
    let sources = [
        "CMakeLists.txt",
        "build-tools/generate.py",
        "kernels/CMakeLists.txt",
        "prebuilt/libgemm.a",
        "stray/CMakeCache.txt",
        "stray/a/b/c/d/table.inc",
        "tables/sizes.yaml",
    ];
    assert_eq!(copied, sources);
}

#[test]
fn the_users_home_reaches_a_build_only_on_request() {
    let project = Project::new();
    project.quick_package("top", "generate = [['sh', '-c', 'cat ~/settings >seen; touch ~/left']]");
    let seen = |user: &str| {
        project.write(&format!("{user}/settings"), user);
        let mut command = project.command(&["build", "--format=json"]);
        let report = Run::of(command.env("HOME", project.path(user))).expect(0).json();
        contents(prefix(&report, "top")).remove("share/seen").unwrap()
    };
    assert_eq!(seen("one"), b"");
    project.write("recipes/site.toml", "pass_env = ['HOME']");
    assert_eq!([seen("one"), seen("two")], [b"one", b"two"]);
}
