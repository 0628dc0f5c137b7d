//! A GitHub Actions workflow.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use crate::hosted::{
    COMPILE_CACHE, GRID, Hosted, INSTALL_JOB, PREFIXES, PROGRAMS, REPORTS, text, texts,
};
use crate::invocation::arguments;
use crate::plan::{Job, Plan};
use crate::remote::{OwnRegistry, Remote};

/// GitHub starts no run from a larger file.
const MAX_FILE_BYTES: usize = 500_000;
/// A failed job still has a report to hand on, and a job after a failed one still has work.
const UNLESS_CANCELLED: &str = "if: ${{ !cancelled() }}";
const MATRIX_JOB: &str = "${{ matrix.job }}";
/// GitHub gives a fork's pull request no secrets, unless a private repository is set to.
const IS_NO_FORK: &str = "(github.event_name != 'pull_request' || \
                          github.event.pull_request.head.repo.full_name == github.repository)";
const REGISTRY: OwnRegistry =
    OwnRegistry { host: "ghcr.io", login: "$GITHUB_ACTOR:${GITHUB_TOKEN:-}" };

/// The workflow. Cell jobs that wait for the same shared jobs are the rows of one job matrix.
pub fn github(plan: &Plan, hosted: &Hosted) -> Result<String> {
    let mut out = hosted.header("github");
    out += "name: gfxforge\n\
            \"on\": [push, pull_request, workflow_dispatch]\n\
            permissions:\n  contents: read\n";
    out += "env:\n";
    for (name, value) in hosted.variables() {
        out += &format!("  {}: {}\n", text(name), text(&value.replace("${{", "${{ '${{' }}")));
    }
    out += &format!("jobs:\n{}", install_job(hosted));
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

fn install_job(hosted: &Hosted) -> String {
    let (image, setup) = hosted.install_setting();
    let kept = hosted.install_key().map(|key| {
        let key = format!("{key}.${{{{ runner.arch }}}}");
        action("actions/cache@v5", &[("path", PROGRAMS), ("key", &key)])
    });
    // What a step adds to GITHUB_PATH counts only from the next.
    let keep = hosted.keep_program().map(|line| step("Keep gfxforge", &line));
    let inputs = [("name", "gfxforge"), ("path", PROGRAMS), ("overwrite", "true")];
    [
        format!("  {INSTALL_JOB}:\n"),
        first_steps(image, setup, hosted),
        kept.unwrap_or_default(),
        step("Install gfxforge", &hosted.install()),
        keep.unwrap_or_default(),
        action("actions/upload-artifact@v6", &inputs),
    ]
    .concat()
}

fn shared_job(job: &Job, hosted: &Hosted) -> String {
    let id = &job.id;
    let hand_on = hosted.remote.is_none().then(|| upload(&format!("prefixes-{id}"), PREFIXES));
    [
        format!("  {id}:\n{}", permissions(hosted)),
        start(&job.needs, hosted),
        restore(id, &job.needs, hosted),
        build_step("Build", hosted.shared_runs(job), hosted),
        save(id, hosted),
        hand_on.unwrap_or_default(),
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
        format!("  {id}:\n    name: {MATRIX_JOB}\n{}", permissions(hosted)),
        "    strategy:\n      fail-fast: false\n      matrix:\n        include:\n".to_owned(),
        jobs.iter().map(row).collect(),
        start(needs, hosted),
        restore(MATRIX_JOB, needs, hosted),
        build_step("Build and verify", vec![build], hosted),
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
///
/// It also starts if there is no gfxforge, and fails: a skipped job would pass as a required check.
fn start(needs: &[String], hosted: &Hosted) -> String {
    let needs: String = needs.iter().map(|id| format!(", {id}")).collect();
    // An artifact keeps no permissions.
    let take =
        format!("chmod +x {PROGRAMS}/gfxforge && echo \"$PWD/{PROGRAMS}\" >> \"$GITHUB_PATH\"");
    [
        format!("    needs: [{INSTALL_JOB}{needs}]\n    {UNLESS_CANCELLED}\n"),
        first_steps(hosted.container.as_deref(), &hosted.setup, hosted),
        action("actions/download-artifact@v7", &[("name", "gfxforge"), ("path", PROGRAMS)]),
        step("Take gfxforge", &take),
    ]
    .concat()
}

fn first_steps(image: Option<&str>, setup: &[String], hosted: &Hosted) -> String {
    let mut out = match &hosted.runner[..] {
        [] => "    runs-on: ubuntu-latest\n".to_owned(),
        [label] => format!("    runs-on: {}\n", text(label)),
        labels => format!("    runs-on: {}\n", texts(labels)),
    };
    out.extend(image.map(|image| format!("    container: {}\n", text(image))));
    out.extend(hosted.timeout_minutes.map(|minutes| format!("    timeout-minutes: {minutes}\n")));
    out += "    steps:\n      - uses: actions/checkout@v5\n";
    out += &step("Prepare", &hosted.prepare());
    if !setup.is_empty() {
        out += &step("Set up", &setup.join("\n"));
    }
    out
}

fn uses_own_registry(remote: &Remote) -> bool {
    remote.uses(&format!("oci://{}/", REGISTRY.host))
}

/// GitHub lowers these to reading for a fork's pull request.
fn permissions(hosted: &Hosted) -> &'static str {
    match hosted.remote.as_ref().is_some_and(uses_own_registry) {
        true => "    permissions:\n      contents: read\n      packages: write\n",
        false => "",
    }
}

/// Only this step is given the secrets.
fn build_step(name: &str, lines: Vec<String>, hosted: &Hosted) -> String {
    let Some(remote) = &hosted.remote else { return step(name, &lines.join("\n")) };
    let mut out = step(name, &[remote.log_in(&REGISTRY), lines].concat().join("\n"));
    out += "        env:\n";
    for name in remote.secrets() {
        out += &format!("          {name}: ${{{{ {IS_NO_FORK} && secrets.{name} || '' }}}}\n");
    }
    if uses_own_registry(remote) {
        out += "          GITHUB_TOKEN: ${{ github.token }}\n";
    }
    out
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

/// With a remote cache nothing is restored, as a job would sign what nobody had signed before.
fn restore(job: &str, needs: &[String], hosted: &Hosted) -> String {
    if hosted.remote.is_some() {
        return String::new();
    }
    let earlier_runs = cache("restore", job, &[("restore-keys", &format!("gfxforge-{job}."))]);
    match needs {
        [] => earlier_runs,
        [only] => earlier_runs + &download(&format!("prefixes-{only}"), PREFIXES),
        _ => earlier_runs + &download(&format!("prefixes-{{{}}}", needs.join(",")), PREFIXES),
    }
}

fn save(job: &str, hosted: &Hosted) -> String {
    if hosted.remote.is_some() {
        return String::new();
    }
    let repack = closing_step("Pack the prefixes", &hosted.repack());
    format!("{repack}{}        {UNLESS_CANCELLED}\n", cache("save", job, &[]))
}
