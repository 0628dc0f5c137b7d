use std::fs;

use crate::project::{Project, prefix, with_status};

#[test]
fn an_empty_store_is_filled_with_no_compiler_started() {
    let project = Project::new();
    project.blas_and_solver();
    project.watched_compiler();
    project.json(&["build", "--cache", "cache"], 0);
    fs::remove_dir_all(project.path("store")).unwrap();
    project.write("compiler-starts", "");

    let report = project.json(&["build", "--cache", "cache", "--store", "second"], 0);
    assert_eq!(with_status(&report, "fetched"), ["blas", "solver"]);
    project.run(&["cache", "pull", "--cache", "cache", "--store", "third"]).expect(0);
    assert_eq!(
        with_status(&project.json(&["build", "--store", "third"], 0), "reused"),
        ["blas", "solver"]
    );
    assert_eq!(project.read("compiler-starts"), "");
}

#[test]
fn a_damaged_entry_is_reported_rebuilt_and_mended() {
    let project = Project::new();
    project.quick_package("blas", "");
    project.run(&["cache", "push", "--cache", "cache"]).expect(2).says(&["nothing was copied"]);
    project.run(&["cache", "push", "--cache", "ftp://"]).expect(2).says(&["give a folder"]);
    project.json(&["build"], 0);
    project.run(&["cache", "push", "--cache", "cache"]).expect(0).says(&["pushed"]);
    let damage = || {
        for blob in fs::read_dir(project.path("cache/blobs")).unwrap() {
            fs::write(blob.unwrap().path(), "rotten").unwrap();
        }
    };
    damage();
    project
        .run(&["cache", "pull", "--cache", "cache", "--store", "second"])
        .expect(1)
        .says(&["checksum"]);
    let run = project.run(&["build", "--cache", "cache", "--store", "second", "--format=json"]);
    assert_eq!(with_status(&run.expect(0).says(&["damaged"]).json(), "built"), ["blas"]);
    assert_eq!(
        with_status(
            &project.json(&["build", "--cache", "cache", "--store", "third"], 0),
            "fetched"
        ),
        ["blas"]
    );

    damage();
    project.run(&["cache", "push", "--cache", "cache"]).expect(0).says(&["pushed"]);
    project
        .run(&["cache", "pull", "blas", "--cache", "cache", "--store", "fourth"])
        .expect(0)
        .says(&["fetched"]);
}

#[test]
fn a_fetched_prefix_is_the_built_one_and_pushing_leaves_the_work_folder() {
    let project = Project::new();
    project.quick_package("blas", "");
    let steps = "install(DIRECTORY DESTINATION include)\nfile(WRITE ${CMAKE_SOURCE_DIR}/home ${CMAKE_INSTALL_PREFIX})";
    project.write("blas/steps.cmake", steps);
    project.run(&["build", "--cache", "cache", "--keep-work"]).expect(0);
    assert_eq!(fs::read_dir(project.path("store/work")).unwrap().count(), 1);

    let run = project.run(&["build", "--cache", "cache", "--store", "second", "--format=json"]);
    let report = run.expect(0).says(&["fetched blas"]).json();
    assert!(prefix(&report, "blas").join("include").is_dir());
    let home = fs::read_to_string(prefix(&report, "blas").join("share/home")).unwrap();
    assert_eq!(Some(&*home), prefix(&report, "blas").to_str());
}

#[test]
fn a_push_fails_if_the_record_of_a_dependency_is_damaged() {
    let project = Project::new();
    project.quick_package("blas", "");
    project.quick_package("solver", "[[dependency]]\nspec = 'blas'");
    project.run(&["build", "solver"]).expect(0);
    let prefixes = fs::read_dir(project.path("store")).unwrap().map(|entry| entry.unwrap());
    let mut blas =
        prefixes.filter(|entry| entry.file_name().to_string_lossy().starts_with("blas-"));
    fs::write(blas.next().unwrap().path().join(".gfxforge/record.json"), "rotten").unwrap();
    let run = project.run(&["cache", "push", "solver", "--cache=cache"]);
    run.expect(1).says(&["failed", "damaged"]);
}
