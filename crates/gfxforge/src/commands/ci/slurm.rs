//! `gfxforge ci slurm` and `gfxforge matrix --slurm`.

use anyhow::{Context, Result};
use gfxforge_ci::slurm::{self, Cluster};
use gfxforge_ci::{Invocation, MAX_JOBS, path_option, portable_option};
use gfxforge_recipe::Ci;
use gfxforge_report::Cells;

use super::jobs;
use crate::cells::matrix::LoadedMatrix;
use crate::cells::{BuildOptions, FAILED_PUSH};
use crate::global::Global;
use crate::output;
use crate::policy::PolicyArgs;

/// The `[ci.slurm]` table, for jobs that use this run's store and cache.
pub(super) fn cluster(
    global: &Global,
    ci: &Ci,
    program: String,
    mut invocation: Invocation,
) -> Result<Cluster> {
    let store = global.store.as_deref().map(|path| path_option("store", path)).transpose()?;
    invocation.common.extend(store.into_iter().chain(global.caches.words()?));
    Ok(Cluster::new(ci, program, invocation))
}

/// Builds the cells of `matrix` on the cluster, and waits for them and for the lines of failed pushes.
pub(crate) fn submit(
    global: &Global,
    matrix: &LoadedMatrix,
    options: &BuildOptions,
    policy: &PolicyArgs,
    test: bool,
    locked: bool,
) -> Result<(Cells, Vec<String>)> {
    let flags = [
        ("--locked", locked),
        ("--install-deps", options.install_deps),
        ("--offline", options.offline),
        ("--no-launcher", options.no_launcher),
        ("--keep-work", options.keep_work),
        ("--trust-unwatched", options.trust_unwatched),
    ];
    let program = std::env::current_exe().context("cannot find this program's own file")?;
    let mut invocation = jobs::invocation(global, Some(&matrix.file), &flags)?;
    invocation.matrix.extend(options.timeout.map(|seconds| format!("--timeout={seconds}")));
    let mut cluster = cluster(global, &matrix.ci, program.display().to_string(), invocation)?;
    cluster.cpus = options.jobs.and_then(|jobs| jobs.get().try_into().ok()).or(cluster.cpus);
    cluster.memory = options.memory.map(|size| size.0).or(cluster.memory);

    let mut plan = jobs::plan(&matrix.orders, MAX_JOBS, test);
    let denied = policy.deny.iter().map(|code| Ok(format!("--deny={code}")));
    let waivers = policy.waivers.iter().map(|file| portable_option("waivers", file));
    plan.add_to_cell_jobs(&denied.chain(waivers).collect::<Result<Vec<_>>>()?);
    let runs = global.open_store()?.root().join("slurm");
    let signals = gfxforge_archive::ending_signals();
    slurm::run(&plan, &cluster, &matrix.cells(), &runs, &signals, FAILED_PUSH, output::note)
}
