use std::fs;
use std::path::Path;
use std::process::Command;

use gfxforge_store::digest_file;

use crate::project::{Project, commit_all, git, prefix, succeed};

fn url_source(file: &Path) -> String {
    let url = format!("file://{}", file.display()).replace(' ', "%20");
    format!("url = '{url}'\nsha256 = '{}'", digest_file(file).unwrap())
}

fn tarball(project: &Project, folder: &str) -> String {
    succeed(Command::new("tar").current_dir(&project.root).args([
        "czf",
        &format!("{folder}.tar.gz"),
        folder,
    ]));
    url_source(&project.path(&format!("{folder}.tar.gz")))
}

fn installed(project: &Project, arguments: &[&str], file: &str) -> String {
    let report = project.json(&[&["build"], arguments].concat(), 0);
    fs::read_to_string(prefix(&report, "blas").join("share").join(file)).unwrap()
}

#[test]
fn a_download_is_kept_for_offline_builds() {
    let project = Project::new();
    project.quick_source("blas-1.0", "blas");
    project.write("blas-1.0/notes", "from the archive");
    project.recipe_from(
        "blas",
        &tarball(&project, "blas-1.0"),
        "cmake",
        "[variants.fast]\ndefault = true",
    );
    project.run(&["build", "--offline"]).expect(1).says(&["not in the download cache"]);
    assert_eq!(installed(&project, &[], "notes"), "from the archive");
    fs::remove_file(project.path("blas-1.0.tar.gz")).unwrap();
    assert_eq!(installed(&project, &["blas~fast", "--offline"], "notes"), "from the archive");
}

#[test]
fn a_checksum_mismatch_is_refused() {
    let project = Project::new();
    project.quick_source("blas-1.0", "blas");
    project.recipe_from("blas", &tarball(&project, "blas-1.0"), "cmake", "");
    project.write("blas-1.0/notes", "slipped in");
    tarball(&project, "blas-1.0");
    let actual = digest_file(&project.path("blas-1.0.tar.gz")).unwrap();
    project.run(&["build"]).expect(1).says(&["checksum mismatch", &actual]);
    assert_eq!(project.prefixes(), [""; 0]);
}

#[test]
fn an_entry_that_leaves_its_folder_is_refused() {
    let project = Project::new();
    project.write("inner/escapee", "");
    let arguments = ["cPf", "../out.tar", "--transform", "s|^|../../../../../|", "escapee"];
    succeed(Command::new("tar").current_dir(project.path("inner")).args(arguments));
    project.recipe_from("blas", &url_source(&project.path("out.tar")), "cmake", "");
    project.run(&["build"]).expect(1).says(&["escapee"]);
    assert!(!project.path("escapee").exists());
    assert_eq!(project.prefixes(), [""; 0]);
}

#[test]
fn git_gives_the_pinned_commit_with_its_submodules() {
    let project = Project::new();
    project.write("module/notes", "from the submodule");
    commit_all(&project.path("module"));
    project.quick_source("repository/library", "blas");
    let repository = project.path("repository");
    git(&repository, &["init", "--quiet"]);
    git(&repository, &["submodule", "--quiet", "add", "../module", "library/module"]);
    let pinned = commit_all(&repository);
    project.write("repository/library/CMakeLists.txt", "a later, broken commit");
    commit_all(&repository);

    let source = |commit: &str| {
        format!(
            "git = 'file://{}'\ncommit = '{commit}'\nsubmodules = true\nsubdir = 'library'",
            repository.display()
        )
    };
    project.recipe_from("blas", &source(&pinned), "cmake", "");
    assert_eq!(installed(&project, &[], "module/notes"), "from the submodule");
    project.recipe_from("blas", &source(&"1".repeat(40)), "cmake", "");
    project.run(&["build"]).expect(1).says(&["has no commit"]);
}

#[test]
fn fetch_content_gets_pinned_sources_and_no_others() {
    let project = Project::new();
    project.write(
        "tables/CMakeLists.txt",
        "add_custom_target(tables)\ninstall(FILES notes DESTINATION share)",
    );
    project.write("tables/notes", "pinned");
    let source = tarball(&project, "tables");
    project.quick_package("blas", "");
    let steps = format!(
        "include(FetchContent)\nFetchContent_Declare(Tables URL \"{}\")\nFetchContent_MakeAvailable(Tables)\n\
         if(NOT TARGET tables)\nmessage(FATAL_ERROR \"no tables\")\nendif()",
        project.path("tables.tar.gz").display()
    );
    project.write("blas/steps.cmake", &steps);
    project.run(&["build"]).expect(1).says(&["[[resource]] with fetch_content = \"tables\""]);
    project.append(
        "recipes/blas.toml",
        &format!("[[resource]]\nname = 'tables'\n{source}\nfetch_content = 'Tables'\n"),
    );
    assert_eq!(installed(&project, &[], "notes"), "pinned");
}

#[test]
fn patches_and_generators_work_on_a_private_copy() {
    let project = Project::new();
    project.quick_package("base", "");
    project.quick_package(
        "blas",
        r#"toolchain_file = "cmake/tools.cmake"
           generate = [["./generate", "{version}"]]
           [build.defines]
           FIXED = "a $b; {{c}}"
           [build.env]
           BASE_PATH = "{prefix.base}"
           [[dependency]]
           spec = "base"
           [[patch]]
           file = "fix.patch""#,
    );
    project.write("blas/notes", "original\n");
    project
        .write("recipes/fix.patch", "--- a/notes\n+++ b/notes\n@@ -1 +1 @@\n-original\n+patched\n");
    project.script("blas/generate", "echo \"$1\" >>notes; ls \"$BASE_PATH/lib\" >>notes");
    project.write("blas/cmake/tools.cmake", "set(FROM_TOOLCHAIN yes)");
    project.write("blas/steps.cmake", "file(APPEND notes \"${FROM_TOOLCHAIN} ${FIXED}\")");
    assert_eq!(installed(&project, &[], "notes"), "patched\n1.0\nlibbase.so\nyes a $b; {c}");
    assert_eq!(project.read("blas/notes"), "original\n");

    project.write("blas/notes", "moved on\n");
    project.run(&["build"]).expect(1).says(&["fix.patch", "FAILED"]);
}
