//! The lock file: what each cell of a matrix concretized to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use gfxforge_recipe::Request;
use gfxforge_spec::{Setting, Spec, Value, Version, VersionList};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Error, Graph, Result};

const FORMAT: u64 = 1;
const HASH_BYTES: usize = 10;

/// The graphs of some cells. A node that several cells share is held once.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lock {
    format: u64,
    cells: BTreeMap<String, LockedCell>,
    /// By a hash of the entry itself, which is not a build's key.
    concrete_specs: BTreeMap<String, LockedNode>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
struct LockedCell {
    spec: String,
    roots: Vec<String>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
struct LockedNode {
    name: String,
    version: String,
    variants: BTreeMap<String, Value>,
    external: bool,
    pins: BTreeMap<String, String>,
    dependencies: BTreeMap<String, LockedEdge>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
struct LockedEdge {
    hash: String,
    types: Vec<String>,
    virtuals: Vec<String>,
}

impl Default for Lock {
    fn default() -> Self {
        Self { format: FORMAT, cells: BTreeMap::new(), concrete_specs: BTreeMap::new() }
    }
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("a lock holds only strings, lists and maps") + "\n"
}

impl Lock {
    /// Records a cell. `pins` gives what else must stay the same for a node, such as its source.
    pub fn add(
        &mut self,
        cell: &str,
        request: &Request,
        graph: &Graph,
        mut pins: impl FnMut(usize) -> BTreeMap<String, String>,
    ) {
        let mut hashes: Vec<String> = Vec::new();
        for (index, node) in graph.nodes.iter().enumerate() {
            let dependencies = node.dependencies.iter().map(|edge| {
                let types = edge.types.names().into_iter().map(str::to_owned).collect();
                let (hash, virtuals) = (hashes[edge.node].clone(), edge.virtuals.clone());
                (graph.nodes[edge.node].name.clone(), LockedEdge { hash, types, virtuals })
            });
            let locked = LockedNode {
                name: node.name.clone(),
                version: node.version.to_string(),
                variants: node.variants.clone(),
                external: node.external.is_some(),
                pins: pins(index),
                dependencies: dependencies.collect(),
            };
            hashes.push(hex::encode(&Sha256::digest(to_json(&locked))[..HASH_BYTES]));
            self.concrete_specs.insert(hashes[index].clone(), locked);
        }
        let roots = graph.roots.iter().map(|root| hashes[*root].clone()).collect();
        self.cells.insert(cell.to_owned(), LockedCell { spec: request.to_string(), roots });
    }

    /// The text of the lock file.
    pub fn to_json(&self) -> String {
        to_json(self)
    }

    /// Reads a lock file. One of a newer format is refused.
    pub fn read(path: &Path) -> Result<Self> {
        let bad = |problem: &dyn std::fmt::Display, help| {
            Error::input(format!("cannot read the lock file {}: {problem}", path.display()), help)
        };
        let rewrite = "`gfxforge matrix --lock` writes it";
        let text = std::fs::read_to_string(path).map_err(|error| bad(&error, rewrite))?;
        let text = text.trim_start_matches('\u{feff}');
        let json: serde_json::Value = serde_json::from_str(text).map_err(|e| bad(&e, rewrite))?;
        if let Some(newer) = json["format"].as_u64().filter(|format| *format > FORMAT) {
            let problem = format!("it has format {newer}, and {FORMAT} is the newest known");
            return Err(bad(&problem, "update gfxforge"));
        }
        serde_json::from_str(text).map_err(|error| bad(&error, rewrite))
    }

    /// Forgets the cells that are not wanted, so that a shard can be compared.
    pub fn retain_cells(&mut self, mut wanted: impl FnMut(&str) -> bool) {
        self.cells.retain(|name, _| wanted(name));
    }

    /// For each package that is locked for a cell, the spec of exactly its version and variants.
    pub fn specs(&self, cell: &str) -> Option<Vec<Spec>> {
        let spec = |node: &LockedNode| {
            let values = node.variants.iter().filter(|(_, value)| value.words().next().is_some());
            let exactly = |value: &Value| Setting { exact: true, ..Setting::new(value.clone()) };
            Spec {
                versions: node.version.parse().map(VersionList::exactly).unwrap_or_default(),
                variants: values.map(|(name, value)| (name.clone(), exactly(value))).collect(),
                ..Spec::named(&node.name)
            }
        };
        Some(self.packages(self.cells.get(cell)?).into_values().map(spec).collect())
    }

    /// What else is pinned for a package of a cell.
    pub fn pins(&self, cell: &str, package: &str) -> Option<&BTreeMap<String, String>> {
        Some(&self.packages(self.cells.get(cell)?).get(package)?.pins)
    }

    /// The name and version of the toolchain that is pinned for a package of a cell.
    pub fn toolchain(&self, cell: &str, package: &str) -> Option<(String, Version)> {
        let (name, version) = self.pins(cell, package)?.get("toolchain")?.split_once('@')?;
        Some((name.to_owned(), version.parse().ok()?))
    }

    /// How `current` differs from this lock: a line for each change, naming the cells that it
    /// touches. A change is not repeated for the packages that depend on it.
    pub fn drift(&self, current: &Self) -> Vec<String> {
        let mut changes: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        for (name, old, new) in paired(&self.cells, &current.cells) {
            let found = match (old, new) {
                (Some(old), Some(new)) => self.cell_drift(old, current, new),
                (Some(_), None) => vec!["locked, but no longer in the matrix".to_owned()],
                (None, _) => vec!["not in the lock file".to_owned()],
            };
            found.into_iter().for_each(|change| changes.entry(change).or_default().push(name));
        }
        let line = |(change, cells): (String, Vec<&str>)| match cells.as_slice() {
            [first, rest @ ..] if rest.len() > 2 => {
                format!("{first} and {} more cells: {change}", rest.len())
            }
            _ => format!("{}: {change}", cells.join(", ")),
        };
        changes.into_iter().map(line).collect()
    }

    fn cell_drift(&self, old: &LockedCell, current: &Self, new: &LockedCell) -> Vec<String> {
        let mut changes = Vec::new();
        if old.spec != new.spec {
            changes.push(format!("the request was `{}`, and is now `{}`", old.spec, new.spec));
        }
        for (name, old, new) in paired(&self.packages(old), &current.packages(new)) {
            let (Some(old), Some(new)) = (old, new) else {
                changes.push(format!(
                    "{name} is {} needed",
                    if old.is_some() { "no longer" } else { "now" }
                ));
                continue;
            };
            for (fact, old, new) in
                paired(&old.facts(), &new.facts()).filter(|(_, old, new)| old != new)
            {
                let [old, new] =
                    [old, new].map(|value| value.map_or("absent".to_owned(), |v| format!("`{v}`")));
                changes.push(format!("{name}: {fact} was {old}, and is now {new}"));
            }
        }
        changes
    }

    fn packages(&self, cell: &LockedCell) -> BTreeMap<&str, &LockedNode> {
        let mut found = BTreeMap::new();
        let mut pending: Vec<&String> = cell.roots.iter().collect();
        while let Some(hash) = pending.pop() {
            if let Some(node) = self.concrete_specs.get(hash)
                && found.insert(node.name.as_str(), node).is_none()
            {
                pending.extend(node.dependencies.values().map(|edge| &edge.hash));
            }
        }
        found
    }
}

impl LockedNode {
    fn facts(&self) -> BTreeMap<String, String> {
        let origin = if self.external { "external" } else { "built" };
        let own = [("version", self.version.as_str()), ("origin", origin)]
            .map(|(k, v)| (k.to_owned(), v.to_owned()));
        let variants = self.variants.iter().map(|(key, value)| {
            (format!("variant {key}"), Setting::new(value.clone()).display(key))
        });
        let edges = self.dependencies.iter().map(|(name, edge)| {
            (format!("dependency on {name}"), [&edge.types[..], &edge.virtuals].concat().join(", "))
        });
        own.into_iter().chain(variants).chain(edges).chain(self.pins.clone()).collect()
    }
}

/// Each key of either map, with its value in each.
fn paired<'a, K: Ord, V>(
    old: &'a BTreeMap<K, V>,
    new: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, Option<&'a V>, Option<&'a V>)> {
    let keys: BTreeSet<&K> = old.keys().chain(new.keys()).collect();
    keys.into_iter().map(|key| (key, old.get(key), new.get(key)))
}
