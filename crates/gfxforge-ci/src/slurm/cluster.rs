//! Slurm jobs. They share one store, so only their reports have to be gathered.

use gfxforge_recipe::Ci;

use crate::invocation::{Invocation, arguments, quote, tag_as_output};
use crate::plan::{Job, Plan};

/// Enough to merge reports, or to verify what is already built.
const LEAST_PEAK: u64 = 1 << 29;

const SUBMIT: &str = "submit() { sbatch \"$@\"; }\n";
const SUBMIT_WITH_A_GUESS: &str = r#"# The memory is a guess, and a cluster whose nodes declare none refuses any.
submit() { sbatch "$@" || { echo "asking again without $1" >&2; shift; sbatch "$@"; }; }
"#;

/// What each Slurm job asks for, and runs.
#[derive(Debug, Clone, Default)]
pub struct Cluster {
    /// The partition.
    pub partition: Option<String>,
    /// The account to charge.
    pub account: Option<String>,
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
            partition: slurm.partition,
            account: slurm.account,
            time: slurm.time.or(ci.timeout_minutes.map(|minutes| minutes.to_string())),
            cpus: slurm.cpus,
            memory: slurm.memory,
            program,
            invocation,
        }
    }

    /// The options of `sbatch`, but for `--mem`, `--output` and `--dependency`.
    pub fn options(&self, job: &Job) -> Vec<String> {
        let stated =
            [("partition", &self.partition), ("account", &self.account), ("time", &self.time)];
        let stated = stated
            .into_iter()
            .filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?)));
        let always = [
            "--parsable".to_owned(),
            format!("--job-name=gfxforge-{}", job.id),
            "--nodes=1".to_owned(),
            format!("--cpus-per-task={}", self.cpus()),
        ];
        always.into_iter().chain(stated).collect()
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
        let mut out = "#!/bin/sh\n\
            # Written by `gfxforge ci slurm`. Run it where the compute nodes see the same files.\n\
            set -eu\n\
            reports=$(mktemp -d gfxforge-slurm.XXXXXX)\n"
            .to_owned();
        out += &format!("{}\n", tag_as_output("\"$reports\""));
        out += if self.memory.is_some() { SUBMIT } else { SUBMIT_WITH_A_GUESS };
        let number = |id: &String| plan.jobs().position(|job| job.id == *id).unwrap_or_default();
        let submit = |variable: &str, job: &Job, cluster: &Self, script: &str| {
            // `sbatch --parsable` may add `;CLUSTER` to the ID.
            let needs: String =
                job.needs.iter().map(|id| format!(":${{job{}%;*}}", number(id))).collect();
            let after =
                if needs.is_empty() { needs } else { format!(" --dependency=\"afterany{needs}\"") };
            let (id, memory) = (&job.id, cluster.memory_option(job));
            let options = arguments(&cluster.options(job));
            format!(
                "\nprintf %s {} > \"$reports/{id}.sh\"\n\
                 {variable}=$(submit {memory}{options}{after} --output=\"$reports/{id}.log\" \"$reports/{id}.sh\" \"$reports\")\n\
                 echo \"${variable} {id}\"\n",
                quote(script)
            )
        };
        for (index, job) in plan.jobs().enumerate() {
            out += &submit(&format!("job{index}"), job, self, &self.script(job));
        }
        let needs = plan.cells.iter().map(|job| job.id.clone()).collect();
        let last = Job { id: "report".to_owned(), needs, ..Job::default() };
        let merge = format!(
            "#!/bin/sh -e\n{} ci merge \"$1\"{} --report html=\"$1/grid.html\" --report junit=\"$1/grid.xml\"\n",
            quote(&self.program),
            arguments(&self.invocation.common)
        );
        let small = Self { cpus: None, memory: None, ..self.clone() };
        out + &submit("last", &last, &small, &merge)
            + "echo \"The grid will be in $reports/report.log\"\n"
    }

    fn cpus(&self) -> u32 {
        self.cpus.unwrap_or(1)
    }

    fn mebibytes(&self, job: &Job) -> u64 {
        let peak = job.memory.max(LEAST_PEAK);
        self.memory.unwrap_or(peak.saturating_mul(self.cpus().into())).div_ceil(1 << 20)
    }
}
