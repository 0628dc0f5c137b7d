//! A GitLab CI pipeline.

use anyhow::{Result, bail};

use crate::hosted::{
    COMPILE_CACHE, GRID, Hosted, INSTALL_JOB, PREFIXES, PROGRAMS, REPORTS, text, texts,
};
use crate::invocation::arguments;
use crate::plan::{Job, Plan};
use crate::remote::{OwnRegistry, PRIVATE_KEY};

/// GitLab's default limit on one YAML file, before version 17.3 doubled it.
const MAX_FILE_BYTES: usize = 1 << 20;
/// GitLab's default image lacks Cargo, which recipes may need.
const RUST_IMAGE: &str = concat!("rust:", env!("CARGO_PKG_RUST_VERSION"));
const REGISTRY: OwnRegistry = OwnRegistry {
    host: "${CI_REGISTRY:-}",
    login: "${CI_REGISTRY_USER:-}:${CI_REGISTRY_PASSWORD:-}",
};
/// A member may run a fork's merge request in this project, where it gets the unprotected variables.
const IS_NO_FORK: &str =
    r#"[ "${CI_MERGE_REQUEST_SOURCE_PROJECT_ID:-$CI_PROJECT_ID}" = "$CI_PROJECT_ID" ]"#;

/// The pipeline, which may also be included in another.
pub fn gitlab(plan: &Plan, hosted: &Hosted) -> Result<String> {
    let mut out = hosted.header("gitlab") + &templates(hosted) + &install_job(hosted);
    for job in &plan.shared {
        out += &build_job(job, "build", hosted.shared_runs(job), hosted);
        if hosted.remote.is_none() {
            out += &format!(
                "  artifacts:\n    when: always\n    expire_in: 1 week\n    paths: [{PREFIXES}]\n"
            );
        }
    }
    for job in &plan.cells {
        let run = hosted.matrix(&(arguments(&job.runs.concat()) + &hosted.reports(&job.id)));
        out += &build_job(job, "test", vec![run], hosted);
        out += &format!("  artifacts:\n    when: always\n    paths: [{REPORTS}]\n");
    }
    out += &report_job(plan, hosted);
    if out.len() > MAX_FILE_BYTES {
        let problem = "the pipeline would be larger than the 1 MiB that GitLab reads; lower \
                       --max-jobs, or split the matrix into several files";
        bail!(problem);
    }
    Ok(out)
}

/// `when: always` lets a job run after a failed one.
fn templates(hosted: &Hosted) -> String {
    let mut out = "stages: [build, test, report]\n\n.gfxforge:\n  when: always\n".to_owned();
    let is_bare = hosted.runner.is_empty() && hosted.install.is_none();
    if let Some(image) = hosted.container.as_deref().or(is_bare.then_some(RUST_IMAGE)) {
        out += &format!("  image: {}\n", text(image));
    }
    if !hosted.runner.is_empty() {
        out += &format!("  tags: {}\n", texts(&hosted.runner));
    }
    out.extend(hosted.timeout_minutes.map(|minutes| format!("  timeout: {minutes} minutes\n")));
    out += "  variables:\n";
    for (name, value) in hosted.variables() {
        out += &format!("    {}: {}\n", text(name), text(&value.replace('$', "$$")));
    }
    // If the first job failed, the image's own gfxforge must not stand in.
    let take =
        [format!("test -x {PROGRAMS}/gfxforge"), format!("export PATH=\"$PWD/{PROGRAMS}:$PATH\"")];
    out += &script("before_script", &[&[hosted.prepare()], &*hosted.setup, &take].concat());
    out += "\n.gfxforge-build:\n  extends: .gfxforge\n";
    // With a remote cache nothing is restored, as a job would sign what nobody had signed before.
    out + &match hosted.remote {
        Some(_) => "  cache: []\n".to_owned(),
        None => format!(
            "  cache:\n    key: gfxforge-$CI_JOB_NAME\n    when: always\n    \
             paths: [{PREFIXES}, {COMPILE_CACHE}]\n"
        ),
    }
}

fn install_job(hosted: &Hosted) -> String {
    let (image, setup) = hosted.install_setting();
    let mut out = format!("\n{INSTALL_JOB}:\n  extends: .gfxforge\n  stage: build\n  needs: []\n");
    out.extend(image.map(|image| format!("  image: {}\n", text(image))));
    out.extend(hosted.install_key().map(|key| {
        // A key may hold no `/`, which the variable for a runner's architecture has.
        format!("  cache:\n    key: {key}.$CI_RUNNER_ID\n    paths: [{PROGRAMS}]\n")
    }));
    out += &script("before_script", &[&[hosted.prepare()], setup].concat());
    out += &script(
        "script",
        &Vec::from_iter([hosted.install()].into_iter().chain(hosted.keep_program())),
    );
    out + &format!("  artifacts:\n    expire_in: 1 week\n    paths: [{PROGRAMS}]\n")
}

fn script(key: &str, lines: &[String]) -> String {
    let lines = lines.iter().map(|line| format!("    - {}\n", text(line)));
    format!("  {key}:\n{}", lines.collect::<String>())
}

fn build_job(job: &Job, stage: &str, runs: Vec<String>, hosted: &Hosted) -> String {
    let lines = match &hosted.remote {
        Some(remote) => {
            let withhold = format!("{IS_NO_FORK} || unset {PRIVATE_KEY} GFXFORGE_SIGN_KEY");
            [vec![withhold], remote.log_in(&REGISTRY), runs].concat()
        }
        None => [runs, vec![hosted.repack()]].concat(),
    };
    let needs = [&[INSTALL_JOB.to_owned()], &*job.needs].concat().join(", ");
    let (id, script) = (&job.id, script("script", &lines));
    format!("\n{id}:\n  extends: .gfxforge-build\n  stage: {stage}\n  needs: [{needs}]\n{script}")
}

/// It waits by its stage, as `needs` holds 50 jobs at most. Its JUnit file has every cell, also
/// those whose job was lost, so the cell jobs do not declare theirs a second time.
fn report_job(plan: &Plan, hosted: &Hosted) -> String {
    let jobs: String = plan.cells.iter().map(|job| format!("    - {}\n", job.id)).collect();
    let script = script("script", &[hosted.merge()]);
    format!(
        "\nreport:\n  extends: .gfxforge\n  stage: report\n  dependencies:\n    - {INSTALL_JOB}\n{jobs}{script}  \
         artifacts:\n    when: always\n    expose_as: gfxforge grid\n    paths: [{GRID}/]\n    \
         reports:\n      junit: {GRID}/grid.xml\n"
    )
}
