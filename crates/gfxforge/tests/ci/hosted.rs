use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::engines::{Engine, parse};
use crate::project::{Project, items, succeed};
use crate::{thousand_cells, three_cells, verdicts};

const CI: &str = r#"
[ci]
setup = ["mkdir bin", "echo 'a: \"b\" # c' \"$NOTE\" > set-up"]
install = 'get-it bin'
env = { NOTE = "$HOME ${{ c }}" }
"#;

pub(crate) type Run = fn(&mut Engine, &str);
pub(crate) const ENGINES: [(&str, Run); 2] = [
    ("github", |engine, pipeline| engine.github(pipeline)),
    ("gitlab", |engine, pipeline| engine.gitlab(pipeline)),
];

/// Gives the runners `get-it FOLDER`, which puts the tests' gfxforge there, so that nothing is
/// compiled. Each call adds a line to `../installs`.
pub(crate) fn offer_gfxforge(project: &Project) {
    let built =
        project.script("../built", &format!("exec '{}' \"$@\"", env!("CARGO_BIN_EXE_gfxforge")));
    let installs = project.path("../installs");
    let copy = format!("install -D '{}' \"$1/gfxforge\"", built.display());
    project.script("../image/get-it", &format!("echo \"$*\" >>'{}'\n{copy}", installs.display()));
}

pub(crate) fn grid(engine: &Engine) -> Value {
    serde_json::from_str(&engine.read("report", "gfxforge-ci/grid/grid.json")).unwrap()
}

/// Each cell's BLAS and solver, by where they came from.
pub(crate) fn statuses(grid: &Value) -> Vec<&str> {
    let packages = items(&grid["cells"]).iter().flat_map(|cell| items(&cell["packages"]));
    packages.map(|package| package["status"].as_str().unwrap()).collect()
}

/// Runs the pipeline cold, then again from the engine's caches with a job lost.
fn run_twice((engine_name, run): (&str, Run)) {
    let project = three_cells(CI);
    offer_gfxforge(&project);
    // The whole checkout is this one's source, and what a job adds to it must not change its key.
    let recipe = project.read("recipes/blas.toml");
    project.write("recipes/blas.toml", &recipe.replace("'../blas'", "'..'\nsubdir = 'blas'"));
    std::fs::rename(project.path("recipes/matrix.toml"), project.path("it's $a ${{ b }}.toml"))
        .unwrap();
    let pipeline =
        project.run(&["ci", engine_name, "--file", "it's $a ${{ b }}.toml"]).expect(0).stdout;
    assert!(!pipeline.contains("${{ b"));
    let mut engine = Engine::new(&project);
    run(&mut engine, &pipeline);
    let jobs = ["cell-broken", "cell-fast", "cell-plain", "get-gfxforge", "report", "shared-blas"];
    assert_eq!(engine.passed, jobs.map(|job| (job.to_owned(), true)).into());
    assert_eq!(verdicts(&grid(&engine)), ["fast complete", "plain complete", "broken incomplete"]);
    assert_eq!(
        statuses(&grid(&engine)),
        ["fetched", "built", "fetched", "built", "built", "built"]
    );
    assert_eq!(engine.read("cell-fast", "set-up"), "a: \"b\" # c $HOME ${{ c }}\n");
    assert_eq!(project.read("../installs"), "bin\n");
    assert!(engine.read("report", "gfxforge-ci/grid/grid.xml").contains(r#"tests="3""#));
    if engine_name == "github" {
        assert!(engine.read("report", "summary.md").contains("3 of 3 cells as expected"));
        assert!(engine.read("cell-fast", "summary.md").contains("1 of 1 cell as expected"));
    }

    engine.lost = "cell-plain";
    run(&mut engine, &pipeline);
    assert!(!engine.passed["report"]);
    assert_eq!(verdicts(&grid(&engine)), ["fast complete", "plain unchecked", "broken incomplete"]);
    assert_eq!(statuses(&grid(&engine)), ["fetched"; 4]);
}

#[test]
fn github_jobs_work_with_only_their_artifacts() {
    run_twice(ENGINES[0]);
}

#[test]
fn gitlab_jobs_work_with_only_their_artifacts() {
    run_twice(ENGINES[1]);
}

#[test]
fn a_shared_package_that_fails_shows_as_failed_cells() {
    let project = three_cells(CI);
    offer_gfxforge(&project);
    project.append("blas/CMakeLists.txt", "message(FATAL_ERROR no)");
    let mut engine = Engine::new(&project);
    engine.github(&project.run(&["ci", "github"]).expect(0).stdout);
    assert!(engine.passed.iter().all(|(job, passed)| *passed == (job == "get-gfxforge")));
    assert_eq!(verdicts(&grid(&engine)), ["fast failed", "plain failed", "broken failed"]);
}

#[test]
fn the_matrix_file_sets_how_jobs_run_and_sources_do_not_matter() {
    let project = three_cells(
        "[ci]\nrunner = ['big', 'no']\ncontainer = 'rocm/dev:6.4'\ntimeout_minutes = 90\nversion = '0.3.1'\ninstall = 'true'",
    );
    let print = |engine| project.run(&["ci", engine]).expect(0).stdout;
    let (github, gitlab) = (print("github"), print("gitlab"));
    for (_, job) in parse(&github)["jobs"].as_hash().unwrap() {
        let settings = (
            job["runs-on"][1].as_str(),
            job["container"].as_str(),
            job["timeout-minutes"].as_i64(),
        );
        assert_eq!(settings, (Some("no"), Some("rocm/dev:6.4"), Some(90)));
    }
    let job = &parse(&gitlab)[".gfxforge"];
    let settings =
        [&job["tags"][1], &job["image"], &job["timeout"]].map(|value| value.as_str().unwrap());
    assert_eq!(settings, ["no", "rocm/dev:6.4", "90 minutes"]);
    assert_eq!(job["variables"]["GFXFORGE_VERSION"].as_str(), Some("0.3.1"));

    project.append("blas/code.c", "int more;");
    assert_eq!((print("github"), print("gitlab")), (github, gitlab));
}

#[test]
fn a_thousand_cells_stay_within_the_limits() {
    let project = thousand_cells();
    let plan = project.json(&["ci", "github"], 0);
    let jobs = items(&plan["jobs"]);
    assert!(jobs.len() < 256 && jobs.iter().all(|job| items(&job["needs"]).len() <= 50));
    let cells = Vec::from_iter(jobs.iter().flat_map(|job| items(&job["cells"])));
    let pipeline = plan["pipeline"].as_str().unwrap();
    assert!(
        cells.len() == 1000 && cells.iter().all(|cell| pipeline.contains(cell.as_str().unwrap()))
    );
}

#[test]
fn this_repositorys_workflow_is_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut command = Command::new(env!("CARGO_BIN_EXE_gfxforge"));
    command.env_remove("GFXFORGE_CACHE");
    let generated = succeed(command.args(["ci", "github", "--install-deps"]).current_dir(&root));
    let committed = std::fs::read_to_string(root.join(".github/workflows/matrix.yml")).unwrap();
    assert!(
        generated == committed,
        "run: cargo xtask ci github --install-deps > .github/workflows/matrix.yml"
    );
}

#[test]
fn what_a_hosted_job_may_lack_is_pointed_out() {
    let project = three_cells("");
    let run = project.run(&["ci", "gitlab", "--file", "../my projé/recipes/matrix.toml"]).expect(0);
    assert!(run.stderr.contains("only the checkout"));
    project.append("recipes/matrix.toml", "[ci]\ninstall = 'true'");
    assert_eq!(project.run(&["ci", "gitlab"]).expect(0).stderr, "");
}
