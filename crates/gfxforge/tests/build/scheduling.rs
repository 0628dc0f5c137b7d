use crate::project::Project;

/// A package of `jobs` jobs. Each notes its start and end, and waits a while for `peers` to start.
fn busy_package(project: &Project, name: &str, jobs: usize, peers: usize, build: &str) {
    let body = format!(
        "echo + >>\"$1\"\nfor _ in $(seq 500); do [ \"$(grep -c + \"$1\")\" -ge {peers} ] && break; sleep 0.02; done\nsleep 0.2\necho - >>\"$1\""
    );
    let (job, notes) = (project.script("bin/job", &body), project.path("notes"));
    project.quick_package(name, build);
    let target = |at| {
        format!(
            "add_custom_target(job{at} ALL \"{}\" \"{}\" VERBATIM)\n",
            job.display(),
            notes.display()
        )
    };
    project.write(&format!("{name}/steps.cmake"), &(0..jobs).map(target).collect::<String>());
}

fn most_at_once(project: &Project) -> i32 {
    let steps = project
        .read("notes")
        .lines()
        .map(|line| if line == "+" { 1 } else { -1 })
        .collect::<Vec<_>>();
    (1..=steps.len()).map(|count| steps[..count].iter().sum()).max().unwrap()
}

#[test]
fn packages_run_side_by_side_under_one_job_limit() {
    let project = Project::new();
    for name in ["a", "b", "c"] {
        busy_package(&project, name, 2, 4, "");
    }
    project.run(&["build", "-j4"]).expect(0);
    assert_eq!(most_at_once(&project), 4);
}

#[test]
fn the_memory_budget_holds_back_a_hungry_package() {
    let project = Project::new();
    busy_package(&project, "kernels", 5, 2, "memory = '3G'");
    project.run(&["build", "-j5", "--memory", "7G"]).expect(0);
    assert_eq!(most_at_once(&project), 2);
}

#[test]
fn timings_come_as_a_table_and_a_chart() {
    let project = Project::new();
    project.quick_package("blas", "");
    project.run(&["build", "--timings=chart.html"]).expect(0).says(&["configure", "chart.html"]);
    assert!(project.read("chart.html").contains("blas/"));
}
