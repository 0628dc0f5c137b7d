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

/// Submits a job, and gives its ID.
pub(super) fn submit(arguments: &[String]) -> Result<String> {
    let answer = call("sbatch", arguments)?;
    // A site's plug-in may print lines of its own first, and `;CLUSTER` may follow the ID.
    let id = answer.lines().last().and_then(|line| line.split(';').next()).unwrap_or_default();
    id.trim()
        .parse::<u64>()
        .map(|id| id.to_string())
        .with_context(|| format!("sbatch answered {answer:?}"))
}

/// The state of each of the user's jobs. `squeue --jobs` would fail on a forgotten one.
pub(super) fn states() -> Result<BTreeMap<String, State>> {
    let options = ["--me", "--all", "--states=all", "--noheader", "--format=%A %T %r"];
    let parse = |line: &str| {
        let (id, rest) = line.trim().split_once(' ')?;
        let (name, reason) = rest.split_once(' ').unwrap_or((rest, ""));
        let state = match FINAL_STATES.contains(&name) {
            true => State::Ended(name.to_owned()),
            false => State::Active { name: name.to_owned(), reason: reason.to_owned() },
        };
        Some((id.to_owned(), state))
    };
    Ok(call("squeue", &options.map(str::to_owned))?.lines().filter_map(parse).collect())
}

pub(super) fn cancel(ids: &[String]) -> Result<()> {
    if ids.is_empty() { Ok(()) } else { call("scancel", ids).map(drop) }
}

fn call(program: &str, arguments: &[String]) -> Result<String> {
    let mut command = Command::new(program);
    // Ctrl-C must not stop sbatch between submitting a job and telling its ID.
    command.args(arguments).stdin(Stdio::null()).process_group(0);
    // A user's defaults for squeue and scancel would hide jobs from them.
    let is_filter = |name: &str| name.starts_with("SQUEUE_") || name.starts_with("SCANCEL_");
    for (name, _) in std::env::vars_os().filter(|(name, _)| is_filter(&name.to_string_lossy())) {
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
