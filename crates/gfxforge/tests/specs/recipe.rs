//! `gfxforge recipe`.

use crate::project::{Project, items};

#[test]
fn check_reports_each_broken_file_and_each_cycle() {
    let project = Project::new();
    project.run(&["recipe", "check"]).expect(2).says(&["no recipe to check"]);
    project.quick_package("a", "[[dependency]]\nspec = 'b'");
    project.quick_package("b", "");
    project
        .run(&["recipe", "check", "recipes"])
        .expect(0)
        .says(&["recipes: 2, errors: 0, warnings: 0"]);

    project.write("recipes/matrix.toml", "[[cell]]\nspec = 'a+x'");
    project.run(&["recipe", "check"]).expect(1).says(&["recipes/matrix.toml:2"]);
    project.quick_package("b", "[[dependency]]\nspec = 'a'");
    project.run(&["recipe", "check"]).expect(1).says(&["cycle: a -> b -> a"]);

    project.quick_package("a", "defins = {}");
    project.quick_package("b", "memory = 'lots'");
    let report = project.json(&["recipe", "check"], 1);
    let files: Vec<_> = items(&report["findings"]).iter().map(|finding| &finding["file"]).collect();
    assert_eq!(files, ["recipes/a.toml", "recipes/b.toml"]);
    assert_eq!(report["findings"][0]["line"], 9);
}

#[test]
fn the_checkouts_own_recipes_are_clean() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../recipes");
    Project::new().run(&["recipe", "check", folder]).expect(0).says(&["errors: 0, warnings: 0"]);
}

#[test]
fn new_drafts_a_cmake_project() {
    let project = Project::new();
    project.quick_package("base", "");
    project.write(
        "src dir/CMakeLists.txt",
        r#"# option(IGNORED "" ON)
        PROJECT(MyBlas VERSION 2.1 DESCRIPTION "A \"fast\" (really) BLAS" LANGUAGES CXX HIP)
        #[[ option(ALSO_IGNORED "" ON)
        ]]
        option(MYBLAS_WITH_TENSILE "Kernel library" ON)
        option(BUILD_TESTS "Tests")
        set(MYBLAS_GPU_ARCHS gfx906 CACHE STRING "")
        find_package(hip REQUIRED)
        find_package(Base)
        find_package(rocprim)"#,
    );
    project.run(&["recipe", "new", "src dir"]).expect(0).says(&["recipes/myblas.toml"]);
    let recipe = project.read("recipes/myblas.toml");
    for part in [
        "path = \"../src dir\"",
        "language = \"hip\"",
        "target_variable = \"MYBLAS_GPU_ARCHS\"",
        "# spec = \"rocprim\"",
    ] {
        assert!(recipe.contains(part), "no {part} in:\n{recipe}");
    }
    project.run(&["recipe", "check"]).expect(0).says(&["warnings: 0"]);
    project
        .run(&["spec", "myblas"])
        .expect(0)
        .says(&["myblas@2.1+tensile~tests amdgpu_target=gfx90a", "^base"]);

    project.run(&["recipe", "new", "src dir"]).expect(2).says(&["cannot write", "--print"]);
    assert_eq!(project.read("recipes/myblas.toml"), recipe);
    project
        .run(&["recipe", "new", "recipes"])
        .expect(2)
        .says(&["no CMakeLists.txt and no Cargo.toml"]);
}

#[test]
fn new_drafts_a_cargo_package_that_builds() {
    let project = Project::new();
    project.write("tree/Cargo.toml", "[workspace]\nmembers = ['lu']");
    project.write(
        "tree/lu/Cargo.toml",
        "[package]\nname = 'lu'\nversion = '0.3.0'\n[features]\ndefault = ['pivot']\npivot = []",
    );
    project.write("tree/lu/src/main.rs", r#"fn main() { print!("{}", cfg!(feature = "pivot")) }"#);
    project.run(&["recipe", "new", "tree"]).expect(2).says(&["one member: lu"]);
    project.run(&["recipe", "new", "tree/lu"]).expect(0);
    project.run(&["spec", "lu"]).expect(0).says(&["lu@0.3.0+pivot"]);
    assert_eq!(project.run(&["run", "lu~pivot", "--", "lu"]).expect(0).stdout, "false");
}
