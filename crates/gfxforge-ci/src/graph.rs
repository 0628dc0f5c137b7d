//! What the cells of a matrix build, and share. Nothing here starts a compiler or hashes a source.

use std::collections::BTreeMap;

use gfxforge_concretize::Graph as Concrete;
use gfxforge_recipe::{AMDGPU_TARGET, BACKEND, CUDA_ARCH};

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

/// Names for the work that cells can share: each build, and each target's device passes.
pub fn shared_work(cell: &Concrete) -> Vec<String> {
    let nodes = &cell.nodes;
    let build = |index: usize| {
        let below = cell.below(index).into_iter().chain([index]);
        below.map(|each| nodes[each].to_string()).collect::<Vec<_>>().join(" ^")
    };
    let passes = nodes.iter().flat_map(|node| {
        let targets = [AMDGPU_TARGET, CUDA_ARCH, BACKEND].map(|variant| node.values(variant));
        let targets = targets.into_iter().find(|values| !values.is_empty()).unwrap_or_default();
        targets.into_iter().map(|target| format!("{} for {target}", node.name))
    });
    (0..nodes.len()).map(build).chain(passes).collect()
}
