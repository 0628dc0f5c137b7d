//! What a lock file, a database and a cache all come to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::node::Node;

#[derive(Default)]
pub(super) struct Graph {
    pub(super) roots: Vec<Root>,
    pub(super) nodes: BTreeMap<String, Node>,
    /// Where each node's files are, or why they cannot be had.
    pub(super) prefixes: BTreeMap<String, Result<Prefix, String>>,
    /// What leaves every root unchecked.
    pub(super) obstacle: Option<String>,
    /// Why a tree could not be read, which may have had what is not found.
    pub(super) unread_tree: Option<String>,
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
    libraries: OnceLock<Vec<String>>,
}

impl Prefix {
    pub(super) fn new(path: PathBuf, built_with: BTreeMap<String, PathBuf>) -> Self {
        Self { path, built_with, libraries: OnceLock::new() }
    }

    /// The names of the libraries that it offers to others.
    pub(super) fn libraries(&self) -> &[String] {
        self.libraries.get_or_init(|| {
            let folders = ["lib", "lib64"].map(|name| self.path.join(name));
            let entries =
                folders.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
            let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
            names.filter(|name| name.contains(".so")).collect()
        })
    }
}

impl Graph {
    /// A root, then all that it links to or runs. Externals are listed, and not entered.
    pub(super) fn closure(&self, root: &str) -> Result<Vec<&Node>, String> {
        let unknown = |name: &str, hash: &str| match (self.prefixes.get(hash), &self.unread_tree) {
            (Some(Err(cause)), _) | (_, Some(cause)) => cause.clone(),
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
        let absent = || {
            self.unread_tree.clone().unwrap_or_else(|| format!("{} is not installed", label(node)))
        };
        self.prefixes.get(&node.hash).ok_or_else(absent)?.as_ref().map_err(String::clone)
    }

    pub(super) fn mark_damaged(&mut self, hash: String, file: &Path, cause: &serde_json::Error) {
        let cause = format!("the record of {hash} in {} is damaged: {cause}", file.display());
        self.prefixes.insert(hash, Err(cause));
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
