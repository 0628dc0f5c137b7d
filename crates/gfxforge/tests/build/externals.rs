use std::process::Command;

use crate::project::{Project, findings, succeed, with_status};

fn install_blas(project: &Project, code: &str) {
    let source = project.write("rocm/lib/code.c", code);
    succeed(
        Command::new("cc")
            .args(["-shared", "-Wl,-soname,libblas.so"])
            .arg(&source)
            .arg("-o")
            .arg(source.with_file_name("libblas.so")),
    );
}

#[test]
fn an_external_is_fingerprinted_and_verified_among_its_neighbours() {
    let project = Project::new();
    project.blas_and_solver();
    project.write("rocm/.info/version", "6.4.0");
    project.write("rocm/lib/libneighbour.so", "\x7fELF, and damaged");
    let site = format!(
        "format = 1\n[[external]]\nspec = 'blas@1.0+gemm'\nprefix = '{}'\nbuildable = false\n",
        project.path("rocm").display()
    );
    project.write("recipes/site.toml", &site);

    install_blas(&project, "int sger(int x) { return x; } int sgemm(int x) { return x; }");
    let report = project.json(&["build"], 0);
    assert_eq!(with_status(&report, "external"), ["blas"]);
    project.write("rocm/lib/libneighbour.so", "upgraded");
    assert_eq!(with_status(&project.json(&["build"], 0), "reused"), ["solver"]);

    install_blas(&project, "int sger(int x) { return x; }");
    let report = project.json(&["build"], 1);
    assert_eq!(with_status(&report, "built"), ["solver"]);
    assert_eq!(findings(&report, "unresolved-symbol", "symbol"), ["sgemm"]);
}

#[test]
fn reading_a_large_external_shows_progress() {
    use std::io::BufRead;

    let project = Project::new();
    project.quick_package("app", "[[dependency]]\nspec = 'big'");
    // It has no blocks, and would take minutes to read.
    std::fs::File::create(project.write("big/data", "")).unwrap().set_len(500_000_000_000).unwrap();
    project
        .write("recipes/site.toml", "format = 1\n[[external]]\nspec = 'big@1'\nprefix = '../big'");
    let mut build =
        project.command(&["build"]).stderr(std::process::Stdio::piped()).spawn().unwrap();
    let mut lines = std::io::BufReader::new(build.stderr.take().unwrap()).lines().take(5);
    let has_said =
        lines.any(|line| line.unwrap().starts_with("reading the external big: 0 of 500000 MB"));
    build.kill().unwrap();
    build.wait().unwrap();
    assert!(has_said);
}
