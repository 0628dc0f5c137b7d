//! A lock file steers `matrix`.

use crate::project::{Project, package};

#[test]
fn matrix_builds_what_is_pinned_and_says_what_is_newer_until_the_lock_is_moved() {
    let project = Project::new();
    project.quick_package("base", "[variants.fast]\ndefault = true");
    project.quick_package("top", "[[dependency]]\nspec = 'base'");
    project.write("recipes/matrix.toml", "[[cell]]\nspec = 'top'");
    project.run(&["matrix", "--lock"]).expect(0);
    assert!(!project.run(&["matrix"]).expect(0).stderr.contains("matrix.lock"));

    project.quick_package(
        "base",
        "[variants.fast]\ndefault = false\n[[version]]\nnumber = '2.0'\npath = '../base'",
    );
    project.watched_compiler();
    let run = project.run(&["matrix", "--format=json"]).expect(0);
    let report = run.says(&["matrix.lock", "base@1.0+fast is built", "base@2.0~fast"]).json();
    assert_eq!(package(&report, "base")["version"], "1.0");
    assert!(package(&report, "base")["toolchain"].as_str().unwrap().starts_with("gcc@"));
    project.run(&["find", "base~fast"]).expect(1);

    project.run(&["matrix", "--lock"]).expect(0);
    let report = project.json(&["matrix"], 0);
    assert_eq!(package(&report, "base")["version"], "2.0");
    assert!(package(&report, "base")["toolchain"].as_str().unwrap().starts_with("watched@"));
}

#[test]
fn what_can_no_longer_be_followed_is_named() {
    let project = Project::new();
    project.quick_package("top", "");
    project.write("recipes/matrix.toml", "[[cell]]\nspec = 'top'");
    project.run(&["matrix", "--lock"]).expect(0);
    project.write("top/notes", "");
    project.run(&["matrix"]).expect(0).says(&["the source of top"]);
    project.write("recipes/top.toml", &project.read("recipes/top.toml").replace("1.0", "2.0"));
    project.run(&["matrix"]).expect(0).says(&["cannot be followed", "top@1.0 is pinned"]);
}
