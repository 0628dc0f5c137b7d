//! Builds cells, and has what they installed judged against what their recipes promise.

use anyhow::Result;
use gfxforge_build::{Outcome, Package, Phase, Plan, Status, TestOutcome};
use gfxforge_concretize::Concretizer;
use gfxforge_report::{self as report, Cell, CellVerdict, Cells, PackageStatus};
use gfxforge_store::PRIVATE_FOLDER;
use gfxforge_verify::policy::{Policy, Scope};
use gfxforge_verify::{Examination, Options, Severity};

use super::options::BuildOptions;
use super::order::{Order, Outcomes};
use super::promises;
use super::workshop::{Extent, Workshop, concretizer};
use crate::patience::patiently;

/// How the cells of one run are judged.
pub(crate) struct Judge {
    pub policy: Policy,
    pub scope: Scope,
    /// Whether the recipes' tests are run too.
    pub test: bool,
}

impl Judge {
    /// Builds and verifies planned cells.
    pub(crate) fn complete(
        &self,
        workshop: &Workshop<'_>,
        orders: &[Order],
        plans: &[Plan],
        options: &BuildOptions,
    ) -> Result<Cells> {
        let extent = if self.test { Extent::AllWithTests } else { Extent::All };
        let outcomes = workshop.build(orders, plans, options, extent)?;
        let (mut cells, mut places, mut examinations) = (Vec::new(), Vec::new(), Vec::new());
        for (at, (order, plan)) in orders.iter().zip(plans).enumerate() {
            let (cell, examination) = patiently(&format!("verifying {}", order.cell.spec), || {
                examine(order, plan, &outcomes)
            });
            cells.push(cell);
            places.extend(examination.is_some().then_some(at));
            examinations.extend(examination);
        }
        // A cell that did not build might have used a waiver that no other does.
        let scope = if places.len() == cells.len() { self.scope } else { Scope::Part };
        let concretizer = concretizer(&workshop.repository);
        for (at, report) in places.into_iter().zip(self.policy.judge_together(examinations, scope))
        {
            cells[at].record(report);
            cells[at].advice = advice(&cells[at], &plans[at], &concretizer);
        }
        Ok(Cells::new(cells))
    }
}

/// The cell as its builds leave it, and what the checks found if it could be checked.
fn examine(order: &Order, plan: &Plan, outcomes: &Outcomes) -> (Cell, Option<Examination>) {
    let mut cell = order.cell.clone();
    let ended = || plan.packages().map(|package| (package, &outcomes[package.id()]));
    cell.packages = ended().map(|(package, outcome)| package_row(package, outcome)).collect();
    cell.tests = ended().filter_map(|(package, outcome)| test_row(package, outcome)).collect();

    let failures: Vec<String> =
        ended().filter_map(|(package, outcome)| outcome.failure(package)).collect();
    if !failures.is_empty() {
        return (
            Cell { verdict: CellVerdict::Failed, error: Some(failures.join("\n")), ..cell },
            None,
        );
    }
    let options = Options { exclude: vec![PRIVATE_FOLDER.to_owned()], ..Options::default() };
    match gfxforge_verify::examine(&promises::of(order, plan, outcomes), &options) {
        Ok(examination) => (cell, Some(examination)),
        Err(error) => (Cell { error: Some(error.to_string()), ..cell }, None),
    }
}

/// Where symbols are missing, names the switches of their providers that are not at their defaults.
fn advice(cell: &Cell, plan: &Plan, concretizer: &Concretizer<'_>) -> Vec<String> {
    let mut errors = cell.findings.iter().filter(|each| each.severity == Severity::Error);
    if !errors.any(|each| each.code.is_lost_symbol()) {
        return Vec::new();
    }
    let packages = plan.runtime_packages();
    let is_provider = |package: &&Package<'_>| {
        let supplies = |other: &Package<'_>| {
            let mut providers =
                other.recipe().consumes.iter().filter_map(|each| other.dependency(&each.from));
            providers.any(|provider| provider.index() == package.index())
        };
        !package.recipe().contracts.is_empty() || packages.iter().any(supplies)
    };
    let line = |package: &Package<'_>| {
        let name = &package.node().name;
        let mut remedies = concretizer.remedies(&plan.graph, package.index());
        remedies.retain(|remedy| remedy.package == *name && remedy.to.starts_with(['+', '~']));
        let built: String = remedies.iter().map(|remedy| remedy.from.as_str()).collect();
        let changes: Vec<String> =
            remedies.iter().map(|remedy| format!("{name}{}", remedy.to)).collect();
        (!changes.is_empty()).then(|| {
            format!("{name} was built with {built}; change it to {}", changes.join(" or "))
        })
    };
    packages.iter().filter(is_provider).filter_map(line).collect()
}

pub(crate) fn package_row(package: Package<'_>, outcome: &Outcome) -> report::Package {
    let node = package.node();
    report::Package {
        name: node.name.clone(),
        version: node.version.to_string(),
        hash: package.id().hash().to_owned(),
        prefix: package.prefix().to_owned(),
        status: match outcome.status {
            Status::Built => PackageStatus::Built,
            Status::Reused if node.external.is_some() => PackageStatus::External,
            Status::Reused => PackageStatus::Reused,
            Status::Fetched => PackageStatus::Fetched,
            Status::Failed(_) => PackageStatus::Failed,
            Status::Skipped => PackageStatus::Skipped,
        },
        toolchain: package.toolchain().map(|toolchain| toolchain.label()),
        seconds: outcome.seconds(),
        log: outcome.log.clone(),
        contract: !package.recipe().contracts.is_empty(),
    }
}

fn test_row(package: Package<'_>, outcome: &Outcome) -> Option<report::Test> {
    let (result, detail) = match outcome.test.clone()? {
        TestOutcome::Passed(wrappers) => (report::TestOutcome::Passed, wrappers),
        TestOutcome::Rehearsed(summary) => (report::TestOutcome::Rehearsed, Some(summary)),
        TestOutcome::Unchecked(reason) => (report::TestOutcome::Unchecked, Some(reason)),
        TestOutcome::Failed(output) => (report::TestOutcome::Failed, Some(output)),
        TestOutcome::Skipped(reason) => (report::TestOutcome::Skipped, Some(reason)),
    };
    let spans = outcome.spans.iter().filter(|span| span.phase == Phase::Test);
    let seconds = spans.fold(0.0, |sum, span| sum + (span.end - span.start).as_secs_f64());
    Some(report::Test { package: package.node().name.clone(), outcome: result, detail, seconds })
}
