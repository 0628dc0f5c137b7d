//! The jobs of a matrix, for any engine.

use std::collections::{BTreeMap, BTreeSet};

use crate::graph::Graph;

/// With the shared jobs, the first and the last, this stays within GitHub's 256 for a run.
pub const MAX_JOBS: u16 = 200;
/// GitLab lets a job need 50 others, and any job may need every shared one and the first.
const MAX_SHARED_JOBS: usize = 48;
/// With its prefix and suffix, an ID stays under GitHub's 100 characters.
const LONGEST_NAME: usize = 80;
/// For a compile job whose recipe does not state its memory.
const USUAL_PEAK: u64 = 2 << 30;

/// One job of a pipeline.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize)]
pub struct Job {
    /// Unique in either letter case, and made of letters, digits, `_` and `-`.
    pub id: String,
    /// The IDs of the shared jobs that it waits for.
    pub needs: Vec<String>,
    /// The cells that it builds and reports on. A shared job has none.
    pub cells: Vec<String>,
    /// The arguments of each `gfxforge matrix` that it runs.
    pub runs: Vec<Vec<String>>,
    /// The largest peak of one compile job among its packages, in bytes.
    #[serde(skip)]
    pub memory: u64,
}

/// The jobs that build a matrix.
#[derive(Debug, Clone, Default, serde::Serialize)]
pub struct Plan {
    /// The jobs that build what several cell jobs need, each after those that it needs.
    pub shared: Vec<Job>,
    /// The jobs that build and verify the cells.
    pub cells: Vec<Job>,
}

impl Plan {
    /// Adds options to the jobs that verify cells. The shared jobs only build.
    pub fn add_to_cell_jobs(&mut self, options: &[String]) {
        let runs = self.cells.iter_mut().flat_map(|job| &mut job.runs);
        runs.for_each(|run| run.extend_from_slice(options));
    }

    /// A job for each cell, or for each even group of cells if there are more than `max_jobs`.
    pub fn new(graph: &Graph, max_jobs: usize) -> Self {
        let work: Vec<Vec<usize>> = graph.cells.iter().map(|cell| cell.packages.clone()).collect();
        let groups = gfxforge_concretize::split(&work, max_jobs.clamp(1, work.len().max(1)));
        let packages_of =
            |group: &Vec<usize>| group.iter().flat_map(|&c| &work[c]).copied().collect();
        let built: Vec<BTreeSet<usize>> = groups.iter().map(packages_of).collect();

        let mut ids = Ids::default();
        let mut plan = Self::default();
        let mut builder: BTreeMap<usize, usize> = BTreeMap::new();
        for packages in shared_batches(graph, &built) {
            let names: BTreeSet<&str> =
                packages.iter().map(|&p| &*graph.packages[p].name).collect();
            let id = ids.make("shared", &Vec::from_iter(names).join("-"));
            let job = plan.job(id, graph, &with_dependencies(graph, &packages), &builder);
            builder.extend(packages.iter().map(|&package| (package, plan.shared.len())));
            plan.shared.push(Job { runs: package_runs(graph, &packages), ..job });
        }
        for (number, (group, packages)) in (1..).zip(groups.iter().zip(&built)) {
            let cells: Vec<String> = group.iter().map(|&c| graph.cells[c].name.clone()).collect();
            let id = match &cells[..] {
                [only] => ids.make("cell", only),
                _ => ids.make("cells", &number.to_string()),
            };
            let runs = vec![cells.iter().map(|cell| format!("--cell={cell}")).collect()];
            let job = plan.job(id, graph, packages, &builder);
            plan.cells.push(Job { cells, runs, ..job });
        }
        plan
    }

    /// Every job, each after those that it needs.
    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.shared.iter().chain(&self.cells)
    }

    fn job(
        &self,
        id: String,
        graph: &Graph,
        packages: &BTreeSet<usize>,
        builder: &BTreeMap<usize, usize>,
    ) -> Job {
        let needs: BTreeSet<&usize> = packages.iter().filter_map(|p| builder.get(p)).collect();
        let needs = needs.into_iter().map(|&job| self.shared[job].id.clone()).collect();
        // If a shared job fails, those after it build its packages themselves.
        let memory = packages.iter().map(|&p| graph.packages[p].memory.unwrap_or(USUAL_PEAK)).max();
        Job { id, needs, memory: memory.unwrap_or(0), ..Job::default() }
    }
}

/// The packages that several jobs use, in batches that each need only earlier ones.
fn shared_batches(graph: &Graph, built: &[BTreeSet<usize>]) -> Vec<Vec<usize>> {
    let mut users: Vec<Vec<usize>> = vec![Vec::new(); graph.packages.len()];
    for (job, packages) in built.iter().enumerate() {
        packages.iter().for_each(|&package| users[package].push(job));
    }
    // Packages that the same jobs use go together. A dependency has all its dependent's users, so
    // taking the most used first takes dependencies first.
    let mut batches: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (package, jobs) in users.iter().enumerate().filter(|(_, jobs)| jobs.len() > 1) {
        batches.entry((std::cmp::Reverse(jobs.len()), jobs)).or_default().push(package);
    }
    if batches.len() <= MAX_SHARED_JOBS {
        return batches.into_values().collect();
    }

    let mut level_of: BTreeMap<usize, usize> = BTreeMap::new();
    let mut levels: BTreeMap<usize, Vec<Vec<usize>>> = BTreeMap::new();
    for batch in batches.into_values() {
        let below = batch.iter().flat_map(|&package| &graph.packages[package].dependencies);
        let level = below.filter_map(|package| level_of.get(package)).max().map_or(0, |l| l + 1);
        level_of.extend(batch.iter().map(|&package| (package, level)));
        levels.entry(level.min(MAX_SHARED_JOBS - 1)).or_default().push(batch);
    }
    // No batch of a level needs another of it, so any of them can share a job.
    let (mut jobs, mut levels_left) = (Vec::new(), levels.len());
    for batches in levels.into_values() {
        let room = (MAX_SHARED_JOBS - jobs.len()) / levels_left;
        jobs.extend(batches.chunks(batches.len().div_ceil(room)).map(<[_]>::concat));
        levels_left -= 1;
    }
    jobs
}

fn with_dependencies(graph: &Graph, packages: &[usize]) -> BTreeSet<usize> {
    let (mut all, mut unseen) = (BTreeSet::new(), packages.to_vec());
    while let Some(package) = unseen.pop() {
        if all.insert(package) {
            unseen.extend(&graph.packages[package].dependencies);
        }
    }
    all
}

/// A package is named through the first cell that has it.
fn package_runs(graph: &Graph, packages: &[usize]) -> Vec<Vec<String>> {
    let mut runs: BTreeMap<usize, Vec<String>> = BTreeMap::new();
    for package in packages {
        if let Some(cell) = graph.cells.iter().position(|cell| cell.packages.contains(package)) {
            let run = runs
                .entry(cell)
                .or_insert_with(|| vec![format!("--cell={}", graph.cells[cell].name)]);
            run.push(format!("--package={}", graph.packages[*package].name));
        }
    }
    runs.into_values().collect()
}

#[derive(Default)]
struct Ids {
    taken: BTreeSet<String>,
}

impl Ids {
    fn make(&mut self, kind: &str, name: &str) -> String {
        let fit = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
        let base =
            format!("{kind}-{}", name.chars().take(LONGEST_NAME).map(fit).collect::<String>());
        let (mut id, mut number) = (base.clone(), 1);
        while !self.taken.insert(id.to_ascii_lowercase()) {
            number += 1;
            id = format!("{base}-{number}");
        }
        id
    }
}
