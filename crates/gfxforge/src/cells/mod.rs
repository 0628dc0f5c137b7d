//! The way from a request to a verdict, which `build`, `matrix`, `run` and `explain` share.

mod interrupt;
mod judge;
pub(crate) mod matrix;
mod options;
mod progress;
mod request;
mod timings;
mod workshop;

use gfxforge_concretize::Graph;
use gfxforge_recipe::{AMDGPU_TARGET, BACKEND, CUDA_ARCH, Request};
use gfxforge_report::Cell;

pub(crate) use self::judge::package_row;
pub(crate) use self::options::BuildOptions;
pub(crate) use self::request::RequestArgs;
pub(crate) use self::workshop::{Extent, Outcomes, Workshop, concretizer};

/// A cell that is concretized, and not yet built.
#[derive(Clone, Debug)]
pub(crate) struct Order {
    /// Its name, labels and expectation; the rest is filled in as it is built.
    pub cell: Cell,
    pub request: Request,
    pub graph: Graph,
}

impl Order {
    /// Names for the work that cells can share: each build, and each target's device passes.
    pub(crate) fn work(&self) -> Vec<String> {
        let nodes = &self.graph.nodes;
        let build = |index: usize| {
            let below = self.graph.below(index).into_iter().chain([index]);
            below.map(|each| nodes[each].to_string()).collect::<Vec<_>>().join(" ^")
        };
        let passes = nodes.iter().flat_map(|node| {
            let targets = [AMDGPU_TARGET, CUDA_ARCH, BACKEND].map(|variant| node.values(variant));
            let targets = targets.into_iter().find(|values| !values.is_empty()).unwrap_or_default();
            targets.into_iter().map(|target| format!("{} for {target}", node.name))
        });
        (0..nodes.len()).map(build).chain(passes).collect()
    }
}
