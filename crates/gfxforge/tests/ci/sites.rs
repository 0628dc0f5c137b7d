//! What one private node cannot show: other clusters, limits and a controller that is away.

use std::process::{Command, Stdio};

use crate::project::{Project, Run, succeed, wait_until};

/// Notes its arguments, and lets `site` refuse. A job that it takes has run when it answers.
const SBATCH: &str = r#"echo "$*" >>asked
refuse() { printf 'sbatch: error: %s\n' "$@" >&2; exit 1; }
. ./site
echo "$*" >>taken
id=$(wc -l <taken) last=0
while case $1 in --array=*) last=${1##*-} ;; --output=*) out=${1#*=} ;; --*) ;; *) false ;; esac; do shift; done
[ -e stalled ] || for task in $(seq 0 "$last"); do
    SLURM_ARRAY_TASK_ID=$task sh -e "$@" 2>&1 | tee -a log >"$(echo "$out" | sed "s/%A_%a/${id}_$task/")"
done
printf 'Welcome\n%s\nMind your quota\n' "$id${answer:-}""#;

const POLICY: &str = "'Batch job submission failed: Job violates accounting/QOS policy \
                      (job submit limit, user'\\''s size and/or time limits)'";

/// Five cells that share one package. `more` is added to the matrix file.
pub(crate) fn five_cells(more: &str) -> Project {
    let project = Project::new();
    project.quick_package("base", "");
    let values = ["a", "b", "c", "d", "e"];
    let variant = format!("[variants.n]\ndefault = 'a'\nvalues = {values:?}");
    project.quick_package("top", &format!("[[dependency]]\nspec = 'base'\n{variant}"));
    let row = values.map(|value| format!("n={value}"));
    let matrix = format!("format = 1\n[[matrix]]\nrows = [['top'], {row:?}]\n{more}");
    project.write("recipes/matrix.toml", &matrix);
    project
}

/// `rules` and `queue` are shell text for `sbatch` and `squeue`.
fn site(more: &str, rules: &str, queue: &str) -> Project {
    let project = five_cells(more);
    project.write("site", rules);
    project.write("taken", "");
    project.script("bin/sbatch", SBATCH);
    project.script("bin/squeue", &format!("echo \"$*\" >>polled\n{queue}"));
    project.script("bin/scancel", "echo \"$*\" >>cancelled");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_gfxforge"), project.path("bin/gfxforge"))
        .unwrap();
    project
}

/// The same, where no job ever starts.
fn stalled_site(more: &str, rules: &str, queue: &str) -> Project {
    let project = site(more, rules, queue);
    project.write("stalled", "");
    project
}

fn at(project: &Project, line: &str) -> Command {
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    let mut command = Command::new("sh");
    command.args(["-c", line]).current_dir(&project.root).env("PATH", path);
    command.env("GFXFORGE_STORE", project.path("store")).env_remove("GFXFORGE_CACHE");
    command.env_remove("SLURM_CLUSTERS").env_remove("SBATCH_CLUSTERS");
    command
}

const WAITING: &str = "exec gfxforge matrix --slurm";
const PRINTED: &str = "gfxforge ci slurm >submit.sh && sh submit.sh";

fn count(project: &Project, file: &str, part: &str) -> usize {
    project.read(file).lines().filter(|line| line.contains(part)).count()
}

#[test]
fn jobs_on_another_cluster_are_followed_and_cancelled_there() {
    let queue = "case $* in *--clusters=b\\ *) echo 'CLUSTER: b'; echo 1 RUNNING None; \
                 seq -f '2_%g PENDING Dependency' 0 4;; esac";
    let project = stalled_site("[ci.slurm]\nclusters = 'a,b'\nqos = 'low'", "answer=';b'", queue);
    let child = at(&project, WAITING).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let child = child.unwrap();
    wait_until(|| count(&project, "polled", "") >= 2);
    succeed(Command::new("sh").args(["-c", &format!("kill {}", child.id())]));
    let run = Run::from(child.wait_with_output().unwrap()).expect(2);
    assert!(!run.says(&["as job 2_4 on cluster b"]).stderr.contains(": ended"));
    assert_eq!(project.read("cancelled"), "--clusters=b 2 1\n");

    succeed(&mut at(&project, PRINTED));
    let taken = project.read("taken");
    let clusters = Vec::from_iter(taken.lines().map(|line| line.split(['=', ' ']).nth(1).unwrap()));
    assert_eq!(clusters, ["a,b", "b", "a,b", "b", "b"]);
    assert_eq!(count(&project, "taken", "--qos=low"), 5);
    assert_eq!(count(&project, "taken", "--dependency=afterany:4 "), 1);
}

#[test]
fn each_task_of_an_array_builds_its_own_cell() {
    for line in [WAITING, PRINTED] {
        let project = site("", "", "");
        let run = Run::of(&mut at(&project, line)).expect(0).says(&["2_4"]);
        assert!((run.stdout + &project.read("log")).contains("5 of 5 cells as expected"));
        assert_eq!(count(&project, "taken", "--array=0-4"), 1);
        assert_eq!(count(&project, "taken", "--dependency=afterany:1 "), 1);
    }
}

#[test]
fn a_push_that_a_job_could_not_make_fails_the_run() {
    let project = site("", "", "");
    project.run(&["cache", "keygen", "key"]).expect(0);
    project.write("cache/blobs", "no folder");
    let run = Run::of(&mut at(&project, &format!("{WAITING} --cache=cache --sign-key=key")));
    run.expect(1).says(&["5 of 5 cells as expected", "error: cannot push base: ", "cache/blobs"]);
}

#[test]
fn a_limit_or_a_silent_controller_makes_the_rest_wait() {
    for (line, refusal) in [
        (WAITING, format!("QOSMaxSubmitJobPerUserLimit {POLICY}")),
        (WAITING, format!("AssocGrpSubmitJobsLimit {POLICY}")),
        (WAITING, "'Unable to contact slurm controller (connect failure)'".to_owned()),
        (PRINTED, format!("AssocMaxSubmitJobLimit {POLICY}")),
        (PRINTED, POLICY.to_owned()),
    ] {
        // There is room for three jobs, and for more once the queue has been looked at.
        let rules = format!(
            "case $* in *--array*) refuse {refusal};; esac\n\
             [ -e polled ] || [ $(wc -l <taken) -lt 3 ] || refuse {refusal}"
        );
        let project = stalled_site("", &rules, "");
        Run::of(&mut at(&project, line)).says(&["until Slurm takes more jobs"]);
        assert_eq!(count(&project, "taken", "--job-name=gfxforge-cell-"), 5, "{refusal}");
        assert_eq!(count(&project, "asked", "--mem="), count(&project, "asked", ""));
        assert_eq!(project.read("cancelled"), "");
    }
}

#[test]
#[ignore = "full tier: waits out the retries"]
fn a_refusal_that_no_wait_can_mend_ends_the_run() {
    for (limit, is_retried) in
        [("QOSMaxWallDurationPerJobLimit", false), ("AssocMaxSubmitJobLimit", true)]
    {
        for (line, status) in [(WAITING, 2), (PRINTED, 1)] {
            let project = stalled_site("", &format!("refuse {limit} {POLICY}"), "echo CLUSTER: a");
            Run::of(&mut at(&project, line)).expect(status).says(&[limit]);
            assert_eq!(project.path("polled").exists(), is_retried);
        }
    }
}

#[test]
fn a_job_that_a_federation_moved_is_followed() {
    let queue = "echo 1 TIMEOUT None; echo 1 REVOKED None; seq -f '2_%g NODE_FAIL None' 0 4";
    let project = stalled_site("", "", queue);
    Run::of(&mut at(&project, WAITING))
        .expect(2)
        .says(&["base: timeout", "2_3 ended as NODE_FAIL"]);
    assert_eq!(count(&project, "polled", "--federation"), 1);
}
