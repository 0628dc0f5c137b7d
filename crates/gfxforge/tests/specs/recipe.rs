//! `gfxforge recipe check`.

use serde_json::Value;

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
fn check_warns_of_hip_with_no_targets() {
    let project = Project::new();
    let warnings = |cmake: &str, top: &str, build: &str| {
        project
            .write("a/CMakeLists.txt", &format!("project(a CXX)\nadd_library(a a.cpp)\n{cmake}"));
        project.recipe("a", "cmake", build);
        project.write("recipes/a.toml", &format!("{top}\n{}", project.read("recipes/a.toml")));
        let report = project.json(&["recipe", "check"], 0);
        let is_about_hip = |finding: &&Value| finding["message"].as_str().unwrap().contains("HIP");
        items(&report["findings"]).iter().filter(is_about_hip).count()
    };
    let (host, device) = ("find_package(hip)", "target_link_libraries(a hip::device)");
    let optional = "option(HIP \"\" OFF)\nif(HIP)\nenable_language(HIP)\nendif()";
    assert_eq!(warnings("", "", ""), 0);
    assert_eq!(warnings(device, "", ""), 1);
    assert_eq!(warnings(device, "", "[variants.amdgpu_target]\nauto = ['gfx90a']"), 0);
    assert_eq!(warnings(device, "contains = 'host-code'", ""), 1);
    assert_eq!(warnings(host, "", ""), 1);
    assert_eq!(warnings(host, "contains = 'host-code'", ""), 0);
    assert_eq!(warnings(optional, "", ""), 0);
    assert_eq!(warnings(optional, "", "defines = { HIP = true }"), 1);
    let varied = "defines = { HIP = '{variant.hip}' }\n[variants.hip]\ndefault = false";
    assert_eq!(warnings(optional, "", varied), 1);

    project.write("a/Makefile", "all:\n\thipcc a.hip");
    project.write("a/a.hip", "__global__ void kernel() {}");
    project.recipe("a", "make", "");
    project.run(&["recipe", "check"]).expect(0).says(&["a uses HIP", "[variants.amdgpu_target]"]);
}

#[test]
fn check_judges_each_of_many_recipes_by_itself() {
    let project = Project::new();
    project.write("source/CMakeLists.txt", "project(a NONE)");
    let recipe =
        |name: &str, rest: &str| project.recipe_from(name, "path = '../source'", "cmake", rest);
    let switch = "defines = { X = '{variant.x}' }\n[variants.x]\ndefault = true";
    for number in 0..40 {
        recipe(&format!("p{number}"), &format!("[[dependency]]\nspec = 'p{}'", number + 1));
    }
    recipe("p40", switch);
    // These two cannot be in one graph, and each moves a default that is not its own.
    recipe("with", "[[dependency]]\nspec = 'p40+x'");
    recipe("without", "[[dependency]]\nspec = 'p40~x'");
    project.run(&["recipe", "check"]).expect(0).says(&["recipes: 43, errors: 0, warnings: 0"]);

    recipe("moved", &format!("{switch}\n[[conflict]]\nspec = '+x'"));
    recipe("untargeted", "[variants.amdgpu_target]");
    recipe("p39", &format!("{switch}\n[[conflict]]\nspec = '+x'\n[[conflict]]\nspec = '~x'"));
    let expected = ["a rule moves `x`", "no `auto` list", "p39", "errors: 1, warnings: 2"];
    project.run(&["recipe", "check"]).expect(1).says(&expected);
}
