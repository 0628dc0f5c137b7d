//! A GitHub Actions workflow.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use crate::hosted::{COMPILE_CACHE, GRID, Hosted, PREFIXES, REPORTS, text, texts};
use crate::invocation::arguments;
use crate::plan::{Job, Plan};

/// GitHub starts no run from a larger file.
const MAX_FILE_BYTES: usize = 500_000;
/// A failed job still has a report to hand on, and a job after a failed one still has work.
const UNLESS_CANCELLED: &str = "if: ${{ !cancelled() }}";
const MATRIX_JOB: &str = "${{ matrix.job }}";

/// The workflow. Cell jobs that wait for the same shared jobs are the rows of one job matrix.
pub fn github(plan: &Plan, hosted: &Hosted) -> Result<String> {
    let mut out = hosted.header("github");
    out += "name: gfxforge\n\
            \"on\": [push, pull_request, workflow_dispatch]\n\
            permissions:\n  contents: read\n";
    out += &format!("env:\n  GFXFORGE_VERSION: {}\njobs:\n", text(&hosted.version));
    for job in &plan.shared {
        out += &shared_job(job, hosted);
    }
    let mut matrices: BTreeMap<&[String], Vec<&Job>> = BTreeMap::new();
    for job in &plan.cells {
        matrices.entry(&job.needs).or_default().push(job);
    }
    let ids: Vec<String> = (1..=matrices.len()).map(|number| format!("matrix-{number}")).collect();
    for (id, (needs, jobs)) in ids.iter().zip(matrices) {
        out += &cell_jobs(id, needs, &jobs, hosted);
    }
    out += &report_job(&ids, hosted);
    if out.len() > MAX_FILE_BYTES {
        let kilobytes = out.len() / 1000;
        bail!(
            "the workflow would be {kilobytes} kB, and GitHub reads 500 at most; lower --max-jobs, \
             or split the matrix into several files"
        );
    }
    Ok(out)
}

fn shared_job(job: &Job, hosted: &Hosted) -> String {
    let id = &job.id;
    let runs = job.runs.iter().map(|run| step("Build", &hosted.matrix(&arguments(run))));
    [
        format!("  {id}:\n"),
        start(&job.needs, hosted),
        restore(id, &job.needs),
        runs.collect(),
        save(id, hosted),
        upload(&format!("prefixes-{id}"), PREFIXES),
    ]
    .concat()
}

fn cell_jobs(id: &str, needs: &[String], jobs: &[&Job], hosted: &Hosted) -> String {
    let row = |job: &&Job| {
        let cells = text(arguments(&job.runs.concat()).trim_start());
        format!("          - {{ job: {}, cells: {cells} }}\n", job.id)
    };
    let summary = format!("{REPORTS}/{MATRIX_JOB}.md");
    let reports = hosted.reports(MATRIX_JOB);
    let build =
        hosted.matrix(&format!(" ${{{{ matrix.cells }}}}{reports} --report markdown={summary}"));
    [
        format!("  {id}:\n    name: {MATRIX_JOB}\n"),
        "    strategy:\n      fail-fast: false\n      matrix:\n        include:\n".to_owned(),
        jobs.iter().map(row).collect(),
        start(needs, hosted),
        restore(MATRIX_JOB, needs),
        step("Build and verify", &build),
        summarize(&summary),
        upload(&format!("report-{MATRIX_JOB}"), REPORTS),
        save(MATRIX_JOB, hosted),
    ]
    .concat()
}

fn report_job(needs: &[String], hosted: &Hosted) -> String {
    [
        "  report:\n".to_owned(),
        start(needs, hosted),
        download("report-*", REPORTS),
        step("Merge the reports", &hosted.merge()),
        summarize(&format!("{GRID}/grid.md")),
        upload("grid", GRID),
    ]
    .concat()
}

/// A job's settings, and its steps up to having gfxforge.
fn start(needs: &[String], hosted: &Hosted) -> String {
    let mut out = String::new();
    if !needs.is_empty() {
        out += &format!("    needs: [{}]\n    {UNLESS_CANCELLED}\n", needs.join(", "));
    }
    out += &match &hosted.runner[..] {
        [] => "    runs-on: ubuntu-latest\n".to_owned(),
        [label] => format!("    runs-on: {}\n", text(label)),
        labels => format!("    runs-on: {}\n", texts(labels)),
    };
    out.extend(hosted.container.iter().map(|image| format!("    container: {}\n", text(image))));
    out.extend(hosted.timeout_minutes.map(|minutes| format!("    timeout-minutes: {minutes}\n")));
    out += "    steps:\n      - uses: actions/checkout@v5\n";
    out += &step("Prepare", &hosted.prepare());
    if !hosted.setup.is_empty() {
        out += &step("Set up", &hosted.setup.join("\n"));
    }
    out + &step("Install gfxforge", &hosted.install())
}

fn step(name: &str, command: &str) -> String {
    format!("      - name: {name}\n        run: {}\n", text(command))
}

fn closing_step(name: &str, command: &str) -> String {
    format!("{}        {UNLESS_CANCELLED}\n", step(name, command))
}

fn summarize(file: &str) -> String {
    closing_step("Summarize", &format!("cat {file} >> \"$GITHUB_STEP_SUMMARY\""))
}

fn action(name: &str, inputs: &[(&str, &str)]) -> String {
    let inputs = inputs.iter().map(|(key, value)| format!("          {key}: {value}\n"));
    format!("      - uses: {name}\n        with:\n{}", inputs.collect::<String>())
}

fn upload(name: &str, folder: &str) -> String {
    let inputs = [("name", name), ("path", folder), ("overwrite", "true")];
    format!("{}        {UNLESS_CANCELLED}\n", action("actions/upload-artifact@v6", &inputs))
}

/// Unlike a name, a pattern may match nothing, as after a job that was lost.
fn download(pattern: &str, folder: &str) -> String {
    let inputs = [("pattern", &*text(pattern)), ("path", folder), ("merge-multiple", "true")];
    action("actions/download-artifact@v7", &inputs)
}

/// A cache never changes, so each run saves a new one. No ID holds a `.`, so no job's keys start
/// as another's do.
fn cache(verb: &str, job: &str, more: &[(&str, &str)]) -> String {
    let paths = text(&format!("{PREFIXES}\n{COMPILE_CACHE}"));
    let key = format!("gfxforge-{job}.${{{{ github.run_id }}}}.${{{{ github.run_attempt }}}}");
    action(
        &format!("actions/cache/{verb}@v5"),
        &[&[("path", &*paths), ("key", &key)], more].concat(),
    )
}

fn restore(job: &str, needs: &[String]) -> String {
    let earlier_runs = cache("restore", job, &[("restore-keys", &format!("gfxforge-{job}."))]);
    match needs {
        [] => earlier_runs,
        [only] => earlier_runs + &download(&format!("prefixes-{only}"), PREFIXES),
        _ => earlier_runs + &download(&format!("prefixes-{{{}}}", needs.join(",")), PREFIXES),
    }
}

fn save(job: &str, hosted: &Hosted) -> String {
    let repack = closing_step("Pack the prefixes", &hosted.repack());
    format!("{repack}{}        {UNLESS_CANCELLED}\n", cache("save", job, &[]))
}
