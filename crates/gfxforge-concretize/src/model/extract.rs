//! From a solution to a graph.

use std::collections::BTreeMap;

use gfxforge_recipe::{AMDGPU_TARGET, AUTO, Request, VariantKind, canonical_toolchain};
use gfxforge_spec::{Spec, Value};

use super::layout::{Link, Slot};
use super::{Cause, Model};
use crate::logic::{Lit, Values};
use crate::{AutoTargets, Edge, Graph, Node};

fn value_of(slot: &Slot<'_>, values: &Values) -> Value {
    if slot.variant.kind == VariantKind::Bool {
        return Value::Bool(values.holds(slot.has("true")));
    }
    Value::Set(
        slot.values
            .iter()
            .filter(|(_, has)| values.holds(*has))
            .map(|(word, _)| word.clone())
            .collect(),
    )
}

impl Model<'_> {
    /// The best graph. A solution with a cycle in it is forbidden, and the search goes on.
    pub(crate) fn solve(&mut self, request: &Request) -> Option<Graph> {
        loop {
            let values = self.formula.solve()?;
            match self.dependency_order(&values) {
                Ok(order) => return Some(self.graph(request, &values, &order)),
                Err(cycle) => {
                    let links: Vec<Lit> =
                        cycle.iter().map(|link| self.layout.links[*link].active).collect();
                    self.formula.cause = Cause::Cycle(self.cycles.len());
                    self.formula.require(&links, &[]);
                    self.cycles.push(cycle);
                }
            }
        }
    }

    /// The edges of the solution that leave a package for another.
    fn edges(&self, from: usize, values: &Values) -> impl Iterator<Item = (usize, &Link)> {
        let layout = &self.layout;
        let links = layout.vertices[from].outgoing.iter().map(|link| (*link, &layout.links[*link]));
        links.filter(|(_, link)| {
            values.holds(link.active) && layout.vertices[link.to].recipe.is_some()
        })
    }

    /// The packages present, dependencies first; or else the links of a cycle.
    fn dependency_order(&self, values: &Values) -> Result<Vec<usize>, Vec<usize>> {
        let vertices = &self.layout.vertices;
        let mut tops: Vec<usize> =
            (0..vertices.len()).filter(|v| vertices[*v].recipe.is_some()).collect();
        tops.retain(|vertex| values.holds(vertices[*vertex].present));
        tops.sort_by_key(|vertex| (!self.layout.roots.contains(vertex), vertices[*vertex].name));
        let mut done = vec![false; vertices.len()];
        let mut order = Vec::new();
        for top in tops {
            // Each step is a package, the link that led to it, and the edges not yet followed.
            let mut path = vec![(top, 0, self.edges(top, values))];
            while let Some((vertex, _, edges)) = path.last_mut() {
                let vertex = *vertex;
                let Some((index, link)) = edges.find(|(_, link)| !done[link.to]) else {
                    order.extend((!std::mem::replace(&mut done[vertex], true)).then_some(vertex));
                    path.pop();
                    continue;
                };
                if let Some(start) = path.iter().position(|(earlier, ..)| *earlier == link.to) {
                    return Err(path[start + 1..]
                        .iter()
                        .map(|(_, link, _)| *link)
                        .chain([index])
                        .collect());
                }
                path.push((link.to, index, self.edges(link.to, values)));
            }
        }
        Ok(order)
    }

    fn graph(&self, request: &Request, values: &Values, order: &[usize]) -> Graph {
        let layout = &self.layout;
        let mut position = vec![0; layout.vertices.len()];
        order.iter().enumerate().for_each(|(index, vertex)| position[*vertex] = index);
        let mut providers = BTreeMap::new();
        for (index, vertex) in
            layout.vertices.iter().enumerate().filter(|(_, v)| v.recipe.is_none())
        {
            if let Some((_, link)) = self.edges(index, values).next() {
                position[index] = position[link.to];
                providers.insert(vertex.name.to_owned(), position[index]);
            }
        }
        let nodes =
            order.iter().filter_map(|vertex| self.node(*vertex, values, &position)).collect();
        let mut graph = Graph { nodes, roots: Vec::new(), warnings: Vec::new(), providers };
        for root in layout.roots.iter().map(|root| position[*root]) {
            graph.roots.extend((!graph.roots.contains(&root)).then_some(root));
        }

        let edges = order.iter().flat_map(|vertex| self.edges(*vertex, values));
        let dependencies = edges.filter_map(|(_, link)| {
            Some(&*layout.vertices[link.from].recipe?.dependencies[link.dependency?].spec)
        });
        for spec in request.specs().chain(dependencies) {
            self.keep_for_later(&mut graph, spec);
        }
        for node in graph.nodes.iter_mut().filter(|node| node.external.is_none()) {
            node.toolchain_requests.extend(self.toolchains(&request.everywhere));
        }
        graph
    }

    fn node(&self, index: usize, values: &Values, position: &[usize]) -> Option<Node> {
        let layout = &self.layout;
        let vertex = &layout.vertices[index];
        let candidate = &vertex.candidates[values.of(vertex.choice)];
        let mut dependencies: Vec<Edge> = Vec::new();
        for (_, link) in self.edges(index, values) {
            let node = position[link.to];
            let at = dependencies.iter().position(|edge| edge.node == node).unwrap_or_else(|| {
                dependencies.push(Edge { node, types: link.types, virtuals: Vec::new() });
                dependencies.len() - 1
            });
            let edge = &mut dependencies[at];
            edge.types = edge.types.union(link.types);
            if let Some((to_virtual, _)) = link.through {
                edge.virtuals.push(layout.vertices[layout.links[to_virtual].to].name.to_owned());
                edge.virtuals.sort();
                edge.virtuals.dedup();
            }
        }
        let slots = || vertex.slots.iter().filter(|slot| values.holds(slot.exists));
        let is_auto = slots().any(|slot| {
            let (first, its_slot) = layout.groups[slot.group][0];
            slot.variant.name == AMDGPU_TARGET
                && layout.vertices[first].slots[its_slot].variant.default.words().eq([AUTO])
                && !values.holds(self.replaced[slot.group])
        });
        let source = if layout.has_gpus { AutoTargets::Machine } else { AutoTargets::Recipe };
        Some(Node {
            name: vertex.name.to_owned(),
            version: candidate.version.clone(),
            variants: slots()
                .map(|slot| (slot.variant.name.clone(), value_of(slot, values)))
                .collect(),
            recipe: vertex.recipe?.clone(),
            external: candidate.external.map(|external| external.prefix.clone()),
            dependencies,
            has_open_targets: candidate.external.is_some_and(|external| {
                !external.spec.variants.keys().any(|name| gfxforge_recipe::is_target_list(name))
            }),
            auto_targets: (is_auto && candidate.external.is_none()).then_some(source),
            toolchain_requests: Vec::new(),
            toolchain: None,
            hash_prefix: None,
        })
    }

    /// Puts the toolchains and hashes of `spec` on its nodes, for those who can settle them.
    fn keep_for_later(&self, graph: &mut Graph, spec: &Spec) {
        if (spec.hash.is_some() || !spec.direct.is_empty())
            && let Some(index) = spec.name.as_ref().and_then(|name| graph.find(name))
        {
            let node = &mut graph.nodes[index];
            node.toolchain_requests.extend(self.toolchains(spec));
            node.hash_prefix = node.hash_prefix.take().or_else(|| spec.hash.clone());
        }
        spec.direct.iter().chain(&spec.below).for_each(|entry| self.keep_for_later(graph, entry));
    }

    fn toolchains(&self, spec: &Spec) -> impl Iterator<Item = Spec> {
        spec.direct.iter().filter(|entry| self.layout.repository.is_toolchain(entry)).map(|entry| {
            let name = entry.name.as_deref().map(|name| canonical_toolchain(name).to_owned());
            Spec { name, ..entry.clone() }
        })
    }
}
