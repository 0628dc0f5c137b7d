//! Generated pipelines, run job by job, and the matrix on a real Slurm.

#![cfg(feature = "builtin-recipes")]

mod action;
mod cluster;
mod engines;
mod hosted;
mod install;
mod linters;
mod merge;
#[allow(dead_code)]
#[path = "../build/remote/mock.rs"]
mod mock;
#[allow(dead_code)]
#[path = "../build/project.rs"]
mod project;
mod remote;
mod sites;
mod slurm;

use project::Project;

const MATRIX: &str = "format = 1
[[cell]]
name = 'fast'
spec = 'solver+fast'
[[cell]]
name = 'plain'
spec = 'solver~fast'
[[cell]]
name = 'broken'
spec = 'solver ^blas~gemm'
expect = 'unresolved-symbol'
";

/// Two cells that share their BLAS, and one that must fail. `more` is added to the matrix file.
fn three_cells(more: &str) -> Project {
    let project = Project::new();
    project.blas_and_solver();
    project.append("recipes/solver.toml", "[variants.fast]\ndefault = false\n");
    project.write("recipes/matrix.toml", &format!("{MATRIX}{more}"));
    project
}

/// A thousand cells, in which each BLAS is shared by eight.
fn thousand_cells() -> Project {
    let project = Project::new();
    let variant = |name: &str, count: usize| {
        let values: Vec<String> = (0..count).map(|n| format!("v{n}")).collect();
        let row: Vec<String> = values.iter().map(|value| format!("{name}={value}")).collect();
        (format!("[variants.{name}]\ndefault = 'v0'\nvalues = {values:?}\n"), format!("{row:?}"))
    };
    let ((tile, tiles), (order, orders)) = (variant("tile", 125), variant("order", 8));
    project.quick_package("blas", &tile);
    project.quick_package("solver", &format!("{order}[[dependency]]\nspec = 'blas'"));
    let matrix = format!(
        "format = 1\n[[matrix]]\nrows = [['solver'], {orders}, {}]\n",
        tiles.replace("tile", "^blas tile")
    );
    project.write("recipes/matrix.toml", &matrix);
    project
}

/// Each cell's name and verdict.
fn verdicts(report: &serde_json::Value) -> Vec<String> {
    let cell =
        |cell: &serde_json::Value| format!("{} {}", cell["name"], cell["verdict"]).replace('"', "");
    project::items(&report["cells"]).iter().map(cell).collect()
}
