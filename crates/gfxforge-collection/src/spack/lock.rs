//! An environment's lock file, which says what its roots are and not where.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::graph::{Graph, Root};
use super::node::Node;
use super::{json, tree};
use crate::request::{Error, Request};

/// What every version has.
#[derive(Deserialize)]
struct Outline {
    #[serde(rename = "_meta")]
    meta: Meta,
    #[serde(flatten)]
    roots: Roots,
}

#[derive(Deserialize)]
struct Meta {
    #[serde(rename = "lockfile-version")]
    version: u64,
}

#[derive(Deserialize)]
struct Roots {
    #[serde(default)]
    roots: Vec<LockedRoot>,
    #[serde(default)]
    include_concrete: BTreeMap<String, Roots>,
}

#[derive(Deserialize)]
struct LockedRoot {
    hash: String,
    spec: Option<String>,
}

#[derive(Deserialize)]
struct Nodes {
    #[serde(default)]
    concrete_specs: BTreeMap<String, Value>,
    #[serde(default)]
    include_concrete: BTreeMap<String, Nodes>,
}

pub(super) fn read(file: &Path, request: &Request) -> Result<Graph, Error> {
    if !file.exists() {
        return Err(Error::at(file, "it is absent; run `spack install` in the environment"));
    }
    let text = json::read(file).map_err(Error)?;
    let outline: Outline = json::parse(&text, file).map_err(Error)?;
    let trees = match (&request.spack_roots[..], request.own_spack.as_slice()) {
        ([], []) => {
            return Err(Error::at(file, format!("a lock file has no paths; {}", tree::ADVICE)));
        }
        ([], trees) | (trees, _) => trees,
    };
    let mut graph = Graph::default();
    tree::add_all(trees, &mut graph)?;
    add_roots(outline.roots, &mut graph.roots);
    let mut seen = std::collections::BTreeSet::new();
    graph.roots.retain(|root| seen.insert(root.hash.clone()));
    match json::check_version(file, outline.meta.version, 4..=7)
        .and_then(|()| json::parse(&text, file))
    {
        Ok(nodes) => add_nodes(nodes, file, &mut graph),
        Err(cause) if graph.roots.is_empty() => return Err(Error(cause)),
        Err(cause) => graph.obstacle = Some(cause),
    }
    Ok(graph)
}

fn add_roots(level: Roots, roots: &mut Vec<Root>) {
    roots.extend(level.roots.into_iter().map(|root| Root { hash: root.hash, request: root.spec }));
    level.include_concrete.into_values().for_each(|included| add_roots(included, roots));
}

fn add_nodes(level: Nodes, file: &Path, graph: &mut Graph) {
    for (hash, node) in level.concrete_specs {
        match serde_json::from_value::<Node>(node) {
            Ok(mut node) => {
                node.hash.clone_from(&hash);
                graph.nodes.insert(hash, node);
            }
            Err(cause) => graph.mark_damaged(hash, file, &cause),
        }
    }
    level.include_concrete.into_values().for_each(|included| add_nodes(included, file, graph));
}
