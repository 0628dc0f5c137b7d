//! The recipes, store and cache of one command, and the stages that use them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use gfxforge_build::{Needs, Outcome, Package, Plan, Planner, Settings};
use gfxforge_concretize::{AutoTargets, Concretizer, Graph};
use gfxforge_recipe::{AMDGPU_TARGET, Repository, Request};
use gfxforge_report::{Cell, Cells, Span, Timings};
use gfxforge_store::{Cache, PackageId, Store};

use super::progress::Progress;
use super::{BuildOptions, Order, interrupt, judge};
use crate::cli::Global;
use crate::installed::Builds;
use crate::output;

pub(crate) type Outcomes = BTreeMap<PackageId, Outcome>;

pub(crate) struct Workshop<'a> {
    global: &'a Global,
    pub repository: Repository,
    pub store: Store,
    pub cache: Option<Cache>,
}

/// A concretizer for which `auto` means this machine's GPUs.
pub(crate) fn concretizer(repository: &Repository) -> Concretizer<'_> {
    let gpus: Vec<String> = gfxforge_build::amd_gpus().iter().map(ToString::to_string).collect();
    Concretizer::new(repository, &gpus)
}

impl<'a> Workshop<'a> {
    pub(crate) fn open(global: &'a Global) -> Result<Self> {
        Ok(Self {
            global,
            store: global.open_store()?,
            repository: global.repository()?,
            cache: global.open_cache(),
        })
    }

    /// Concretizes a command line's request.
    pub(crate) fn order(&self, mut request: Request) -> Result<Order> {
        let spec = request.to_string();
        request.expand_hashes(|prefix| Builds::new(self.store.records()?).spec_by_hash(prefix))?;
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
        Ok(Order { cell, request, graph })
    }

    /// Gives each package its tools and its key. Nothing is built.
    pub(crate) fn plan(&self, orders: &[Order], install_deps: bool) -> Result<Vec<Plan>> {
        orders
            .iter()
            .flat_map(|order| notes(&order.graph))
            .collect::<BTreeSet<_>>()
            .iter()
            .for_each(|note| output::note(note));
        let plans = match self.try_plan(orders) {
            Err(gfxforge_build::Error::Missing(needs)) if install_deps => {
                self.install_and_plan(orders, needs)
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
    ) -> gfxforge_build::Result<Vec<Plan>> {
        output::note(&format!("installing {}", needs.names()));
        needs.install()?;
        match self.try_plan(orders) {
            Err(gfxforge_build::Error::Missing(more)) if more.0.is_disjoint(&needs.0) => {
                self.install_and_plan(orders, more)
            }
            planned => planned,
        }
    }

    fn try_plan(&self, orders: &[Order]) -> gfxforge_build::Result<Vec<Plan>> {
        let memo = self.store.memo().backed_by(self.cache.as_ref());
        let planner = Planner::new(&self.store, &memo, &self.repository.site);
        let (mut plans, mut needs) = (Vec::new(), Needs::default());
        for order in orders {
            plans.extend(needs.note(planner.plan(order.graph.clone()))?);
        }
        if needs.0.is_empty() { Ok(plans) } else { Err(gfxforge_build::Error::Missing(needs)) }
    }

    /// Makes the prefixes of `wanted` and of all under them.
    pub(crate) fn build(
        &self,
        wanted: &[Package<'_>],
        options: &BuildOptions,
        test: bool,
    ) -> Result<Outcomes> {
        let program = std::env::current_exe().context("cannot find this program's own path")?;
        let outcomes = interrupt::supervised(|supervisor| {
            let settings = Settings {
                store: &self.store,
                cache: self.cache.as_ref(),
                supervisor,
                jobs: options
                    .jobs
                    .or_else(|| std::thread::available_parallelism().ok())
                    .map_or(1, usize::from),
                memory: options.memory.map_or_else(gfxforge_build::available_memory, |size| size.0),
                offline: options.offline,
                test,
                keep_work: options.keep_work,
                launcher: (!options.no_launcher).then(|| vec![program.into(), "cc".into()]),
            };
            gfxforge_build::run(wanted, &settings, &Progress::default())
        })??;
        if let Some(cache) = &self.cache {
            // They only spare another machine its probes.
            let _ = cache.push_facts(&self.store);
        }
        if let Some(file) = &options.timings {
            show_timings(
                &outcomes,
                &file.clone().unwrap_or_else(|| self.store.root().join("timings.html")),
            )?;
        }
        Ok(outcomes)
    }

    /// Protects a cell's packages from `gc`. Once it is whole, its earlier ones need no protection.
    pub(crate) fn keep(&self, order: &Order, plan: &Plan, outcomes: &Outcomes) -> Result<()> {
        let folders: Vec<_> =
            self.global.folders_on_disk().iter().flat_map(|each| each.canonicalize()).collect();
        let request = format!("{} from {folders:?}", order.cell.spec);
        let is_there =
            |id: &&PackageId| outcomes.get(id).is_some_and(|outcome| outcome.status.has_prefix());
        let there: Vec<PackageId> =
            plan.packages().map(Package::id).filter(is_there).cloned().collect();
        if there.len() == plan.packages().count() {
            Ok(self.store.keep(&request, there)?)
        } else {
            Ok(self.store.keep_also(&request, there)?)
        }
    }

    /// Builds and verifies planned cells.
    pub(crate) fn complete(
        &self,
        orders: &[Order],
        plans: &[Plan],
        options: &BuildOptions,
        test: bool,
    ) -> Result<Cells> {
        let wanted: Vec<Package<'_>> = plans.iter().flat_map(Plan::packages).collect();
        let outcomes = self.build(&wanted, options, test)?;
        let concretizer = concretizer(&self.repository);
        let mut cells = Vec::new();
        for (order, plan) in orders.iter().zip(plans) {
            self.keep(order, plan, &outcomes)?;
            cells.push(judge::cell(order, plan, &outcomes, &concretizer));
        }
        Ok(Cells::new(cells))
    }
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

fn show_timings(outcomes: &Outcomes, chart: &Path) -> Result<()> {
    let spans = outcomes.iter().flat_map(|(id, outcome)| {
        outcome.spans.iter().map(move |span| Span {
            package: format!("{}/{}", id.name(), &id.hash()[..7]),
            phase: span.phase.name().to_owned(),
            start: span.start.as_secs_f64(),
            end: span.end.as_secs_f64(),
        })
    });
    let timings = Timings::new(spans.collect());
    fs::write(chart, timings.html())
        .with_context(|| format!("cannot write the chart {}", chart.display()))?;
    output::note(&format!("{}chart: {}", timings.text(), chart.display()));
    Ok(())
}
