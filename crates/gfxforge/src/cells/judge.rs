//! Verifies what a cell installed, against what its recipes promise.

use std::collections::BTreeSet;

use gfxforge_build::{Outcome, Package, Phase, Plan, Status, TestOutcome};
use gfxforge_concretize::Concretizer;
use gfxforge_recipe::{AMDGPU_TARGET, BACKEND, CUDA_ARCH, ContractSymbols};
use gfxforge_report::{self as report, Cell, CellVerdict, PackageStatus};
use gfxforge_spec::Value;
use gfxforge_store::PRIVATE_FOLDER;
use gfxforge_target::Target;
use gfxforge_verify::{Code, Consumer, Contract, Options, Severity, SymbolSource};

use super::{Order, Outcomes};

pub(super) fn cell(
    order: &Order,
    plan: &Plan,
    outcomes: &Outcomes,
    concretizer: &Concretizer<'_>,
) -> Cell {
    let mut cell = order.cell.clone();
    let ended = || plan.packages().map(|package| (package, &outcomes[package.id()]));
    cell.packages = ended().map(|(package, outcome)| package_row(package, outcome)).collect();
    cell.tests = ended().filter_map(|(package, outcome)| test_row(package, outcome)).collect();

    let failures: Vec<String> =
        ended().filter_map(|(package, outcome)| outcome.failure(package)).collect();
    if !failures.is_empty() {
        cell.verdict = CellVerdict::Failed;
        cell.error = Some(failures.join("\n"));
        return cell;
    }
    match gfxforge_verify::verify(&options(order, plan)) {
        Ok(report) => cell.record(report),
        Err(error) => cell.error = Some(error.to_string()),
    }
    cell.advice = advice(&cell, plan, concretizer);
    cell
}

fn options(order: &Order, plan: &Plan) -> Options {
    let packages = plan.runtime_packages();
    Options {
        paths: packages.iter().flat_map(|package| package.contents().to_vec()).collect(),
        targets: targets(order, plan),
        exclude: vec![PRIVATE_FOLDER.to_owned()],
        require: packages.iter().flat_map(|package| contracts(*package)).collect(),
        consumers: packages.iter().flat_map(|package| consumers(*package)).collect(),
        loader_only: true,
        ..Options::default()
    }
}

/// What the roots were built for. A root may have no such variant, and then the request or the
/// packages under it say.
fn targets(order: &Order, plan: &Plan) -> Vec<Target> {
    let asked = |variant: &str, start: &str| match order
        .request
        .everywhere
        .variants
        .get(variant)
        .map(|s| &s.value)
    {
        Some(Value::Set(values)) => {
            values.iter().flat_map(|value| format!("{start}{value}").parse()).collect()
        }
        _ => Vec::new(),
    };
    let packages = plan.runtime_packages();
    let is_cpu = packages.iter().any(|package| package.node().values(BACKEND) == ["cpu"]);
    let choices: [BTreeSet<Target>; 4] = [
        plan.graph.roots.iter().flat_map(|&root| plan.package(root).targets()).collect(),
        asked(AMDGPU_TARGET, "").into_iter().chain(asked(CUDA_ARCH, "sm_")).collect(),
        packages.iter().flat_map(|package| package.targets()).collect(),
        is_cpu.then_some(Target::Cpu).into_iter().collect(),
    ];
    choices.into_iter().find(|targets| !targets.is_empty()).into_iter().flatten().collect()
}

fn contracts(package: Package<'_>) -> impl Iterator<Item = Contract> {
    let binding = package.recipe().contracts.iter();
    binding.map(move |contract| Contract {
        symbols: match &contract.symbols {
            ContractSymbols::File(file) => SymbolSource::File(file.clone()),
            ContractSymbols::Builtin(name) => SymbolSource::Builtin(name.to_string()),
            ContractSymbols::Globs(globs) => SymbolSource::Globs(globs.clone()),
        },
        prefix: Some(package.prefix().to_owned()),
    })
}

fn consumers(package: Package<'_>) -> impl Iterator<Item = Consumer> {
    let binding = package.recipe().consumes.iter();
    binding.filter_map(move |consumes| {
        let probes = Some(package.consumer_probes()).filter(|folder| folder.is_dir());
        Some(Consumer {
            name: package.node().name.clone(),
            files: package.contents().iter().cloned().chain(probes).collect(),
            symbols: consumes.symbols.clone(),
            provider: package.dependency(&consumes.from)?.prefix().to_owned(),
        })
    })
}

/// Where symbols are missing, names the switches of their providers that are not at their defaults.
fn advice(cell: &Cell, plan: &Plan, concretizer: &Concretizer<'_>) -> Vec<String> {
    let codes = [Code::UnresolvedSymbol, Code::MissingExport, Code::StubExport];
    if !cell
        .findings
        .iter()
        .any(|each| each.severity == Severity::Error && codes.contains(&each.code))
    {
        return Vec::new();
    }
    let packages = plan.runtime_packages();
    let is_provider = |package: &&Package<'_>| {
        let supplies =
            |other: &Package<'_>| consumers(*other).any(|each| each.provider == package.prefix());
        contracts(**package).next().is_some() || packages.iter().any(supplies)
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
        contract: contracts(package).next().is_some(),
    }
}

fn test_row(package: Package<'_>, outcome: &Outcome) -> Option<report::Test> {
    let (result, detail) = match outcome.test.clone()? {
        TestOutcome::Passed => (report::TestOutcome::Passed, None),
        TestOutcome::Failed(output) => (report::TestOutcome::Failed, Some(output)),
        TestOutcome::Skipped(reason) => (report::TestOutcome::Skipped, Some(reason)),
    };
    let span = outcome.spans.iter().find(|span| span.phase == Phase::Test);
    let seconds = span.map_or(0.0, |span| (span.end - span.start).as_secs_f64());
    Some(report::Test { package: package.node().name.clone(), outcome: result, detail, seconds })
}
