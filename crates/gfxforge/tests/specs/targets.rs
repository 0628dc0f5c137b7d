//! The words of `--target` that depend on this machine or on the recipes.

use crate::project::{Project, Run};

/// A package that lists gfx908 and gfx90a, on a machine whose node 1 is a gfx1031.
fn project() -> Project {
    let project = Project::new();
    project.quick_package("p", "[variants.amdgpu_target]\nauto = ['gfx908', 'gfx90a']");
    project.write("topology/nodes/0/properties", "gfx_target_version 0\n");
    project.write("topology/nodes/1/properties", "gfx_target_version 100301\n");
    project
}

#[test]
fn native_is_this_machines_gpu_and_all_is_the_recipes_list() {
    let project = project();
    let spec = |target| project.run(&["spec", "p", "--target", target]);
    spec("native").expect(0).says(&["amdgpu_target=gfx1031 "]);
    spec("Native;gfx942").expect(0).says(&["gfx1031", "gfx942"]);
    spec("ALL").expect(0).says(&["amdgpu_target=gfx908,gfx90a "]);
    spec("all,gfx942").expect(2).says(&["`all` stands alone"]);
    project.run(&["verify", "any.so", "--target", "all"]).expect(2).says(&["is for builds"]);

    project.write("topology/nodes/1/properties", "gfx_target_version 0\n");
    spec("native").expect(2).says(&["no AMD GPU", "gfx90a"]);
    project.quick_package("p", "[variants.amdgpu_target]");
    spec("all").expect(2).says(&["`all`", "`auto` list"]);
}

#[test]
fn an_override_renames_each_gpu_or_one_node_and_makes_none() {
    let project = project();
    let spec = |variables: &[(&str, &str)]| {
        Run::of(project.command(&["spec", "p"]).envs(variables.iter().copied())).expect(0)
    };
    let every = ("HSA_OVERRIDE_GFX_VERSION", "10.3.0");
    spec(&[]).says(&["amdgpu_target=gfx1031 "]);
    spec(&[every]).says(&["amdgpu_target=gfx1030 "]);
    spec(&[every, ("HSA_OVERRIDE_GFX_VERSION_1", "11.0.0")]).says(&["amdgpu_target=gfx1100 "]);
    project.write("topology/nodes/1/properties", "gfx_target_version 0\n");
    spec(&[every]).says(&["amdgpu_target=gfx908,gfx90a "]);
}

#[test]
fn a_recipes_test_runs_under_the_override_that_gave_it_a_gpu() {
    let project = project();
    let test = "[test]\ncommand = ['printenv', 'HSA_OVERRIDE_GFX_VERSION']\ngpu = true";
    project.quick_package("p", test);
    project.write("recipes/matrix.toml", "format = 1\n[[matrix]]\nrows = [['p']]\n");
    let outcome = |variable, status| {
        let mut matrix = project.command(&["matrix", "--test", "--format=json"]);
        let report = Run::of(matrix.env(variable, "10.3.0")).expect(status).json();
        report["cells"][0]["tests"][0]["outcome"].clone()
    };
    assert_eq!(outcome("UNRELATED", 1), "failed");
    assert_eq!(outcome("HSA_OVERRIDE_GFX_VERSION", 0), "passed");
}
