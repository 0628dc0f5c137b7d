//! Compares device code by the devices that it runs on, and not by how its targets are spelled.

use std::collections::{BTreeMap, BTreeSet};

use gfxforge_target::TargetId;

/// Kernel names by target.
pub(super) type Kernels<'a> = BTreeMap<&'a str, BTreeSet<&'a str>>;

/// Each processor and feature mode that code for `target` runs on. Other vendors' targets stand
/// for themselves.
pub(super) fn devices(target: &str) -> BTreeSet<String> {
    match target.parse::<TargetId>() {
        Ok(id) => modes(id).iter().map(TargetId::to_string).collect(),
        Err(_) => BTreeSet::from([target.to_owned()]),
    }
}

fn modes(id: TargetId) -> Vec<TargetId> {
    let all = id.processor.members().flat_map(|processor| TargetId::from(processor).modes());
    all.filter(|&device| id.runs_on(device)).collect()
}

/// The GPUs and modes that `these` serve and `those` do not, in as few names as can be.
pub(super) fn targets_only_in(these: &Kernels, those: &Kernels) -> Vec<String> {
    let served: BTreeSet<String> = those.keys().flat_map(|target| devices(target)).collect();
    let mut unnamed: BTreeSet<String> = these.keys().flat_map(|target| devices(target)).collect();
    unnamed.retain(|device| !served.contains(device));
    let mut names = Vec::new();
    for name in these.keys().flat_map(|target| narrowings(target)) {
        let covered = devices(&name);
        if covered.is_subset(&unnamed) {
            unnamed = &unnamed - &covered;
            names.push(name);
        }
    }
    names.sort();
    names
}

/// The target itself, then ever smaller parts of it.
fn narrowings(target: &str) -> Vec<String> {
    let modes = target.parse().map(modes).unwrap_or_default();
    let parts: [fn(TargetId) -> TargetId; 4] = [
        |mode| mode.processor.into(),
        |mode| TargetId { sramecc: None, ..mode },
        |mode| TargetId { xnack: None, ..mode },
        |mode| mode,
    ];
    let parts =
        parts.into_iter().flat_map(|part| modes.iter().map(move |&mode| part(mode).to_string()));
    [target.to_owned()].into_iter().chain(parts).collect()
}

/// For each target of `these`, the kernels that `those` lack on a device that they do serve.
pub(super) fn kernels_only_in(these: &Kernels, those: &Kernels) -> Vec<(String, Vec<String>)> {
    let mut theirs: BTreeMap<String, Vec<&BTreeSet<&str>>> = BTreeMap::new();
    for (target, kernels) in those {
        devices(target).into_iter().for_each(|d| theirs.entry(d).or_default().push(kernels));
    }
    let only = |(target, kernels): (&&str, &BTreeSet<&str>)| {
        let served: Vec<_> = devices(target).iter().filter_map(|d| theirs.get(d)).collect();
        let is_lacking = |kernel: &&&str| {
            served.iter().any(|sets| !sets.iter().any(|set| set.contains(**kernel)))
        };
        let names: Vec<String> = kernels.iter().filter(is_lacking).map(|&k| k.to_owned()).collect();
        (!names.is_empty()).then(|| ((*target).to_owned(), names))
    };
    these.iter().filter_map(only).collect()
}
