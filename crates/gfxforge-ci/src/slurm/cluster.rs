//! Slurm jobs. They share one store, so only their reports have to be gathered.

use gfxforge_recipe::Ci;

use crate::invocation::{Invocation, arguments, quote, tag_as_output};
use crate::plan::{Job, Plan};

/// Enough to merge reports, or to verify what is already built.
const LEAST_PEAK: u64 = 1 << 29;

/// Fewer jobs than this are no load on a controller, and so keep their own names in `squeue`.
const SMALLEST_ARRAY: usize = 4;

/// The batch script of every array. It takes the run's folder, then the job of each task.
pub(super) const ARRAY_SCRIPT: &str = r#"#!/bin/sh -e
folder=$1
shift $((SLURM_ARRAY_TASK_ID + 1))
exec /bin/sh -e "$folder/$1.sh" "$folder"
"#;

/// What each `sbatch` submits, in order: one job, or as an array the cell jobs that ask for the same.
pub(super) fn submissions(plan: &Plan) -> Vec<Vec<&Job>> {
    let mut alike: Vec<Vec<&Job>> = Vec::new();
    for job in &plan.cells {
        let is_alike = |other: &Job| other.needs == job.needs && other.memory == job.memory;
        match alike.iter_mut().find(|jobs| is_alike(jobs[0])) {
            Some(jobs) => jobs.push(job),
            None => alike.push(vec![job]),
        }
    }
    let (arrays, few): (Vec<_>, Vec<_>) =
        alike.into_iter().partition(|jobs| jobs.len() >= SMALLEST_ARRAY);
    plan.shared.iter().chain(few.concat()).map(|job| vec![job]).chain(arrays).collect()
}

/// What each Slurm job asks for, and runs.
#[derive(Debug, Clone, Default)]
pub struct Cluster {
    /// The cluster, or a list from which Slurm chooses one.
    pub clusters: Option<String>,
    /// The partition.
    pub partition: Option<String>,
    /// The account to charge.
    pub account: Option<String>,
    /// The quality of service.
    pub qos: Option<String>,
    /// The time limit, in any form that `sbatch --time` takes.
    pub time: Option<String>,
    /// Processors; one if unstated.
    pub cpus: Option<u32>,
    /// Bytes. If unstated, the recipes' peak for each processor.
    pub memory: Option<u64>,
    /// The gfxforge that the compute nodes run.
    pub program: String,
    /// How jobs call it.
    pub invocation: Invocation,
}

impl Cluster {
    /// As a matrix file describes it, for jobs that start `program`.
    pub fn new(ci: &Ci, program: String, invocation: Invocation) -> Self {
        let slurm = ci.slurm.clone();
        Self {
            clusters: slurm.clusters,
            qos: slurm.qos,
            partition: slurm.partition,
            account: slurm.account,
            time: slurm.time.or(ci.timeout_minutes.map(|minutes| minutes.to_string())),
            cpus: slurm.cpus,
            memory: slurm.memory,
            program,
            invocation,
        }
    }

    /// The options of `sbatch` for one job or an array, but for its memory, log and dependencies.
    pub(super) fn options(&self, jobs: &[&Job]) -> Vec<String> {
        let own = match jobs {
            [job] => vec![format!("--job-name=gfxforge-{}", job.id)],
            _ => vec!["--job-name=gfxforge-cells".into(), format!("--array=0-{}", jobs.len() - 1)],
        };
        [self.common_options(), own].concat()
    }

    fn common_options(&self) -> Vec<String> {
        let stated = [
            ("partition", &self.partition),
            ("account", &self.account),
            ("qos", &self.qos),
            ("time", &self.time),
        ];
        let stated = stated
            .into_iter()
            .filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?)));
        // Some sites export nothing by default, and a job needs the user's modules and store.
        let always = ["--parsable", "--export=ALL", "--nodes=1", "--ntasks=1"].map(str::to_owned);
        let cpus = format!("--cpus-per-task={}", self.cpus());
        always.into_iter().chain([cpus]).chain(stated).collect()
    }

    /// The option of `sbatch` that asks for memory.
    pub fn memory_option(&self, job: &Job) -> String {
        format!("--mem={}M", self.mebibytes(job))
    }

    /// The batch script. It takes the folder for its report, `ID.json`, as its argument.
    pub fn script(&self, job: &Job) -> String {
        let Invocation { common, matrix } = &self.invocation;
        let options = arguments(common) + &arguments(matrix);
        let limits = format!(" -j {} --memory {}M", self.cpus(), self.mebibytes(job));
        let report = match job.cells[..] {
            [] => String::new(),
            _ => format!(" --report json=\"$1/{}.json\"", job.id),
        };
        let program = quote(&self.program);
        let run = |run: &Vec<String>| {
            format!("{program} matrix{options}{limits}{}{report}\n", arguments(run))
        };
        format!("#!/bin/sh -e\n{}", job.runs.iter().map(run).collect::<String>())
    }

    /// A shell script that submits every job, and a last one that merges their reports.
    ///
    /// Each job starts when those that it needs have ended in any way: it builds what they did
    /// not, and reports the failure itself.
    pub fn submission(&self, plan: &Plan) -> String {
        let mut out = include_str!("submit.sh").to_owned();
        out += &format!("\n{}\n", tag_as_output("\"$reports\""));
        out.extend(self.clusters.iter().map(|names| format!("cluster={}\n", quote(names))));
        out.extend(self.memory.map(|_| "memory_is_stated=yes\n"));
        let write = |id: &str, script: &str| {
            format!("printf %s {} > \"$reports/{id}.sh\"\n", quote(script))
        };
        let submit = |cluster: &Self, jobs: &[&Job]| {
            let ids = Vec::from_iter(jobs.iter().map(|job| job.id.as_str())).join(" ");
            let (needs, memory) = (jobs[0].needs.join(" "), cluster.memory_option(jobs[0]));
            format!("submit '{ids}' '{needs}' {memory}{}\n", arguments(&cluster.common_options()))
        };
        out += &write("array", ARRAY_SCRIPT);
        for jobs in submissions(plan) {
            out += "\n";
            out.extend(jobs.iter().map(|job| write(&job.id, &self.script(job))));
            out += &submit(self, &jobs);
        }
        let needs = plan.cells.iter().map(|job| job.id.clone()).collect();
        let last = Job { id: "report".to_owned(), needs, ..Job::default() };
        let merge = format!(
            "#!/bin/sh -e\n{} ci merge \"$1\"{} --report html=\"$1/grid.html\" --report junit=\"$1/grid.xml\"\n",
            quote(&self.program),
            arguments(&self.invocation.common)
        );
        let small = Self { cpus: None, memory: None, ..self.clone() };
        let (script, submission) = (write(&last.id, &merge), submit(&small, &[&last]));
        out + &format!("\n{script}{submission}echo \"The grid will be in $reports/report.log\"\n")
    }

    fn cpus(&self) -> u32 {
        self.cpus.unwrap_or(1)
    }

    fn mebibytes(&self, job: &Job) -> u64 {
        let peak = job.memory.max(LEAST_PEAK);
        self.memory.unwrap_or(peak.saturating_mul(self.cpus().into())).div_ceil(1 << 20)
    }
}
