use serde_json::Value;

use crate::project::{Project, items};

fn column<'a>(report: &'a Value, key: &str) -> Vec<&'a str> {
    items(&report["cells"]).iter().map(|cell| cell[key].as_str().unwrap()).collect()
}

#[test]
fn an_expected_failure_must_fail_and_with_its_code() {
    let project = Project::new();
    project.blas_and_solver();
    let run = |spec: &str, code: &str, status: i32| {
        project.write("recipes/matrix.toml", &format!("format = 1\n[[cell]]\nspec = '{spec}'\nexpect = '{code}'\n[[cell]]\nspec = 'blas'\n"));
        column(&project.json(&["matrix"], status), "verdict").join(" ")
    };
    assert_eq!(run("~gemm", "unresolved-symbol", 0), "incomplete complete");
    assert_eq!(run("~gemm", "complete", 1), "incomplete complete");
    assert_eq!(run("~gemm", "missing-target", 1), "incomplete complete");
    assert_eq!(run("+gemm", "unresolved-symbol", 1), "complete complete");
    project.write("solver/code.c", "no C at all");
    assert_eq!(run("~gemm", "unresolved-symbol", 1), "failed complete");
}

#[test]
fn shards_are_even_cover_the_matrix_and_keep_a_target_together() {
    let project = Project::new();
    project.quick_package(
        "blas",
        "[variants.tensile]\ndefault = true\n[variants.amdgpu_target]\nauto = ['gfx90a']",
    );
    let rows = "[['+tensile', '~tensile'], ['amdgpu_target=gfx906', 'amdgpu_target=gfx908', 'amdgpu_target=gfx90a']]";
    project.write("recipes/matrix.toml", &format!("format = 1\n[[matrix]]\nrows = {rows}\n"));
    let mut targets = Vec::new();
    for shard in ["1/3", "2/3", "3/3"] {
        let report = project.json(&["matrix", "--list", "--shard", shard], 0);
        let ends: Vec<&str> =
            column(&report, "name").iter().map(|name| name.rsplit('-').next().unwrap()).collect();
        assert!(ends.len() == 2 && ends[0] == ends[1], "{ends:?}");
        targets.push(ends[0].to_owned());
    }
    targets.sort();
    assert_eq!(targets, ["gfx906", "gfx908", "gfx90a"]);
    project.run(&["matrix", "--shard", "4/3"]).expect(2);
    project.run(&["matrix", "--cell", "tensile-gfx90"]).expect(2).says(&["did you mean"]);
}

#[test]
fn cells_keep_their_order_and_the_first_impossible_one_is_named() {
    let project = Project::new();
    let sizes: Vec<_> = (0..100).map(|size| format!("size={size}")).collect();
    project.write("recipes/matrix.toml", &format!("format = 1\n[[matrix]]\nrows = [{sizes:?}]\n"));
    let variant =
        format!("[variants.size]\ndefault = '0'\nvalues = {:?}\n", Vec::from_iter(0..100));
    project.quick_package("blas", &variant);
    assert_eq!(column(&project.json(&["matrix", "--list"], 0), "spec"), sizes);

    // A second thread starts at the middle, and so meets its conflict first.
    let conflicts = "[[conflict]]\nspec = 'size=49'\n[[conflict]]\nspec = 'size=50'\n";
    project.quick_package("blas", &(variant + conflicts));
    project.run(&["matrix", "--list"]).expect(2).says(&["size=49"]);
}

#[test]
fn locked_refuses_drift() {
    let project = Project::new();
    project.quick_package("blas", "[variants.fast]\ndefault = true");
    project.write("recipes/matrix.toml", "format = 1\n[[matrix]]\nrows = [['+fast', '~fast']]\n");
    project.run(&["matrix", "--locked"]).expect(2).says(&["matrix --lock"]);
    project.run(&["matrix", "--lock", "--report", "json=out"]).expect(2).says(&["--report"]);
    project.run(&["matrix", "--list", "-j2"]).expect(2).says(&["--jobs"]);
    project.run(&["matrix", "--lock"]).expect(0);
    project.run(&["matrix", "--locked", "--shard", "1/2"]).expect(0);
    project.write("blas/notes", "");
    project.run(&["matrix", "--locked"]).expect(2).says(&["drifted", "source"]);
    assert_eq!(project.prefixes(), ["blas"]);
}

#[test]
fn tests_run_in_the_build_folder_and_need_their_gpu() {
    let project = Project::new();
    let build = "[variants.good]\ndefault = true\n[variants.gpu]\ndefault = false\n\
                 [test]\ncommand = ['grep', '-q', 'GOOD:.*=ON', 'CMakeCache.txt']\ngpu = '+gpu'\n\
                 [build.defines]\nGOOD = '{variant.good}'";
    project.quick_package("blas", build);
    project.write("blas/steps.cmake", "message(STATUS \"${GOOD}\")");
    project.write(
        "recipes/matrix.toml",
        "format = 1\n[[matrix]]\nrows = [['+good', '~good', '+gpu']]\n",
    );
    project.json(&["matrix"], 0);
    let outcomes = || {
        let report = project.json(&["matrix", "--test"], 1);
        items(&report["cells"])
            .iter()
            .map(|cell| cell["tests"][0]["outcome"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    if !std::path::Path::new("/dev/nvidiactl").exists() {
        assert_eq!(outcomes(), "passed failed skipped");
    }
    project.write("topology/nodes/1/properties", "gfx_target_version 90010\n");
    assert_eq!(outcomes(), "passed failed passed");
}

#[test]
fn one_package_of_the_cells_can_be_built_ahead() {
    let project = Project::new();
    project.quick_package("base", "");
    project.quick_package("top", "[variants.fast]\ndefault = true\n[[dependency]]\nspec = 'base'");
    project.write("recipes/matrix.toml", "format = 1\n[[matrix]]\nrows = [['+fast', '~fast']]\n");
    project.run(&["matrix", "--package", "base"]).expect(0);
    assert_eq!(project.prefixes(), ["base"]);
}
