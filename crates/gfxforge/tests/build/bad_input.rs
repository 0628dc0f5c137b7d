use crate::project::Project;

#[test]
fn an_unknown_name_exits_2_with_the_nearest_valid_one() {
    let project = Project::new();
    project.quick_package(
        "blas",
        "[variants.tensile]\ndefault = true\n[variants.amdgpu_target]\nauto = ['gfx90a']",
    );
    let cases: [(&[&str], &[&str]); 6] = [
        (&["build", "--target", "gfx90aa"], &["--target", "gfx90a"]),
        (&["build", "blas~tensil"], &["tensile"]),
        (&["build", "blaz"], &["blas"]),
        (&["build", "--target", "gfx90a,cpu"], &["different backends"]),
        (&["build", "%gcc@1"], &["gcc"]),
        (&["build", "--jobs", "none"], &["--jobs"]),
    ];
    for (arguments, parts) in cases {
        project.run(arguments).expect(2).says(parts);
        assert!(project.json(arguments, 2)["error"].as_str().unwrap().contains(parts[0]));
    }
    assert_eq!(project.prefixes(), [""; 0]);
}

#[test]
fn an_unknown_recipe_key_is_shown_in_its_place() {
    let project = Project::new();
    project.quick_package("blas", "defnies = {}");
    project.run(&["build"]).expect(2).says(&["blas.toml:9", "defines"]);
}

#[test]
fn a_dependency_cycle_is_refused() {
    let project = Project::new();
    project.quick_package("hen", "[[dependency]]\nspec = 'egg'");
    project.quick_package("egg", "[[dependency]]\nspec = 'hen'");
    project.run(&["build", "hen"]).expect(2).says(&["cycle"]);
    assert_eq!(project.prefixes(), [""; 0]);
}

#[test]
fn a_source_that_is_not_there_names_its_recipe() {
    let project = Project::new();
    project.recipe("blas", "cmake", "");
    project.run(&["build"]).expect(2).says(&["blas.toml"]);
}

#[test]
fn a_declared_toolchain_that_does_not_work_is_not_passed_over() {
    let project = Project::new();
    project.quick_package("blas", "");
    project.watched_compiler();
    project.script("bin/watched", "echo out of order; exit 3");
    project.run(&["build"]).expect(2).says(&["watched", "out of order"]);
}
