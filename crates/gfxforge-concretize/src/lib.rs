//! Turns a request and recipes into a concrete graph, or explains why there is none.
//!
//! `model` writes the recipes and the request as clauses, each tagged with the rule that it came
//! from. `logic` finds their most preferred solution, or a few clauses that cannot hold together,
//! and `explain` turns those back into rules.

mod ask;
mod concretizer;
mod error;
mod explain;
mod explanation;
mod graph;
mod judge;
mod lock;
mod logic;
mod model;
mod remedy;
mod shard;

pub use concretizer::Concretizer;
pub use error::{Error, Result};
pub use explanation::{Explanation, Reason};
pub use gfxforge_recipe::Request;
pub use graph::{AutoTargets, Edge, Graph, Node};
pub use lock::Lock;
pub use remedy::Remedy;
pub use shard::{shared_work, split};
