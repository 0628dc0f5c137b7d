//! Submits the jobs, waits for them and merges their reports.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use gfxforge_report::{Cell, Cells};

use super::cluster::{ARRAY_SCRIPT, Cluster, submissions};
use super::queue::{Queue, Refusal, State};
use crate::invocation::path_option;
use crate::merge;
use crate::plan::{Job, Plan};

/// A controller serves a whole site, so it is asked less often the longer nothing changes.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(20);
/// Long enough for a controller to restart.
const LONGEST_SILENCE: Duration = Duration::from_secs(600);
/// A limit that the user still meets this often with no job in the queue allows none at all.
const MOST_IDLE_REFUSALS: u32 = 6;
const LOG_LINES_SHOWN: usize = 10;

/// Runs the jobs of `plan`, which build `cells`. After one of `signals`, those left are unchecked.
///
/// Scripts, logs and reports go under `runs`, which every node must see. `note` gets each line of
/// progress. With the cells come the lines of the jobs' logs that start with `alarm`.
pub fn run(
    plan: &Plan,
    cluster: &Cluster,
    cells: &[Cell],
    runs: &Path,
    signals: &[i32],
    alarm: &str,
    note: fn(&str),
) -> Result<(Cells, Vec<String>)> {
    let mut batch = Batch::new(plan, cluster, runs, note)?;
    for &signal in signals {
        signal_hook::flag::register(signal, Arc::clone(&batch.interrupted))?;
    }
    let waited = batch.write_scripts(plan).and_then(|()| batch.see_through());
    batch.cancel_the_rest();
    waited?;
    let (cells, alarms) = (batch.merge(cells), batch.logged(alarm));
    if cells.as_expected() && alarms.is_empty() {
        // Only a run that went wrong has logs worth keeping.
        let _ = fs::remove_dir_all(&batch.folder);
    }
    Ok((cells, alarms))
}

struct Submitted<'a> {
    job: &'a Job,
    /// `ARRAY_INDEX` for a task of an array.
    id: String,
    log: PathBuf,
    state: State,
}

/// The jobs of one run.
struct Batch<'a> {
    cluster: &'a Cluster,
    queue: Queue,
    /// Holds each job's script, log and report.
    folder: PathBuf,
    /// What Slurm has yet to take: single jobs, and arrays.
    held: VecDeque<Vec<&'a Job>>,
    jobs: Vec<Submitted<'a>>,
    /// How often in a row Slurm has refused a job while the user had none in its queue.
    idle_refusals: u32,
    interrupted: Arc<AtomicBool>,
    note: fn(&str),
}

impl<'a> Batch<'a> {
    fn new(plan: &'a Plan, cluster: &'a Cluster, runs: &Path, note: fn(&str)) -> Result<Self> {
        let folder = fs::create_dir_all(runs)
            .and_then(|()| tempfile::Builder::new().prefix("run-").tempdir_in(runs))
            .with_context(|| format!("cannot write to {}", runs.display()))?;
        Ok(Self {
            cluster,
            queue: Queue::new(cluster.clusters.clone()),
            folder: folder.keep(),
            held: submissions(plan).into(),
            jobs: Vec::new(),
            idle_refusals: 0,
            interrupted: Arc::default(),
            note,
        })
    }

    fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    fn file(&self, job: &Job, suffix: &str) -> PathBuf {
        self.folder.join(format!("{}.{suffix}", job.id))
    }

    fn write_scripts(&self, plan: &Plan) -> Result<()> {
        let scripts = plan.jobs().map(|job| (self.file(job, "sh"), self.cluster.script(job)));
        let of_arrays = (self.folder.join("array.sh"), ARRAY_SCRIPT.to_owned());
        scripts.chain([of_arrays]).try_for_each(|(file, text)| {
            fs::write(&file, text).with_context(|| format!("cannot write {}", file.display()))
        })
    }

    /// Submits what Slurm will take and follows it, until every job has ended.
    fn see_through(&mut self) -> Result<()> {
        let start = Instant::now();
        let (mut pause, mut last_answer) = (FIRST_PAUSE, start);
        let mut told = None;
        loop {
            let refused = self.submit_held()?;
            if let Some((refusal, error)) = &refused
                && told.replace(*refusal) != Some(*refusal)
            {
                let count: usize = self.held.iter().map(Vec::len).sum();
                (self.note)(&format!("{error}\nholding back {count} until Slurm takes more jobs"));
            }
            if self.is_interrupted() || (refused.is_none() && self.active().next().is_none()) {
                return Ok(());
            }
            let wake = Instant::now() + pause;
            while Instant::now() < wake && !self.is_interrupted() {
                std::thread::sleep(Duration::from_millis(50));
            }
            pause = LONGEST_PAUSE.min(pause.mul_f32(1.25));
            let states = match self.queue.states() {
                Ok(states) => states,
                Err(error) if last_answer.elapsed() > LONGEST_SILENCE => return Err(error),
                Err(error) => {
                    (self.note)(&format!("warning: {error:#}; asking again"));
                    continue;
                }
            };
            last_answer = Instant::now();
            let is_idle = !states.values().any(State::is_active);
            if self.update(&states) {
                // In a long run, nobody gains from hearing of a change within a second.
                pause = (start.elapsed() / 60).clamp(FIRST_PAUSE, LONGEST_PAUSE);
            }
            match refused {
                Some((Refusal::OwnLimit | Refusal::Silence, error)) if is_idle => {
                    self.idle_refusals += 1;
                    if self.idle_refusals == MOST_IDLE_REFUSALS {
                        let advice = "Slurm takes no job, though you have none in its queue; \
                                      check `account` and `qos` under [ci.slurm]";
                        return Err(error.context(advice));
                    }
                }
                _ => self.idle_refusals = 0,
            }
        }
    }

    /// Submits in order, until Slurm refuses a job that it may take later.
    fn submit_held(&mut self) -> Result<Option<(Refusal, anyhow::Error)>> {
        while !self.is_interrupted()
            && let Some(jobs) = self.held.pop_front()
        {
            let Err(error) = self.submit(&jobs) else { continue };
            match Refusal::of(&error) {
                // A site may allow no arrays, and a limit that refuses all tasks may leave room for some.
                _ if jobs.len() > 1 => {
                    jobs.into_iter().rev().for_each(|job| self.held.push_front(vec![job]));
                }
                Refusal::Silence if self.jobs.is_empty() => return Err(error),
                Refusal::Final => {
                    let options = self.cluster.options(&jobs).join(" ");
                    let (id, memory) = (&jobs[0].id, self.cluster.memory_option(jobs[0]));
                    return Err(error.context(format!(
                        "cannot submit {id} with `{options} {memory}`; see [ci.slurm] in the matrix file"
                    )));
                }
                refusal => {
                    self.held.push_front(jobs);
                    return Ok(Some((refusal, error)));
                }
            }
        }
        Ok(None)
    }

    /// Submits one job, or several as an array.
    fn submit(&mut self, jobs: &[&'a Job]) -> Result<()> {
        let (first, is_array) = (jobs[0], jobs.len() > 1);
        let mut arguments = self.cluster.options(jobs);
        // To sbatch, a `%` in this path starts a pattern.
        let folder = path_option("output", &self.folder)?.replace('%', "%%");
        arguments.push(format!("{folder}/{}.log", if is_array { "%A_%a" } else { &first.id }));
        let needed = self.active().filter(|earlier| first.needs.contains(&earlier.job.id));
        let ids: String = needed.map(|earlier| format!(":{}", earlier.id)).collect();
        arguments.extend((!ids.is_empty()).then(|| format!("--dependency=afterany{ids}")));
        let script = if is_array { self.folder.join("array.sh") } else { self.file(first, "sh") };
        arguments.extend([&script, &self.folder].map(|path| path.display().to_string()));
        arguments.extend(jobs.iter().filter(|_| is_array).map(|job| job.id.clone()));

        let memory = self.cluster.memory_option(first);
        let id = match self.queue.submit(&[std::slice::from_ref(&memory), &arguments].concat()) {
            // It was a guess, and a cluster whose nodes declare no memory refuses any.
            Err(error)
                if self.cluster.memory.is_none() && Refusal::of(&error) == Refusal::Final =>
            {
                let id = self.queue.submit(&arguments)?;
                (self.note)(&format!("warning: Slurm refused {memory}, so job {id} asks for none"));
                id
            }
            submitted => submitted?,
        };
        for (index, &job) in jobs.iter().enumerate() {
            let id = if is_array { format!("{id}_{index}") } else { id.clone() };
            let log = self.folder.join(format!("{}.log", if is_array { &id } else { &job.id }));
            (self.note)(&format!("submitted {} as job {id}{}", job.id, self.queue.place()));
            let state = State::Active { name: "PENDING".to_owned(), reason: String::new() };
            self.jobs.push(Submitted { job, id, log, state });
        }
        self.idle_refusals = 0;
        Ok(())
    }

    fn active(&self) -> impl Iterator<Item = &Submitted<'a>> {
        self.jobs.iter().filter(|each| each.state.is_active())
    }

    /// Takes the new states, says what changed, and tells whether anything did.
    fn update(&mut self, states: &BTreeMap<String, State>) -> bool {
        let total = self.jobs.len() + self.held.iter().map(Vec::len).sum::<usize>();
        let mut ended = self.jobs.len() - self.active().count();
        let mut changed = false;
        for each in self.jobs.iter_mut().filter(|each| each.state.is_active()) {
            let listed = states.get(&each.id).or_else(|| states.get(whole_array(&each.id)));
            let state = listed.cloned().unwrap_or(State::Forgotten);
            if state != each.state {
                ended += usize::from(!state.is_active());
                if let Some(news) = describe(&state) {
                    (self.note)(&format!("({ended}/{total}) {}: {news}", each.job.id));
                }
                (each.state, changed) = (state, true);
            }
        }
        changed
    }

    /// Dependents go first, or they would start as soon as what they wait for is cancelled.
    fn cancel_the_rest(&self) {
        let mut ids = Vec::from_iter(self.active().map(|each| whole_array(&each.id).to_owned()));
        ids.dedup();
        ids.reverse();
        if !ids.is_empty() {
            (self.note)(&match self.queue.cancel(&ids) {
                Ok(()) => format!("cancelled the jobs {}{}", ids.join(" "), self.queue.place()),
                Err(error) => format!("warning: jobs are left; {error:#}"),
            });
        }
    }

    fn logged(&self, start: &str) -> Vec<String> {
        let mut lines = BTreeSet::new();
        for log in self.jobs.iter().flat_map(|each| fs::read(&each.log)) {
            let text = String::from_utf8_lossy(&log);
            lines.extend(text.lines().filter(|line| line.starts_with(start)).map(str::to_owned));
        }
        lines.into_iter().collect()
    }

    fn merge(&self, cells: &[Cell]) -> Cells {
        let why = |cell: &str| match self
            .jobs
            .iter()
            .find(|each| each.job.cells.iter().any(|c| c == cell))
        {
            None => "its Slurm job was never submitted".to_owned(),
            Some(Submitted { id, log, state, .. }) => {
                let end = match state {
                    State::Active { .. } => "was cancelled",
                    State::Ended(name) => &format!("ended as {name}"),
                    State::Forgotten => "ended",
                };
                format!("its Slurm job {id} {end} with no report{}", log_end(log))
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

/// The ID of a task's array, or a single job's own.
fn whole_array(id: &str) -> &str {
    id.split_once('_').map_or(id, |(array, _)| array)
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
