//! A cell on its way through a run.

use std::collections::BTreeMap;
use std::path::PathBuf;

use gfxforge_build::Outcome;
use gfxforge_concretize::Graph;
use gfxforge_recipe::Request;
use gfxforge_report::Cell;
use gfxforge_store::PackageId;

/// A cell that is concretized, and not yet built.
#[derive(Clone, Debug)]
pub(crate) struct Order {
    /// Its name, labels and expectation; the rest is filled in as it is built.
    pub cell: Cell,
    pub request: Request,
    pub graph: Graph,
    /// The matrix file that it comes from.
    pub matrix: Option<PathBuf>,
}

/// How the build of each package ended.
pub(crate) type Outcomes = BTreeMap<PackageId, Outcome>;
