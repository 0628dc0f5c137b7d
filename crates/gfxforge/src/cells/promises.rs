//! What the recipes of a built cell promise.

use gfxforge_build::{Package, Plan};
use gfxforge_recipe::{AMDGPU_TARGET, BACKEND, CUDA_ARCH, ContractSymbols};
use gfxforge_target::Target;
use gfxforge_verify::{Consumption, Contains, Origin, Promise, SymbolSource, UnusedDefine};

use super::order::{Order, Outcomes};

/// One for each root and for all that they link to or run, dependencies first.
pub(super) fn of(order: &Order, plan: &Plan, outcomes: &Outcomes) -> Vec<Promise> {
    let mut packages = plan.runtime_packages();
    // A provider that is only there for the build is linked in statically, or is a mistake.
    let providers = |user: &Package<'_>| {
        let names = user.recipe().consumes.iter();
        names.filter_map(|each| Some(user.dependency(&each.from)?.index())).collect::<Vec<_>>()
    };
    let used: Vec<usize> = packages
        .iter()
        .flat_map(|each| providers(each).into_iter().chain([each.index()]))
        .collect();
    packages = plan.packages().filter(|each| used.contains(&each.index())).collect();
    let place = |index: usize| packages.iter().position(|each| each.index() == index);

    let promise = |&package: &Package<'_>| {
        let (node, recipe) = (package.node(), package.recipe());
        let consumes = recipe.consumes.iter().filter_map(|each| {
            Some(Consumption {
                provider: place(package.dependency(&each.from)?.index())?,
                symbols: each.symbols.clone(),
                probes: Vec::from_iter(
                    Some(package.consumer_probes()).filter(|path| path.is_dir()),
                ),
                opens: each.opens.clone(),
            })
        });
        let unused = outcomes[package.id()].unused_defines.iter();
        let below = plan.graph.linked(package.index()).into_iter().chain(providers(&package));
        Promise {
            name: node.name.clone(),
            files: package.contents().to_vec(),
            origin: match node.external {
                Some(_) => Origin::External(package.prefix().to_owned()),
                None => Origin::Built,
            },
            contains: Some(match recipe.contains {
                gfxforge_recipe::Contains::DeviceCode => Contains::DeviceCode,
                gfxforge_recipe::Contains::HostCode => Contains::HostCode,
                gfxforge_recipe::Contains::Files => Contains::Files,
            }),
            targets: targets(order, plan, package),
            chose_own_targets: false,
            was_given_targets: false,
            exports: recipe.contracts.iter().map(|contract| source(&contract.symbols)).collect(),
            consumes: consumes.collect(),
            opens: Vec::new(),
            dependencies: below.filter_map(place).collect(),
            unused_defines: unused
                .map(|each| UnusedDefine {
                    name: each.name.clone(),
                    variants: each.variants.clone(),
                })
                .collect(),
        }
    };
    packages.iter().map(promise).collect()
}

/// A root with no targets of its own has those that the request sets for the whole cell.
fn targets(order: &Order, plan: &Plan, package: Package<'_>) -> Vec<Target> {
    let own = |package: Package<'_>| match package.node().values(BACKEND)[..] {
        ["cpu"] => vec![Target::Cpu],
        _ => package.targets(),
    };
    let everywhere = &order.request.everywhere.variants;
    let is_set = [AMDGPU_TARGET, CUDA_ARCH].iter().any(|&name| everywhere.contains_key(name));
    let is_root = plan.graph.roots.contains(&package.index());
    match own(package) {
        // What such an external was built for is not known, and only what loads it says what it needs.
        _ if package.node().has_open_targets && !is_root => Vec::new(),
        none if none.is_empty() && is_root && is_set => {
            plan.packages().map(own).find(|targets| !targets.is_empty()).unwrap_or_default()
        }
        targets => targets,
    }
}

fn source(symbols: &ContractSymbols) -> SymbolSource {
    match symbols {
        ContractSymbols::File(file) => SymbolSource::File(file.clone()),
        ContractSymbols::Builtin(name) => SymbolSource::Builtin(name.to_string()),
        ContractSymbols::Globs(globs) => SymbolSource::Globs(globs.clone()),
    }
}
