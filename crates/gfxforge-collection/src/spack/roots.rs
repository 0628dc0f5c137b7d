//! What each root promises, and its place in the grid.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gfxforge_target::Target;
use gfxforge_verify::{Contains, Origin, Promise, Setting};

use super::graph::{Graph, Root, label};
use super::node::Node;
use crate::member::{Choices, Member, Part, Plan, column_of};

/// How many of the variants that set a root apart are in its row's name.
const CHOICES_SHOWN: usize = 4;

pub(super) fn members(graph: &Graph, targets: &[Target]) -> Vec<Member> {
    let choices: BTreeMap<&String, Arc<Choices>> =
        graph.nodes.iter().map(|(hash, node)| (hash, Arc::new(node.choices()))).collect();
    let member = |root: &Root| {
        let closure = graph.closure(&root.hash);
        let nodes = graph.obstacle.clone().map_or(closure.clone(), Err);
        let plan = nodes.and_then(|nodes| plan(graph, &nodes, targets));
        let node = graph.nodes.get(&root.hash);
        let mut member = Member::new(node.map_or_else(|| format!("/{}", root.hash), label), plan);
        member.hash = Some(root.hash.clone());
        member.package = node.map_or(&member.name, |node| &node.name).clone();
        member.column = match (targets, node.map(Node::gpu_names).unwrap_or_default()) {
            ([], none) if none.is_empty() => "no target".to_owned(),
            ([], own) => own.join(","),
            (asked, _) => column_of(asked),
        };
        let nodes = closure.unwrap_or_default();
        let externals =
            nodes.iter().filter_map(|node| Some((node, node.external.as_ref()?.path.as_ref()?)));
        let mut absent = externals.filter(|(_, path)| !path.exists());
        member.absent = absent
            .next()
            .map(|(node, path)| format!("the external {} is not at {}", node.name, path.display()));
        member.choices =
            nodes.iter().map(|node| (node.name.clone(), choices[&node.hash].clone())).collect();
        let listed =
            nodes.iter().enumerate().filter(|(at, node)| *at == 0 || !node.gpu_names().is_empty());
        member.parts = listed.rev().map(|(_, node)| part(graph, node)).collect();
        member.spec = root.request.clone().unwrap_or_else(|| spec(&member));
        member
    };
    let mut members: Vec<Member> = graph.roots.iter().map(member).collect();
    name_rows(&mut members);
    members
}

fn part(graph: &Graph, node: &Node) -> Part {
    let place = graph.prefix(node).map(|prefix| prefix.path.clone()).unwrap_or_default();
    // A private folder is gone by the time that anyone reads the report.
    let inside = graph.private.as_ref().and_then(|top| place.strip_prefix(top).ok());
    let place = inside.map_or_else(|| place.clone(), |path| path.iter().skip(1).collect());
    Part { name: node.name.clone(), version: node.version.clone(), hash: node.hash.clone(), place }
}

fn spec(member: &Member) -> String {
    let choices = member.choices.get(&member.package).into_iter().flat_map(|own| own.values());
    choices.fold(member.package.clone(), |spec, choice| spec + choice)
}

fn plan(graph: &Graph, closure: &[&Node], targets: &[Target]) -> Result<Plan, String> {
    let (root, mut setting) =
        (closure[0], Setting { private: graph.private.clone(), ..Setting::default() });
    if root.external.is_some() {
        return Err(format!("{} is an external; check its prefix with `verify`", label(root)));
    }
    let (own, externals): (Vec<&Node>, Vec<&Node>) =
        closure.iter().partition(|node| node.external.is_none());
    // Spack counts the C library as an external in `/usr`, which declares no other library there.
    let declared = externals.iter().filter(|node| !["glibc", "musl"].contains(&&*node.name));
    setting.externals = declared
        .filter_map(|node| node.external.as_ref()?.path.as_ref()?.canonicalize().ok())
        .collect();

    let places: BTreeMap<&String, usize> =
        own.iter().zip(0..).map(|(node, at)| (&node.hash, at)).collect();
    let below = |node: &Node| -> Vec<usize> {
        let edges = node.dependencies.iter().filter(|edge| edge.is_needed_to_run());
        edges.filter_map(|edge| places.get(&edge.hash).copied()).collect()
    };
    let bundled = if root.is_bundle() { below(root) } else { Vec::new() };
    let has_targets = !targets.is_empty() || !root.targets()?.is_empty();
    let (mut promises, mut mounts, mut shipped) = (Vec::new(), BTreeSet::new(), BTreeMap::new());
    for (at, &node) in own.iter().enumerate() {
        let prefix = graph.prefix(node)?;
        let moved = prefix.built_with.iter().filter_map(|(hash, then)| {
            Some((then.clone(), graph.prefix(own[*places.get(hash)?]).ok()?.path.clone()))
        });
        mounts.extend(moved);
        let place = || format!("{} has it, where no RUNPATH leads", label(node));
        shipped.extend(prefix.libraries().iter().map(|library| (library.clone(), place())));
        // Of a package with no GPU variant, such as Python, only what gets loaded matters.
        let is_judged_whole = at == 0 || !node.gpu_names().is_empty() || bundled.contains(&at);
        promises.push(Promise {
            name: node.name.clone(),
            files: vec![prefix.path.clone()],
            origin: if is_judged_whole {
                Origin::Built
            } else {
                Origin::External(prefix.path.clone())
            },
            // rocPRIM has targets and only headers.
            contains: Some(if at == 0 && !node.is_bundle() {
                Contains::Files
            } else {
                Contains::Anything
            }),
            targets: if targets.is_empty() { node.targets()? } else { targets.to_vec() },
            chose_own_targets: node.is_auto() && !has_targets,
            was_given_targets: at == 0 && !node.gpu_names().is_empty(),
            dependencies: below(node),
            ..Promise::default()
        });
    }
    setting.shipped = Arc::new(shipped);
    setting.mounts = mounts.into_iter().chain(graph.mounts.iter().cloned()).collect();
    Ok(Plan { promises, setting, exclude: vec![".spack".to_owned()] })
}

/// A row is named for its package and for the choices that most other builds of it do not share.
fn name_rows(members: &mut [Member]) {
    let mut counts = BTreeMap::<(&str, &str, &str), BTreeMap<&str, usize>>::new();
    for member in &*members {
        for (node, choices) in &member.choices {
            for (key, value) in choices.iter() {
                *counts
                    .entry((&member.package, node, key))
                    .or_default()
                    .entry(value)
                    .or_default() += 1;
            }
        }
    }
    let row = |member: &Member| {
        let (package, own) = (&member.package, member.choices.get(&member.package));
        let is_apart = |node: &str, key: &String, value: &String| {
            if Node::is_choice_of_gpus(key) {
                // The column tells of those that follow the root.
                return own.and_then(|own| own.get(key)) != Some(value)
                    && value != " amdgpu_target=none"
                    && value != " cuda_arch=none";
            }
            let counts = &counts[&(&**package, node, &**key)];
            counts
                .iter()
                .rev()
                .max_by_key(|(_, count)| **count)
                .is_some_and(|(usual, _)| usual != value)
        };
        let mut left = CHOICES_SHOWN;
        let mut apart = |node: &str, choices: &Choices| -> String {
            let all = choices.iter().filter(|(key, value)| is_apart(node, key, value));
            let shown: Vec<&str> = all.take(left).map(|(_, value)| &**value).collect();
            left -= shown.len();
            shown.concat()
        };
        let mut row = package.clone() + &own.map(|own| apart(package, own)).unwrap_or_default();
        for (node, choices) in member.choices.iter().filter(|(node, _)| *node != package) {
            row.extend(
                Some(apart(node, choices))
                    .filter(|text| !text.is_empty())
                    .map(|text| format!(" ^{node}{text}")),
            );
        }
        row
    };
    let rows: Vec<String> = members.iter().map(row).collect();
    members.iter_mut().zip(rows).for_each(|(member, row)| member.row = row);
}
