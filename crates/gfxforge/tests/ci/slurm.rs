use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::cluster::{Cluster, wait_until};
use crate::project::{Project, Run, succeed};
use crate::{three_cells, verdicts};

/// Adds a cell, `slow`, whose build makes the file `started` and then waits.
fn with_a_slow_cell(cell: &str) -> Project {
    let project = three_cells(&format!("[[cell]]\nname = 'slow'\nspec = 'sleeper'\n{cell}"));
    project.quick_package("sleeper", "");
    let started = project.path("started");
    let steps =
        format!("file(TOUCH \"{}\")\nexecute_process(COMMAND sleep 600)", started.display());
    project.write("sleeper/steps.cmake", &steps);
    project
}

/// Starts `matrix --slurm`, and returns once the slow cell is being built.
fn start(project: &Project, cluster: &Cluster, cells: &[&str]) -> Child {
    let mut command = project.command(&["matrix", "--slurm", "--format", "json"]);
    command.args(cells).env("SLURM_CONF", cluster.settings());
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until("the slow cell starts", || project.path("started").exists());
    child
}

#[test]
#[ignore = "full tier: needs Slurm"]
fn slurm_gives_the_grid_of_a_local_run() {
    let (project, cluster) = (three_cells(""), Cluster::start());
    project.write(
        "recipes/blas.toml",
        &project.read("recipes/blas.toml").replace("[build]", "[build]\nmemory = '1500M'"),
    );
    let mut command = project.command(&[
        "matrix",
        "--slurm",
        "--store",
        "100% shared",
        "--report",
        "json=slurm.json",
    ]);
    let on_slurm =
        Run::of(command.env("SLURM_CONF", cluster.settings())).expect(0).says(&["(4/4)"]);
    assert_eq!(on_slurm.stdout, project.run(&["matrix"]).expect(0).stdout);
    // The shared job ended before the cells' jobs looked for its package.
    assert_eq!(project.read("slurm.json").matches("\"reused\"").count(), 2);
    assert_eq!(cluster.ask("squeue -h -t all -S i -o %m"), "1500M\n2G\n2G\n2G");

    let mut command = project.command(&["matrix", "--slurm", "--memory", "64G"]);
    Run::of(command.env("SLURM_CONF", cluster.settings()))
        .expect(2)
        .says(&["--mem=65536M", "[ci.slurm]"]);
}

#[test]
#[ignore = "full tier: needs Slurm"]
fn the_printed_script_submits_the_jobs_and_merges_their_reports() {
    let (project, cluster) = (three_cells(""), Cluster::without_memory());
    let script = project.write("submit.sh", &project.run(&["ci", "slurm"]).expect(0).stdout);
    let programs = Path::new(env!("CARGO_BIN_EXE_gfxforge")).parent().unwrap();
    let mut shell = Command::new("sh");
    shell.arg(script).current_dir(&project.root).env("SLURM_CONF", cluster.settings());
    let said = succeed(
        shell.env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap())),
    );
    wait_until("the jobs end", || cluster.ask("squeue -h").is_empty());
    let log = project.read(said.split_whitespace().last().unwrap());
    assert!(log.starts_with("passed: 3 of 3 cells as expected"), "{log}");

    let mut command = project.command(&["matrix", "--slurm", "--cell=fast"]);
    Run::of(command.env("SLURM_CONF", cluster.settings())).expect(0).says(&["refused --mem=2048M"]);
}

#[test]
#[ignore = "full tier: needs Slurm"]
fn a_cancelled_job_is_not_checked() {
    let (project, cluster) = (with_a_slow_cell(""), Cluster::start());
    let child = start(&project, &cluster, &["--cell=fast", "--cell=slow"]);
    cluster.ask("scancel --name=gfxforge-cell-slow");
    let run = Run::from(child.wait_with_output().unwrap()).expect(2).says(&["ended as CANCELLED"]);
    assert_eq!(verdicts(&run.json()), ["fast complete", "slow unchecked"]);
}

#[test]
#[ignore = "full tier: needs Slurm"]
fn ctrl_c_cancels_running_and_waiting_jobs() {
    let project = with_a_slow_cell("[[cell]]\nname = 'after'\nspec = 'user'");
    project.quick_package("user", "[[dependency]]\nspec = 'sleeper'");
    let cluster = Cluster::start();
    let child = start(&project, &cluster, &["--cell=slow", "--cell=after"]);
    wait_until("the cells wait", || {
        cluster.ask("squeue -h -t pending -o %r") == "Dependency\nDependency"
    });
    succeed(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]));
    let run = Run::from(child.wait_with_output().unwrap()).expect(2).says(&["cancelled the jobs"]);
    assert_eq!(verdicts(&run.json()), ["slow unchecked", "after unchecked"]);
    wait_until("the jobs are cancelled", || {
        cluster.ask("squeue -h -t all -o %T") == ["CANCELLED"; 3].join("\n")
    });
}

#[test]
#[ignore = "full tier: needs Slurm"]
fn cells_that_ask_for_the_same_are_one_array() {
    let (project, cluster) = (crate::sites::five_cells(""), Cluster::start());
    let mut command = project.command(&["matrix", "--slurm", "--store", "100% shared"]);
    command.env("SLURM_CONF", cluster.settings());
    // None of a user's defaults may change what is submitted.
    command.envs([("SBATCH_EXPORT", "NONE"), ("SBATCH_WAIT", "1"), ("SBATCH_ARRAY_INX", "0-1")]);
    Run::of(&mut command).expect(0).says(&["as job 2_4", "(6/6)", "5 of 5 cells as expected"]);
    let listed = cluster.ask("squeue -h -r -t all -S i -o %i");
    assert_eq!(Vec::from_iter(listed.lines()), ["1", "2_0", "2_1", "2_2", "2_3", "2_4"]);
}

#[test]
fn without_slurm_the_error_says_what_is_needed() {
    let project = three_cells("");
    let mut command = project.command(&["matrix", "--slurm"]);
    Run::of(command.env("PATH", "")).expect(2).says(&["needs Slurm's commands on PATH"]);
}
