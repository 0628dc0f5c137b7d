//! What the cells of a matrix build, and share. Nothing here starts a compiler or hashes a source.

use std::collections::BTreeMap;

use gfxforge_concretize::Graph as Concrete;

/// The packages of a whole matrix. One that several cells use stands once.
#[derive(Debug, Clone, Default)]
pub struct Graph {
    /// Dependencies first.
    pub packages: Vec<PackageNode>,
    /// In the matrix's order.
    pub cells: Vec<PlannedCell>,
}

/// One variant of a package that has to be built.
#[derive(Debug, Clone, Default)]
pub struct PackageNode {
    /// The recipe's name.
    pub name: String,
    /// The indexes of its direct dependencies.
    pub dependencies: Vec<usize>,
    /// The peak of one compile job in bytes, if the recipe states it.
    pub memory: Option<u64>,
}

/// One cell, and what it builds.
#[derive(Debug, Clone, Default)]
pub struct PlannedCell {
    /// Its name in the matrix.
    pub name: String,
    /// The indexes of all its packages.
    pub packages: Vec<usize>,
}

impl Graph {
    /// Of cells, each with its name.
    ///
    /// Two cells share a package when it, its toolchain requests and all under it are the same.
    pub fn of<'a>(cells: impl IntoIterator<Item = (&'a str, &'a Concrete)>) -> Self {
        let mut graph = Self::default();
        let mut known: BTreeMap<(String, Vec<usize>), usize> = BTreeMap::new();
        for (name, concrete) in cells {
            // An external has no package: there is nothing to build.
            let mut packages: Vec<Option<usize>> = Vec::new();
            for node in &concrete.nodes {
                let dependencies: Vec<usize> =
                    node.dependencies.iter().filter_map(|edge| packages[edge.node]).collect();
                let toolchains =
                    node.toolchain_requests.iter().map(|request| format!(" %{request}"));
                let identity =
                    (format!("{node}{}", toolchains.collect::<String>()), dependencies.clone());
                packages.push(node.external.is_none().then(|| {
                    *known.entry(identity).or_insert_with(|| {
                        let memory = node.recipe.build.as_ref().and_then(|build| build.memory);
                        graph.packages.push(PackageNode {
                            name: node.name.clone(),
                            dependencies,
                            memory,
                        });
                        graph.packages.len() - 1
                    })
                }));
            }
            let packages = packages.into_iter().flatten().collect();
            graph.cells.push(PlannedCell { name: name.to_owned(), packages });
        }
        graph
    }
}
