//! Slurm's three commands: submit, ask and cancel.

use std::collections::BTreeMap;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

/// The states from which a job never moves on. Any other, known or not, means waiting.
const FINAL_STATES: [&str; 9] = [
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "TIMEOUT",
];

/// Where a job stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum State {
    /// Slurm's name for it, and its reason for keeping the job waiting.
    Active { name: String, reason: String },
    /// Slurm's name for how it ended.
    Ended(String),
    /// It ended so long ago that Slurm no longer lists it.
    Forgotten,
}

impl State {
    pub(super) fn is_active(&self) -> bool {
        matches!(self, Self::Active { .. })
    }
}

/// Why `sbatch` took no job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Refusal {
    /// The user has as many jobs as one user may.
    OwnLimit,
    /// An account, a QOS or the whole queue is full, perhaps of other people's jobs.
    SharedLimit,
    /// The controller did not answer.
    Silence,
    /// Asking again would not help.
    Final,
}

impl Refusal {
    pub(super) fn of(error: &anyhow::Error) -> Self {
        let said = error.to_string();
        let says = |parts: &[&str]| parts.iter().any(|part| said.contains(part));
        // Every limit gets this sentence, and a line before it names the limit, if Slurm knows it.
        let is_unnamed = says(&["accounting/QOS policy"]) && !says(&["Max", "Min", "Grp"]);
        if says(&["GrpSubmitJobs", "SubmitJobsPerAccount", "MaxJobCount", "temporarily"]) {
            Self::SharedLimit
        } else if says(&["MaxSubmitJob"]) || is_unnamed {
            Self::OwnLimit
        } else if says(&["Unable to contact slurm controller", "Socket timed out"]) {
            Self::Silence
        } else {
            Self::Final
        }
    }
}

/// The queue of one cluster.
pub(super) struct Queue {
    /// None is the local one. Until a job is submitted, this may be a list to choose from.
    cluster: Option<String>,
}

impl Queue {
    pub(super) fn new(clusters: Option<String>) -> Self {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let inherited = || variable("SLURM_CLUSTERS").or_else(|| variable("SBATCH_CLUSTERS"));
        Self { cluster: clusters.or_else(inherited) }
    }

    /// Submits a job, and gives its ID. Later jobs follow it to its cluster, as an ID means
    /// nothing on another one, not even as a dependency.
    pub(super) fn submit(&mut self, arguments: &[String]) -> Result<String> {
        let answer = call("sbatch", &self.addressed(arguments))?;
        // A site's plug-in may print lines of its own.
        let mut lines = answer.lines().map(|line| line.split_once(';').unwrap_or((line, "")));
        let (id, cluster) = lines
            .rfind(|(id, _)| id.trim().parse::<u64>().is_ok())
            .with_context(|| format!("sbatch answered {answer:?}"))?;
        if !cluster.trim().is_empty() {
            self.cluster = Some(cluster.trim().to_owned());
        }
        Ok(id.trim().to_owned())
    }

    /// The state of each of the user's jobs. `squeue --jobs` would fail on a forgotten one.
    pub(super) fn states(&self) -> Result<BTreeMap<String, State>> {
        let options = ["--me", "--all", "--array", "--states=all", "--noheader"];
        let mut options = options.map(str::to_owned).to_vec();
        options.push("--format=%i %T %r".to_owned());
        // A federation may move a job to any of its clusters.
        options.extend(self.cluster.is_none().then(|| "--federation".to_owned()));
        let mut states = BTreeMap::new();
        for line in call("squeue", &self.addressed(&options))?.lines() {
            let Some((id, rest)) = line.trim().split_once(' ') else { continue };
            let (name, reason) = rest.split_once(' ').unwrap_or((rest, ""));
            let is_left_behind = name == "REVOKED" && states.contains_key(id);
            if id.starts_with(|c: char| c.is_ascii_digit()) && !is_left_behind {
                let state = match FINAL_STATES.contains(&name) {
                    true => State::Ended(name.to_owned()),
                    false => State::Active { name: name.to_owned(), reason: reason.to_owned() },
                };
                states.insert(id.to_owned(), state);
            }
        }
        Ok(states)
    }

    pub(super) fn cancel(&self, ids: &[String]) -> Result<()> {
        let arguments = self.addressed(ids);
        call("scancel", &arguments)
            .map(drop)
            .with_context(|| format!("run `scancel {}`", arguments.join(" ")))
    }

    /// Where the jobs are, as the end of a sentence.
    pub(super) fn place(&self) -> String {
        self.cluster.iter().map(|name| format!(" on cluster {name}")).collect()
    }

    fn addressed(&self, arguments: &[String]) -> Vec<String> {
        let cluster = self.cluster.iter().map(|name| format!("--clusters={name}"));
        cluster.chain(arguments.iter().cloned()).collect()
    }
}

fn call(program: &str, arguments: &[String]) -> Result<String> {
    let mut command = Command::new(program);
    // Ctrl-C must not stop sbatch between submitting a job and telling its ID.
    command.args(arguments).stdin(Stdio::null()).process_group(0);
    // A user's defaults would hide jobs from squeue and scancel, or make sbatch repeat a job, split
    // its log or wait for it.
    let is_harmful = |name: &str| {
        name.starts_with("SQUEUE_")
            || name.starts_with("SCANCEL_")
            || ["SBATCH_ARRAY_INX", "SBATCH_ERROR", "SBATCH_WAIT"].contains(&name)
    };
    for (name, _) in std::env::vars_os().filter(|(name, _)| is_harmful(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    let done = command
        .output()
        .with_context(|| format!("cannot run {program}; --slurm needs Slurm's commands on PATH"))?;
    if !done.status.success() {
        bail!("{program} failed: {}", String::from_utf8_lossy(&done.stderr).trim());
    }
    Ok(String::from_utf8_lossy(&done.stdout).into_owned())
}
