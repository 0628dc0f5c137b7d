//! What a lock file, a database and a cache all come to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::node::Node;

#[derive(Default)]
pub(super) struct Graph {
    pub(super) roots: Vec<Root>,
    pub(super) nodes: BTreeMap<String, Node>,
    /// Where each node's files are, or why they cannot be had.
    pub(super) prefixes: BTreeMap<String, Result<Prefix, String>>,
    /// What leaves every root unchecked.
    pub(super) obstacle: Option<String>,
    /// Folders as all prefixes name them, and where they are here.
    pub(super) mounts: Vec<(PathBuf, PathBuf)>,
    /// The folder that the prefixes were unpacked into.
    pub(super) private: Option<PathBuf>,
}

pub(super) struct Root {
    pub(super) hash: String,
    /// What the user asked Spack for, if that is recorded.
    pub(super) request: Option<String>,
}

#[derive(Clone)]
pub(super) struct Prefix {
    pub(super) path: PathBuf,
    /// Where it and its dependencies were when it was built, by hash, if that differs for each.
    pub(super) built_with: BTreeMap<String, PathBuf>,
}

impl Graph {
    /// A root, then all that it links to or runs. Externals are listed, and not entered.
    pub(super) fn closure(&self, root: &str) -> Result<Vec<&Node>, String> {
        let unknown = |name: &str, hash: &str| match self.prefixes.get(hash) {
            Some(Err(cause)) => cause.clone(),
            _ => format!(
                "there is no record of {name}/{hash}; if it is in an upstream tree, name that with --spack-root"
            ),
        };
        let mut nodes = vec![self.nodes.get(root).ok_or_else(|| unknown("", root))?];
        let mut seen = BTreeSet::from([root]);
        let mut at = 0;
        while let Some(&node) = nodes.get(at) {
            let edges = node.dependencies.iter().filter(|edge| edge.is_needed_to_run());
            for edge in edges.filter(|edge| node.external.is_none() && seen.insert(&edge.hash)) {
                nodes.push(
                    self.nodes.get(&edge.hash).ok_or_else(|| unknown(&edge.name, &edge.hash))?,
                );
            }
            at += 1;
        }
        Ok(nodes)
    }

    pub(super) fn prefix(&self, node: &Node) -> Result<&Prefix, String> {
        let absent = || format!("{} is not installed", label(node));
        self.prefixes.get(&node.hash).ok_or_else(absent)?.as_ref().map_err(String::clone)
    }

    /// Puts the roots in the order of their names.
    pub(super) fn sort_roots(&mut self) {
        let name = |root: &Root| self.nodes.get(&root.hash).map(|node| (&node.name, &node.version));
        self.roots.sort_by(|a, b| (name(a), &a.hash).cmp(&(name(b), &b.hash)));
    }
}

/// As Spack abbreviates it: `rocblas@6.4.1/abcdefg`.
pub(super) fn label(node: &Node) -> String {
    format!("{}@{}/{}", node.name, node.version, node.hash.get(..7).unwrap_or(&node.hash))
}
