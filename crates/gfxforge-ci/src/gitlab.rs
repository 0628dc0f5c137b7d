//! A GitLab CI pipeline.

use anyhow::{Result, bail};

use crate::hosted::{COMPILE_CACHE, GRID, Hosted, PREFIXES, REPORTS, text, texts};
use crate::invocation::arguments;
use crate::plan::{Job, Plan};

/// GitLab's default limit on one YAML file, before version 17.3 doubled it.
const MAX_FILE_BYTES: usize = 1 << 20;
/// The default install needs Cargo, which GitLab's default image lacks.
const RUST_IMAGE: &str = concat!("rust:", env!("CARGO_PKG_RUST_VERSION"));

/// The pipeline, which may also be included in another.
pub fn gitlab(plan: &Plan, hosted: &Hosted) -> Result<String> {
    let mut out = hosted.header("gitlab") + &templates(hosted);
    for job in &plan.shared {
        out += &build_job(job, "build", "", hosted);
        out += &format!(
            "  artifacts:\n    when: always\n    expire_in: 1 week\n    paths: [{PREFIXES}]\n"
        );
    }
    for job in &plan.cells {
        out += &build_job(job, "test", &hosted.reports(&job.id), hosted);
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
    out += &format!("  variables:\n    GFXFORGE_VERSION: {}\n", text(&hosted.version));
    let first = [vec![hosted.prepare()], hosted.setup.clone(), vec![hosted.install()]].concat();
    out + &script("before_script", &first)
        + &format!(
            "\n.gfxforge-build:\n  extends: .gfxforge\n  cache:\n    key: gfxforge-$CI_JOB_NAME\n    \
             when: always\n    paths: [{PREFIXES}, {COMPILE_CACHE}]\n"
        )
}

fn script(key: &str, lines: &[String]) -> String {
    let lines = lines.iter().map(|line| format!("    - {}\n", text(line)));
    format!("  {key}:\n{}", lines.collect::<String>())
}

fn build_job(job: &Job, stage: &str, reports: &str, hosted: &Hosted) -> String {
    let runs = job.runs.iter().map(|run| hosted.matrix(&(arguments(run) + reports)));
    let lines: Vec<String> = runs.chain([hosted.repack()]).collect();
    let (id, needs, script) = (&job.id, job.needs.join(", "), script("script", &lines));
    format!("\n{id}:\n  extends: .gfxforge-build\n  stage: {stage}\n  needs: [{needs}]\n{script}")
}

/// It waits by its stage, as `needs` holds 50 jobs at most. Its JUnit file has every cell, also
/// those whose job was lost, so the cell jobs do not declare theirs a second time.
fn report_job(plan: &Plan, hosted: &Hosted) -> String {
    let jobs: String = plan.cells.iter().map(|job| format!("    - {}\n", job.id)).collect();
    let script = script("script", &[hosted.merge()]);
    format!(
        "\nreport:\n  extends: .gfxforge\n  stage: report\n  dependencies:\n{jobs}{script}  \
         artifacts:\n    when: always\n    expose_as: gfxforge grid\n    paths: [{GRID}/]\n    \
         reports:\n      junit: {GRID}/grid.xml\n"
    )
}
