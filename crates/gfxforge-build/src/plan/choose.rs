//! Gives each package the first toolchain that can build its targets.

use std::sync::Arc;

use gfxforge_concretize::{Graph, Node};
use gfxforge_spec::{Spec, Version};
use gfxforge_target::Target;

use crate::debian::{CLANG, GCC, HIPCC, NVCC, Offer, hipcc_builds};
use crate::error::refuse;
use crate::paths::library_places;
use crate::system::missing;
use crate::toolchain::{Compilers, Toolchains};
use crate::{Result, Toolchain};

pub(super) fn targets(node: &Node) -> Vec<Target> {
    // The concretizer has checked the values; `none` is the only one that is no target.
    let amd = node.values("amdgpu_target").into_iter().flat_map(str::parse).map(Target::Amd);
    let cuda = node.values("cuda_arch").into_iter().flat_map(str::parse).map(Target::Cuda);
    amd.chain(cuda).collect()
}

pub(super) fn version(toolchain: &Toolchain) -> Result<Version> {
    match toolchain.version.parse() {
        Ok(version) => Ok(version),
        Err(_) => refuse!(
            "cannot tell the version of {}; declare it as a [[toolchain]] with a `version`",
            toolchain.compiler.display()
        ),
    }
}

pub(super) fn compilers(
    toolchains: &Toolchains<'_>,
    graph: &Graph,
    index: usize,
) -> Result<Compilers> {
    let targets = targets(&graph.nodes[index]);
    let main = main_toolchain(toolchains, graph, index, &targets)?;
    if targets.is_empty() {
        return Ok(Compilers { host: main, device: None });
    }
    Ok(Compilers { host: host_toolchain(toolchains, &graph.nodes[index])?, device: Some(main) })
}

/// The C compiler of a package with GPU targets.
fn host_toolchain(toolchains: &Toolchains<'_>, node: &Node) -> Result<Arc<Toolchain>> {
    let Some(first) = node.host_requests().next() else {
        let mut usual =
            toolchains.working(|name, declared| !declared && ["gcc", "clang"].contains(&name));
        return usual.next().unwrap_or_else(|| Err(missing(GCC.needs)));
    };
    for toolchain in toolchains.working(|name, _| first.name.as_deref() == Some(name)) {
        let toolchain = toolchain?;
        let version = version(&toolchain)?;
        let fits =
            |request: &Spec| request.name == first.name && request.versions.contains(&version);
        if toolchain.builds(Target::Cpu) && node.host_requests().all(fits) {
            return Ok(toolchain);
        }
    }
    let asked: Vec<String> = node.host_requests().map(|request| format!("%{request}")).collect();
    refuse!(
        "no toolchain here is `{}`, as asked for {}\n`gfxforge doctor` lists those that are",
        asked.join(" "),
        node.name
    )
}

fn main_toolchain(
    toolchains: &Toolchains<'_>,
    graph: &Graph,
    index: usize,
    targets: &[Target],
) -> Result<Arc<Toolchain>> {
    let node = &graph.nodes[index];
    let usual: &[&str] = match targets.first() {
        Some(Target::Amd(_)) => &["hipcc", "amdclang", "clang"],
        Some(Target::Cuda(_)) => &["nvcc"],
        Some(Target::Cpu) | None => &["gcc", "clang"],
    };
    let is_named =
        |requests: &[Spec], name: &str| requests.iter().any(|r| r.name.as_deref() == Some(name));

    let requests: Vec<Spec> = node.main_requests().cloned().collect();
    let mut objections = Vec::new();
    let mut allowed = Vec::new();
    // As in Spack, a toolchain that one package asks for is preferred for those like it.
    let peers = graph.nodes.iter().filter(|other| self::targets(other) == targets);
    let preferred: Vec<&Spec> = peers.flat_map(Node::main_requests).collect();
    let is_preferred = |toolchain: &Toolchain, version: &Version| {
        let fits =
            |r: &&Spec| r.name.as_deref() == Some(&toolchain.name) && r.versions.contains(version);
        preferred.is_empty() || preferred.iter().any(fits)
    };
    let is_wanted =
        |name: &str, declared: bool| declared || usual.contains(&name) || is_named(&requests, name);
    // Such a dependency, not the toolchain's runtime, is then what loads the code.
    let has_own_runtime = graph.linked(index).into_iter().any(|below| {
        let places = graph.nodes[below].external.iter().flat_map(|prefix| library_places(prefix));
        places.into_iter().any(|folder| folder.join("libamdhip64.so").exists())
    });
    let object_to = |toolchain: &Toolchain, version: &Version| {
        let is_asked_for = is_named(&requests, &toolchain.name);
        let needed = if targets.is_empty() && !is_asked_for { &[Target::Cpu] } else { targets };
        let pairing = toolchain.facts.pairing.filter(|_| !has_own_runtime);
        match needed.iter().find(|target| !toolchain.builds(**target)) {
            Some(target) => Some(match toolchain.lacks() {
                Some(part) => format!("it lacks {part}"),
                None if toolchain.lacks_device_libraries(*target) => {
                    format!("it has no ROCm device libraries for {target}")
                }
                None => format!("it cannot build {target}"),
            }),
            None => (targets.iter().find_map(|target| pairing?.objection(*target)))
                .or_else(|| graph.toolchain_objection(index, &toolchain.name, version)),
        }
    };
    // A lock file may have chosen one already.
    if let Some((locked, version)) = &node.toolchain
        && let Some(toolchain) = (toolchains.working(|name, _| name == locked).flatten())
            .find(|each| each.version == version.to_string() && object_to(each, version).is_none())
    {
        return Ok(toolchain);
    }
    for toolchain in toolchains.working(is_wanted) {
        let toolchain = toolchain?;
        let version = version(&toolchain)?;
        match object_to(&toolchain, &version) {
            Some(objection) => objections.push((toolchain, objection)),
            None => {
                // Most projects need device libraries, so a compiler that was merely found yields
                // to a later one that has them.
                let is_bare = !toolchains.is_declared(&toolchain)
                    && targets.iter().any(|target| toolchain.lacks_device_libraries(*target));
                match (!is_preferred(&toolchain, &version), is_bare) {
                    (false, false) => return Ok(toolchain),
                    drawbacks => allowed.push((drawbacks, toolchain)),
                }
            }
        }
    }
    if let Some((_, first)) = allowed.into_iter().min_by_key(|(drawbacks, _)| *drawbacks) {
        return Ok(first);
    }

    let is_ruled_out = objections.iter().any(|(each, _)| targets.iter().all(|t| each.builds(*t)));
    let has_clang_22 = objections
        .iter()
        .any(|(each, _)| each.version.starts_with("22.") && each.lacks().is_none());
    let wanted = to_install(targets, &requests);
    let is_installed =
        |name: &str| objections.iter().any(|(each, _)| each.name == name && each.lacks().is_none());
    match wanted {
        Some(&Offer { name, needs, .. })
            if (!is_ruled_out || !requests.is_empty())
                && !(if name == "clang" { has_clang_22 } else { is_installed(name) }) =>
        {
            Err(missing(needs))
        }
        _ => {
            let line =
                |(each, why): &(Arc<Toolchain>, String)| format!("\n  %{}: {why}", each.label());
            let lines: String = objections.iter().map(line).collect();
            refuse!(
                "no toolchain here can build {node}{lines}\n`gfxforge doctor` lists what each can build"
            )
        }
    }
}

/// The toolchain that `--install-deps` can add for these targets.
fn to_install(targets: &[Target], requests: &[Spec]) -> Option<&'static Offer> {
    let is_old = |target: &Target| matches!(target, Target::Amd(id) if hipcc_builds(id.processor));
    let offers: &[Offer] = match targets.first() {
        Some(Target::Amd(_)) if targets.iter().all(is_old) => &[HIPCC, CLANG],
        Some(Target::Amd(_)) => &[CLANG],
        Some(Target::Cuda(_)) => &[NVCC],
        Some(Target::Cpu) | None => &[GCC, CLANG],
    };
    let fits = |offer: &Offer, request: &Spec| {
        request.name.as_deref() == Some(offer.name)
            && offer.version.parse().is_ok_and(|version| request.versions.contains(&version))
    };
    offers.iter().find(|offer| requests.iter().all(|request| fits(offer, request)))
}
