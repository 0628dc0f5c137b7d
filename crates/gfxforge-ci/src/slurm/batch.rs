//! Submits the jobs, waits for them and merges their reports.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use gfxforge_report::{Cell, Cells};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::cluster::Cluster;
use super::queue::{self, State};
use crate::invocation::path_option;
use crate::merge;
use crate::plan::{Job, Plan};

/// A controller serves a whole site, so it is asked less often the longer nothing changes.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(20);
/// Long enough for a controller to restart.
const LONGEST_SILENCE: Duration = Duration::from_secs(600);
const LOG_LINES_SHOWN: usize = 10;

/// Runs the jobs of `plan`, which build `cells`. After Ctrl-C, those left are unchecked.
///
/// Scripts, logs and reports go under `runs`, which every node must see. `note` gets each line of
/// progress.
pub fn run(
    plan: &Plan,
    cluster: &Cluster,
    cells: &[Cell],
    runs: &Path,
    note: fn(&str),
) -> Result<Cells> {
    let mut batch = Batch::new(runs, note)?;
    let waited = batch.submit(plan, cluster).and_then(|()| batch.wait());
    batch.cancel_the_rest();
    waited?;
    let cells = batch.merge(cells);
    if cells.as_expected() {
        // Only a run that went wrong has logs worth keeping.
        let _ = fs::remove_dir_all(&batch.folder);
    }
    Ok(cells)
}

struct Submitted<'a> {
    job: &'a Job,
    id: String,
    state: State,
}

/// The jobs of one run.
struct Batch<'a> {
    /// Holds each job's script, log and report.
    folder: PathBuf,
    jobs: Vec<Submitted<'a>>,
    interrupted: Arc<AtomicBool>,
    note: fn(&str),
}

impl<'a> Batch<'a> {
    fn new(runs: &Path, note: fn(&str)) -> Result<Self> {
        let folder = fs::create_dir_all(runs)
            .and_then(|()| tempfile::Builder::new().prefix("run-").tempdir_in(runs))
            .with_context(|| format!("cannot write to {}", runs.display()))?;
        let interrupted = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, Arc::clone(&interrupted))?;
        }
        Ok(Self { folder: folder.keep(), jobs: Vec::new(), interrupted, note })
    }

    fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    fn file(&self, job: &Job, suffix: &str) -> PathBuf {
        self.folder.join(format!("{}.{suffix}", job.id))
    }

    fn submit(&mut self, plan: &'a Plan, cluster: &Cluster) -> Result<()> {
        for job in plan.jobs() {
            if self.is_interrupted() {
                break;
            }
            let script = self.file(job, "sh");
            fs::write(&script, cluster.script(job))
                .with_context(|| format!("cannot write {}", script.display()))?;
            let mut arguments = cluster.options(job);
            // To sbatch, a `%` in this path starts a pattern.
            arguments.push(path_option("output", &self.file(job, "log"))?.replace('%', "%%"));
            let needed = self.jobs.iter().filter(|earlier| job.needs.contains(&earlier.job.id));
            let ids: String = needed.map(|earlier| format!(":{}", earlier.id)).collect();
            arguments.extend((!ids.is_empty()).then(|| format!("--dependency=afterany{ids}")));
            arguments.extend([&script, &self.folder].map(|path| path.display().to_string()));

            let memory = cluster.memory_option(job);
            let id = match queue::submit(&[std::slice::from_ref(&memory), &arguments].concat()) {
                // It was a guess, and a cluster whose nodes declare no memory refuses any.
                Err(_) if cluster.memory.is_none() => queue::submit(&arguments).inspect(|_| {
                    (self.note)(&format!(
                        "warning: Slurm refused {memory}, so {} asks for no memory",
                        job.id
                    ));
                }),
                submitted => submitted,
            };
            let id = id.with_context(|| {
                let options = cluster.options(job).join(" ");
                format!(
                    "cannot submit {} with `{options} {memory}`; see [ci.slurm] in the matrix file",
                    job.id
                )
            })?;
            (self.note)(&format!("submitted {} as job {id}", job.id));
            let state = State::Active { name: "PENDING".to_owned(), reason: String::new() };
            self.jobs.push(Submitted { job, id, state });
        }
        Ok(())
    }

    fn active(&self) -> impl Iterator<Item = &Submitted<'a>> {
        self.jobs.iter().filter(|each| matches!(each.state, State::Active { .. }))
    }

    fn wait(&mut self) -> Result<()> {
        let (mut pause, mut last_answer) = (FIRST_PAUSE, Instant::now());
        while self.active().next().is_some() && !self.is_interrupted() {
            let wake = Instant::now() + pause;
            while Instant::now() < wake && !self.is_interrupted() {
                std::thread::sleep(Duration::from_millis(50));
            }
            pause = LONGEST_PAUSE.min(pause.mul_f32(1.25));
            match queue::states() {
                Ok(states) => {
                    last_answer = Instant::now();
                    if self.update(states) {
                        pause = FIRST_PAUSE;
                    }
                }
                Err(error) if last_answer.elapsed() > LONGEST_SILENCE => return Err(error),
                Err(error) => (self.note)(&format!("warning: {error:#}; asking again")),
            }
        }
        Ok(())
    }

    /// Takes the new states, says what changed, and tells whether anything did.
    fn update(&mut self, mut states: BTreeMap<String, State>) -> bool {
        let (total, mut ended) = (self.jobs.len(), self.jobs.len() - self.active().count());
        let mut changed = false;
        for each in self.jobs.iter_mut().filter(|each| matches!(each.state, State::Active { .. })) {
            let state = states.remove(&each.id).unwrap_or(State::Forgotten);
            if state != each.state {
                ended += usize::from(!matches!(state, State::Active { .. }));
                if let Some(news) = describe(&state) {
                    (self.note)(&format!("({ended}/{total}) {}: {news}", each.job.id));
                }
                (each.state, changed) = (state, true);
            }
        }
        changed
    }

    /// Dependents go first, or they would start as soon as what they wait for is cancelled.
    fn cancel_the_rest(&mut self) {
        let mut ids: Vec<String> = self.active().map(|each| each.id.clone()).collect();
        ids.reverse();
        match queue::cancel(&ids) {
            Ok(()) if ids.is_empty() => {}
            Ok(()) => (self.note)(&format!("cancelled the jobs {}", ids.join(" "))),
            Err(error) => {
                (self.note)(&format!("warning: {error:#}; run `scancel {}`", ids.join(" ")))
            }
        }
    }

    fn merge(&self, cells: &[Cell]) -> Cells {
        let why = |cell: &str| match self
            .jobs
            .iter()
            .find(|each| each.job.cells.iter().any(|c| c == cell))
        {
            None => "its Slurm job was never submitted".to_owned(),
            Some(Submitted { job, id, state }) => {
                let end = match state {
                    State::Active { .. } => "was cancelled",
                    State::Ended(name) => &format!("ended as {name}"),
                    State::Forgotten => "ended",
                };
                format!(
                    "its Slurm job {id} {end} with no report{}",
                    log_end(&self.file(job, "log"))
                )
            }
        };
        let mut cells = merge::unreported(cells, why);
        for Submitted { job, state, .. } in &self.jobs {
            // FAILED is also how a job ends that ran in full and found a fault.
            let ran_to_its_end = match state {
                State::Ended(name) => name == "COMPLETED" || name == "FAILED",
                State::Forgotten => true,
                State::Active { .. } => false,
            };
            let report = self.file(job, "json");
            if ran_to_its_end
                && report.exists()
                && let Err(error) =
                    merge::read(&report).and_then(|read| merge::add(&mut cells, read, &report))
            {
                (self.note)(&format!("warning: {error:#}"));
            }
        }
        cells
    }
}

/// Nothing for the waits that every job goes through.
fn describe(state: &State) -> Option<String> {
    match state {
        State::Active { name, .. } if name == "COMPLETING" => None,
        State::Active { name, reason } if name == "PENDING" => {
            let is_usual =
                ["None", "Dependency", "Priority", "Resources"].contains(&reason.as_str());
            (!is_usual).then(|| format!("waiting: {reason}"))
        }
        State::Active { name, .. } | State::Ended(name) => {
            Some(name.to_lowercase().replace('_', " "))
        }
        State::Forgotten => Some("ended".to_owned()),
    }
}

fn log_end(log: &Path) -> String {
    let Ok(bytes) = fs::read(log) else { return String::new() };
    let text = String::from_utf8_lossy(&bytes);
    let skipped = text.lines().count().saturating_sub(LOG_LINES_SHOWN);
    let lines: String = text.lines().skip(skipped).map(|line| format!("\n  {line}")).collect();
    format!("\nits log is {}{lines}", log.display())
}
