use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use crate::project::{Project, Run, succeed, wait_until, with_status};

fn start(project: &Project) -> Child {
    let mut command = project.command(&["build", "--format=json"]);
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn is_running(pid: &str) -> bool {
    let state = fs::read_to_string(format!("/proc/{}/stat", pid.trim()));
    state.is_ok_and(|line| !line.rsplit(") ").next().unwrap().starts_with('Z'))
}

/// Starts a build whose compiler ignores polite signals, and returns once that is running.
fn stuck_build(project: &Project, recipe: &str) -> (Child, String) {
    let pid = project.path("pid");
    let compiler = project.script(
        "bin/slow",
        &format!("trap '' INT TERM\necho $$ >'{}'\nexec sleep 600", pid.display()),
    );
    project.quick_package("blas", recipe);
    project.write(
        "blas/steps.cmake",
        &format!("add_custom_target(slow ALL \"{}\")", compiler.display()),
    );
    let build = start(project);
    wait_until(|| project.read("pid").ends_with('\n'));
    (build, project.read("pid"))
}

#[test]
fn ctrl_c_leaves_no_compiler_and_no_remains() {
    let project = Project::new();
    let (mut build, compiler) = stuck_build(&project, "");
    succeed(Command::new("sh").args(["-c", "kill -INT $0", &build.id().to_string()]));
    assert_eq!(build.wait().unwrap().signal(), Some(2));
    wait_until(|| !is_running(&compiler));
    assert_eq!(project.prefixes(), [""; 0]);
    assert_eq!(fs::read_dir(project.path("store/work")).unwrap().count(), 0);
}

#[test]
fn gc_keeps_what_an_interrupted_run_had_finished() {
    let project = Project::new();
    project.quick_package("base", "");
    let (mut build, _) = stuck_build(&project, "[[dependency]]\nspec = 'base'");
    build.kill().and_then(|()| build.wait()).unwrap();
    project.run(&["gc"]).expect(0);
    assert_eq!(project.prefixes(), ["base"]);
}

#[test]
fn kill_9_leaves_no_compiler_either() {
    let project = Project::new();
    let (mut build, compiler) = stuck_build(&project, "");
    build.kill().and_then(|()| build.wait()).unwrap();
    wait_until(|| !is_running(&compiler));
}

#[test]
fn after_kills_at_seeded_moments_two_at_once_build_each_package_once() {
    let project = Project::new();
    let names = ["a", "b", "c", "d"];
    let prepare = |round: u32| {
        for (at, name) in names.iter().enumerate() {
            let below = names[at + 1..]
                .iter()
                .step_by(2)
                .map(|other| format!("[[dependency]]\nspec = '{other}'\n"));
            project.quick_package(name, &below.collect::<String>());
            let note = format!(
                "file(APPEND \"{}\" \"{name} \") # {round}",
                project.path("started").display()
            );
            project.write(&format!("{name}/steps.cmake"), &note);
        }
    };
    let mut random = fastrand::Rng::with_seed(9);
    for round in 0..4 {
        prepare(round);
        for _ in 0..3 {
            let mut build = start(&project);
            sleep(Duration::from_millis(random.u64(0..400)));
            build.kill().and_then(|()| build.wait()).unwrap();
        }
        let reports = [start(&project), start(&project)]
            .map(|build| Run::from(build.wait_with_output().unwrap()).expect(0).json());
        let mut built =
            reports.iter().flat_map(|report| with_status(report, "built")).collect::<Vec<_>>();
        let count = built.len();
        built.sort();
        built.dedup();
        assert_eq!(built.len(), count, "a package was built twice");
        assert!(reports.iter().all(|report| report["cells"][0]["verdict"] == "complete"));
    }

    // With no kill in between, the builds' own notes can be counted too.
    prepare(4);
    project.write("started", "");
    for mut build in [start(&project), start(&project), start(&project)] {
        assert!(build.wait().unwrap().success());
    }
    assert_eq!(project.read("started"), "d c b a ");
}

#[test]
#[ignore = "full tier: mounts a small file system, which needs user namespaces"]
fn a_full_disk_at_any_point_leaves_the_store_usable() {
    let project = Project::new();
    project.quick_package("blas", "");
    project.write("blas/table", &"x".repeat(100_000));
    fs::create_dir(project.path("store")).unwrap();
    let script = r#"
        failures=0
        for size in $(seq 4 20 600); do
            mount -t tmpfs -o size=${size}k tmpfs store || exit 9
            "$0" build >/dev/null
            case $? in 0) ;; 1|2) failures=$((failures + 1)) ;; *) exit 9 ;; esac
            mount -o remount,size=20m store && "$0" build >/dev/null && cmp blas/table store/blas-*/share/table || exit 9
            umount store
        done
        echo $failures
    "#;
    let run = project.with_own_mounts(script).expect(0);
    assert!(run.stdout.trim().parse::<u32>().unwrap() >= 10, "too few of the disks were full");
    run.says(&["No space left on device"]);
}
