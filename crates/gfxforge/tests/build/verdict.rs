//! What `build` and `matrix` make of their recipes' promises, and of waivers and `--deny`.

use std::time::Duration;

use crate::project::{Project, findings, items};

fn declare(project: &Project, name: &str, line: &str) {
    let recipe = format!("recipes/{name}.toml");
    project.write(&recipe, &format!("{line}\n{}", project.read(&recipe)));
}

#[test]
fn a_package_of_headers_passes_when_its_recipe_says_so() {
    let project = Project::new();
    let cmake = "cmake_minimum_required(VERSION 3.20)\nproject(prim NONE)\n";
    project
        .write("prim/CMakeLists.txt", &format!("{cmake}install(FILES prim.h DESTINATION include)"));
    project.write("prim/prim.h", "#pragma once");
    project.recipe("prim", "cmake", "");
    project.run(&["build", "prim"]).expect(1).says(&["missing-contents", "contains = \"files\""]);
    declare(&project, "prim", "contains = 'files'");
    project.run(&["build", "prim"]).expect(0);
    project.write("prim/CMakeLists.txt", &format!("{cmake}install(CODE \"\")"));
    assert_ne!(project.run(&["build", "prim"]).status, Some(0));
}

#[test]
fn a_package_that_only_forwards_its_targets_says_so() {
    let project = Project::new();
    project.quick_package("wrap", "[variants.amdgpu_target]\nauto = ['gfx90a']");
    assert_eq!(findings(&project.json(&["build"], 1), "missing-target", "file"), ["wrap"]);
    declare(&project, "wrap", "contains = 'host-code'");
    project.json(&["build"], 0);
}

#[test]
fn a_consumer_that_opens_its_blas_is_checked() {
    let project = Project::new();
    project.blas_and_solver();
    project.c_package(
        "solver",
        "#include <dlfcn.h>\nvoid* solve(void) { return dlsym(dlopen(\"libblas.so\", 1), \"sgemm\"); }",
        None,
        "[[dependency]]\nspec = 'blas'\n[[consumes]]\nfrom = 'blas'\nopens = 'libblas.so'\nsymbols = ['sgemm']",
    );
    project.json(&["build"], 0);
    assert_eq!(
        findings(&project.json(&["build", "~gemm"], 1), "unresolved-symbol", "symbol"),
        ["sgemm"]
    );
}

#[test]
fn a_variant_that_did_nothing_fails_also_when_its_build_is_reused() {
    let project = Project::new();
    let variant =
        "defines = { WITH_TENSIL = '{variant.tensile}' }\n[variants.tensile]\ndefault = true";
    project.quick_package("blas", variant);
    for _ in 0..2 {
        project.run(&["build", "~tensile"]).expect(1).says(&[
            "unused-define",
            "WITH_TENSIL",
            "tensile",
        ]);
    }
    project.write("blas/steps.cmake", "option(WITH_TENSIL \"\" ON)\nif(WITH_TENSIL)\nendif()");
    project.run(&["build", "~tensile"]).expect(0);
}

#[test]
fn a_misspelt_define_fails_also_where_it_is_left_out_or_hidden() {
    let project = Project::new();
    let build = |define: &str, spec: &str| {
        let case = format!("[[build.case]]\nwhen = '+tensile'\ndefines = {{ {define} = 'ON' }}");
        let rest = "env = { HIDDEN = 'variables' }\n[variants.tensile]\ndefault = true";
        project.quick_package("blas", &format!("{rest}\n{case}"));
        project.run(&["build", spec])
    };
    project.write("blas/steps.cmake", "set(part TENSILE)\nif(WITH_${part})\nendif()");
    for spec in ["+tensile", "~tensile"] {
        build("WITH_TENSIL", spec).expect(1).says(&["unused-define", "WITH_TENSIL"]);
        build("WITH_TENSILE", spec).expect(0);
    }
}

const WAIVER: &str =
    "[[waiver]]\ncode = 'unused-define'\nsymbol = 'OLD'\nreason = 'Older releases read it'\n";

#[test]
fn warnings_show_and_can_be_denied_or_waived() {
    let project = Project::new();
    project.quick_package("blas", "[variants.old]\ndefault = true\n[[build.case]]\nwhen = '+old'\ndefines = { OLD = 'ON', CMAKE_INSTALL_MESSAGE = 'NEVER' }");
    project.write("recipes/accepted.toml", WAIVER);
    let matrix = |top: &str| {
        project.write(
            "recipes/matrix.toml",
            &format!("format = 1\n{top}\n[[matrix]]\nrows = [['+old', '~old']]"),
        );
    };
    matrix("");
    let (deny, waive) = ("--deny=unused-define", "--waivers=recipes/accepted.toml");
    for command in ["build", "matrix"] {
        project.run(&[command]).expect(0).says(&["warning: unused-define", "OLD"]);
        project.run(&[command, deny]).expect(1);
        let report = project.json(&[command, deny, waive, "--deny=unused-waiver"], 0);
        assert_eq!(report["cells"][0]["waived"][0]["reason"], "Older releases read it");
    }
    matrix("deny = ['unused-define', 'unused-waiver']");
    project.run(&["matrix"]).expect(1);
    matrix("deny = ['unused-define', 'unused-waiver']\nwaivers = 'accepted.toml'");
    project.run(&["matrix", waive]).expect(0);

    // A waiver is unused only if the whole matrix has no use for it.
    project.append("recipes/accepted.toml", &WAIVER.replace("OLD", "OTHER"));
    project.run(&["matrix"]).expect(1).says(&["accepted.toml:6"]);
    project.run(&["matrix", "--shard", "1/2"]).expect(0);
    matrix("deny = ['unused-defines']");
    project.run(&["matrix"]).expect(2).says(&["matrix.toml:2", "did you mean `unused-define`"]);
}

#[test]
fn an_expected_failure_hides_no_other() {
    let project = Project::new();
    project.blas_and_solver();
    project.append("recipes/solver.toml", "[[contract]]\nsymbols = ['factor']\n");
    let run = |expect: &str| {
        project.write(
            "recipes/matrix.toml",
            &format!("format = 1\n[[cell]]\nspec = '~gemm'\nexpect = {expect}"),
        );
        project.run(&["matrix"])
    };
    run("'unresolved-symbol'").expect(1).says(&["and also with missing-export"]);
    run("['unresolved-symbol', 'missing-export']").expect(0);
}

#[test]
fn a_run_that_ends_early_leaves_no_older_pass() {
    let project = Project::new();
    project.quick_package("blas", "");
    project.write("recipes/matrix.toml", "format = 1\n[[cell]]\nspec = 'blas'");
    let shard = ["matrix", "--shard", "1/1", "--report", "json=reports/1.json"];
    let merge = |status| project.json(&["ci", "merge", "reports"], status);
    let pass = || {
        project.write("blas/steps.cmake", "");
        project.quick_package("blas", "");
        project.run(&shard).expect(0);
        assert_eq!(items(&merge(0)["cells"]).len(), 1);
    };
    pass();
    project.append("recipes/blas.toml", "[[patch]]\nfile = 'gone.patch'\n");
    project.run(&shard).expect(2);
    assert!(project.read("reports/1.json").contains("gone.patch"));
    merge(2);

    pass();
    let started = project.path("started");
    let wait = format!("file(TOUCH \"{}\")\nexecute_process(COMMAND sleep 5)", started.display());
    project.write("blas/steps.cmake", &wait);
    let mut child = project.command(&shard).spawn().unwrap();
    while !started.exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(20));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    merge(2);

    // The merged report may be one of its own inputs.
    pass();
    project.run(&["ci", "merge", "reports", "--report", "json=reports/1.json"]).expect(0);
}
