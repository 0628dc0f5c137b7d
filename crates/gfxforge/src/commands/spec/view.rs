//! A concrete graph as a tree, as JSON and for Graphviz.

use std::path::PathBuf;

use gfxforge_build::Plan;
use gfxforge_concretize::{Edge, Graph};
use gfxforge_store::Store;
use serde_json::{Value, json};

pub(super) struct View<'a> {
    pub graph: &'a Graph,
    rows: Vec<Row>,
}

/// What the store says of one node.
struct Row {
    status: &'static str,
    hash: Option<String>,
    prefix: Option<PathBuf>,
}

/// The types of an edge unless they are the usual ones, and the virtuals that it stands for.
fn edge_notes(edge: &Edge) -> String {
    let types = Some(edge.types.names()).filter(|names| *names != ["build", "link"]);
    let virtuals = edge.virtuals.iter().map(|name| format!("as {name}"));
    types.into_iter().flatten().map(str::to_owned).chain(virtuals).collect::<Vec<_>>().join(", ")
}

impl<'a> View<'a> {
    pub(super) fn new(graph: &'a Graph, plan: Option<&'a Plan>, store: &Store) -> Self {
        let row = |index: usize| {
            let external = graph.nodes[index].external.clone();
            let package = plan.map(|plan| plan.package(index));
            let status = match package {
                _ if external.is_some() => "external",
                Some(package) if store.is_up_to_date(package.id()) => "built",
                Some(_) => "missing",
                None => "unknown",
            };
            let prefix = external.or(package.map(|package| package.prefix().to_owned()));
            Row { status, hash: package.map(|package| package.id().hash().to_owned()), prefix }
        };
        let rows = (0..graph.nodes.len()).map(row).collect();
        Self { graph: plan.map_or(graph, |plan| &plan.graph), rows }
    }

    /// Each package is shown in full once; where it is needed again, only its name.
    pub(super) fn tree(&self) -> String {
        let mut text = String::new();
        let mut shown = vec![false; self.rows.len()];
        let roots = self.graph.roots.iter().rev();
        let mut pending: Vec<(usize, usize, String)> =
            roots.map(|root| (*root, 0, String::new())).collect();
        while let Some((index, depth, notes)) = pending.pop() {
            let (node, row) = (&self.graph.nodes[index], &self.rows[index]);
            let hash = row.hash.as_ref().map(|hash| format!("{hash:.7}  ")).unwrap_or_default();
            let sigil = if depth == 0 { "" } else { "^" };
            text += &format!("{:8}  {hash}{}{sigil}", row.status, "  ".repeat(depth));
            if std::mem::replace(&mut shown[index], true) {
                text += &format!("{} (above)", node.name);
            } else {
                text += &node.to_string();
                text.extend(node.external.iter().map(|prefix| format!(" at {}", prefix.display())));
                let edges = node.dependencies.iter().rev();
                pending.extend(edges.map(|edge| (edge.node, depth + 1, edge_notes(edge))));
            }
            text += &if notes.is_empty() { "\n".to_owned() } else { format!("  [{notes}]\n") };
        }
        text
    }

    pub(super) fn json(&self, spec: &str) -> Value {
        let nodes = &self.graph.nodes;
        let edge = |edge: &Edge| json!({ "name": nodes[edge.node].name, "types": edge.types.names(), "virtuals": edge.virtuals });
        let packages = nodes.iter().zip(&self.rows).map(|(node, row)| {
            json!({
                "name": node.name,
                "version": node.version.to_string(),
                "variants": node.variants,
                "spec": node.spec().to_string(),
                "toolchain": node.toolchain.as_ref().map(|(name, version)| format!("{name}@{version}")),
                "hash": row.hash,
                "prefix": row.prefix.as_ref().map(|prefix| prefix.to_string_lossy()),
                "status": row.status,
                "dependencies": node.dependencies.iter().map(edge).collect::<Vec<_>>(),
            })
        });
        let roots: Vec<&String> = self.graph.roots.iter().map(|root| &nodes[*root].name).collect();
        json!({ "format": 1, "spec": spec, "roots": roots, "packages": packages.collect::<Vec<_>>() })
    }

    /// Built packages are filled, and an edge that is gone after the build is dashed.
    pub(super) fn dot(&self) -> String {
        let mut text = "digraph spec {\n  node [shape=box];\n".to_owned();
        for (node, row) in self.graph.nodes.iter().zip(&self.rows).rev() {
            let label =
                node.to_string().replace('\\', "\\\\").replace('"', "\\\"").replace(' ', "\\n");
            let style = match row.status {
                "built" => "filled",
                "external" => "rounded",
                _ => "solid",
            };
            text += &format!("  \"{}\" [label=\"{label}\", style={style}];\n", node.name);
            for edge in &node.dependencies {
                let (to, notes) = (&self.graph.nodes[edge.node].name, edge_notes(edge));
                let style = if edge.types.is_linked() { "solid" } else { "dashed" };
                text += &format!(
                    "  \"{}\" -> \"{to}\" [label=\"{notes}\", style={style}];\n",
                    node.name
                );
            }
        }
        text + "}\n"
    }
}
