//! The recipes, store and cache of one command, and the stages that use them.

use std::collections::BTreeSet;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use gfxforge_build::Status::{Built, Reused};
use gfxforge_build::{Needs, Package, Plan, Planner, Settings, Supervisor};
use gfxforge_concretize::{AutoTargets, Concretizer, Graph};
use gfxforge_recipe::{AMDGPU_TARGET, Repository, Request};
use gfxforge_report::Cell;
use gfxforge_store::{Caches, PackageId, Store};

use super::options::BuildOptions;
use super::order::{Order, Outcomes};
use super::progress::Progress;
use super::{interrupt, timings};
use crate::global::Global;
use crate::installed::Builds;
use crate::output::{self, Status};
use crate::patience::with_details;
use crate::sharing::with_relay;

/// How a line about a failed push starts. A Slurm job's report does not tell, so its log is read.
pub(crate) const FAILED_PUSH: &str = "error: cannot push";

/// How much of each cell to build.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent<'a> {
    All,
    AllWithTests,
    /// These, with all under them.
    Packages(&'a [String]),
}

pub(crate) struct Workshop<'a> {
    global: &'a Global,
    pub repository: Repository,
    pub store: Store,
    caches: Caches,
    failed_pushes: OnceLock<Vec<String>>,
}

/// A concretizer for which `auto` means this machine's GPUs.
pub(crate) fn concretizer(repository: &Repository) -> Concretizer<'_> {
    let gpus: Vec<String> = gfxforge_build::amd_gpus().iter().map(ToString::to_string).collect();
    Concretizer::new(repository, &gpus)
}

impl<'a> Workshop<'a> {
    pub(crate) fn open(global: &'a Global) -> Result<Self> {
        let (store, repository) = (global.open_store()?, global.repository()?);
        let caches = global.caches.open(&repository.site)?;
        for cache in caches.all.iter().filter(|cache| cache.is_missing()) {
            output::note(&format!("warning: there is no cache at {cache}; check the address"));
        }
        Ok(Self { global, repository, store, caches, failed_pushes: OnceLock::new() })
    }

    /// Concretizes a command line's request.
    pub(crate) fn order(&self, mut request: Request) -> Result<Order> {
        let spec = request.to_string();
        request.expand_hashes(|prefix| Builds::new(self.store.builds()?).spec_by_hash(prefix))?;
        let graph = concretizer(&self.repository).concretize(&request)?;
        let roots: Vec<&str> =
            graph.roots.iter().map(|&root| graph.nodes[root].name.as_str()).collect();
        let spec =
            if request.roots.is_empty() { format!("{spec} {}", roots.join(" ")) } else { spec };
        let cell = Cell {
            name: request.cell_name(),
            spec: spec.trim_start_matches(['*', ' ']).to_owned(),
            ..Cell::default()
        };
        Ok(Order { cell, request, graph, matrix: None })
    }

    /// Gives each package its tools and its key. Nothing is built.
    pub(crate) fn plan(
        &self,
        orders: &[Order],
        options: Option<&BuildOptions>,
    ) -> Result<Vec<Plan>> {
        let (install_deps, offline) =
            options.map_or((false, false), |o| (o.install_deps, o.offline));
        orders
            .iter()
            .flat_map(|order| notes(&order.graph))
            .collect::<BTreeSet<_>>()
            .iter()
            .for_each(|note| output::note(note));
        let plans = match self.try_plan(orders, offline) {
            Err(gfxforge_build::Error::Missing(needs)) if install_deps => {
                self.install_and_plan(orders, needs, offline)
            }
            planned => planned,
        }?;
        plans.iter().flat_map(Plan::packages).try_for_each(check_hash)?;
        Ok(plans)
    }

    /// One tool may hide the lack of another, so this goes on while each round brings news.
    fn install_and_plan(
        &self,
        orders: &[Order],
        needs: Needs,
        offline: bool,
    ) -> gfxforge_build::Result<Vec<Plan>> {
        output::note(&format!("installing {}", needs.names()));
        needs.install()?;
        match self.try_plan(orders, offline) {
            Err(gfxforge_build::Error::Missing(more)) if more.0.is_disjoint(&needs.0) => {
                self.install_and_plan(orders, more, offline)
            }
            planned => planned,
        }
    }

    fn try_plan(&self, orders: &[Order], offline: bool) -> gfxforge_build::Result<Vec<Plan>> {
        let memo = self.store.memo().backed_by(&self.caches);
        let planner = Planner::new(&self.store, &memo, &self.repository.site, offline);
        let mut needs = Needs::default();
        let planned = orders.iter().map(|order| needs.note(planner.plan(order.graph.clone())));
        let reading = planner.reading();
        let plans: gfxforge_build::Result<Vec<Plan>> = with_details(
            &|| "reading the sources and tools".to_owned(),
            &|| reading.line(),
            || planned.filter_map(Result::transpose).collect(),
        );
        for (compiler, problem) in planner.passed_over() {
            output::note(&format!("warning: {} is passed over: {problem}", compiler.display()));
        }
        if needs.0.is_empty() {
            plans
        } else {
            plans.and(Err(gfxforge_build::Error::Missing(needs)))
        }
    }

    /// Makes the prefixes of planned cells, and protects them from `gc`.
    pub(crate) fn build(
        &self,
        orders: &[Order],
        plans: &[Plan],
        options: &BuildOptions,
        extent: Extent<'_>,
    ) -> Result<Outcomes> {
        let folders: Vec<_> =
            self.global.folders_on_disk().iter().flat_map(|each| each.canonicalize()).collect();
        let requests = || {
            orders.iter().zip(plans).map(|(order, plan)| {
                let ids: Vec<PackageId> = plan.packages().map(|each| each.id().clone()).collect();
                (format!("{} from {folders:?}{}", order.cell.spec, circumstances(order)), ids)
            })
        };
        // Ahead of the build, so that what an interrupted one finished is not garbage.
        requests().try_for_each(|(request, ids)| self.store.keep_also(&request, ids))?;
        let mut wanted: Vec<Package<'_>> = plans.iter().flat_map(Plan::packages).collect();
        if let Extent::Packages(names) = extent {
            wanted.retain(|each| names.contains(&each.node().name));
        }
        let outcomes = self.schedule(&wanted, options, extent == Extent::AllWithTests)?;
        // Once a cell is whole, its earlier builds need no protection.
        let is_there = |id| outcomes.get(&id).is_some_and(|outcome| outcome.status.has_prefix());
        for (request, ids) in requests().filter(|(_, ids)| ids.iter().cloned().all(is_there)) {
            self.store.keep(&request, ids)?;
        }
        Ok(outcomes)
    }

    fn schedule(
        &self,
        wanted: &[Package<'_>],
        options: &BuildOptions,
        test: bool,
    ) -> Result<Outcomes> {
        let program = std::env::current_exe().context("cannot find this program's own path")?;
        let run = |supervisor: &Supervisor, relay| {
            let settings = Settings {
                store: &self.store,
                caches: &self.caches,
                supervisor,
                jobs: options
                    .jobs
                    .or_else(|| std::thread::available_parallelism().ok())
                    .map_or(1, usize::from),
                memory: options.memory.map_or_else(gfxforge_build::available_memory, |size| size.0),
                offline: options.offline,
                test,
                test_wrapper: self.repository.site.test_wrapper.as_ref(),
                rehearser: vec![program.display().to_string(), "rehearse".to_owned()],
                keep_work: options.keep_work,
                timeout: options.timeout.map(|seconds| Duration::from_secs(seconds.get())),
                trust_unwatched: options.trust_unwatched,
                launcher: (!options.no_launcher).then(|| vec![program.into(), "cc".into()]),
                relay,
            };
            gfxforge_build::run(wanted, &settings, &Progress::default())
        };
        let outcomes = interrupt::supervised(|supervisor| {
            with_relay(&self.caches, self.store.root(), |relay| run(supervisor, relay))
        })???;
        self.end_pushes(&outcomes);
        if let Some(file) = &options.timings {
            timings::show(
                &outcomes,
                &file.clone().unwrap_or_else(|| self.store.root().join("timings.html")),
            )?;
        }
        Ok(outcomes)
    }

    /// Only a key to sign with asks for the pushes. With none, a folder may be there just to be read.
    fn end_pushes(&self, outcomes: &Outcomes) {
        let own = outcomes.iter().filter(|(_, each)| matches!(each.status, Built | Reused));
        let own: Vec<_> = own.map(|(id, _)| id).filter(|_| self.caches.signs()).collect();
        let mut failed = Vec::new();
        for (error, is_down) in self.caches.write_indices(!own.is_empty()) {
            if self.caches.signs() && !is_down {
                failed.push(format!("{FAILED_PUSH} the index: {error}"));
            } else if self.caches.is_news(&error) {
                output::note(&format!("warning: a cache's index is out of date: {error}"));
            }
        }
        for (cause, names) in self.caches.missed(&own) {
            failed.push(format!("{FAILED_PUSH} {}: {cause}", Vec::from_iter(names).join(", ")));
        }
        let _ = self.failed_pushes.set(failed);
    }

    /// Ends a command whose builds and reports gave `status`.
    pub(crate) fn conclude(&self, status: Status) -> Status {
        after_pushes(status, self.failed_pushes.get().map_or(&[], Vec::as_slice))
    }
}

/// Prints the lines of the pushes that `failed`, last of all, and fails the command for them.
pub(crate) fn after_pushes(status: Status, failed: &[String]) -> Status {
    failed.iter().for_each(|line| output::note(line));
    if status == Status::Whole && !failed.is_empty() { Status::NotWhole } else { status }
}

/// What makes the same words ask for other builds: the GPUs of a machine that shares the store, a
/// matrix, whose lock file may pin older ones, and tests, which have dependencies of their own.
fn circumstances(order: &Order) -> String {
    let auto =
        order.graph.nodes.iter().filter(|node| node.auto_targets == Some(AutoTargets::Machine));
    let gpus: BTreeSet<&str> = auto.flat_map(|node| node.values(AMDGPU_TARGET)).collect();
    let matrix = order.matrix.iter().map(|file| format!(" in {}", file.display()));
    let tests = order.request.tests.then(|| " with tests".to_owned());
    gpus.into_iter().map(|gpu| format!(" on {gpu}")).chain(matrix).chain(tests).collect()
}

/// What a person should know about choices that were made for them.
fn notes(graph: &Graph) -> Vec<String> {
    let auto = graph.nodes.iter().filter_map(|node| {
        let reason = match node.auto_targets? {
            AutoTargets::Machine => "the GPUs in this machine",
            AutoTargets::Recipe => "the recipe's list, as no GPU is present",
        };
        Some(format!(
            "note: {AMDGPU_TARGET}=auto means {}: {reason}",
            node.values(AMDGPU_TARGET).join(",")
        ))
    });
    graph.warnings.iter().map(|warning| format!("warning: {warning}")).chain(auto).collect()
}

fn check_hash(package: Package<'_>) -> Result<()> {
    let (node, hash) = (package.node(), package.id().hash());
    match &node.hash_prefix {
        Some(asked) if !hash.starts_with(asked) => bail!(
            "/{asked} is a build of {0} from other inputs than today's, which give /{1}; \
             `gfxforge explain '{node}'` shows the difference",
            node.name,
            &hash[..7]
        ),
        _ => Ok(()),
    }
}
