//! Turns a request and recipes into a concrete graph, or explains why there is none.
//!
//! `model` writes the recipes and the request as clauses, each tagged with the rule that it came
//! from. `logic` finds their most preferred solution, or a few clauses that cannot hold together,
//! and `explain` turns those back into rules.

mod ask;
mod concretizer;
mod explain;
mod graph;
mod judge;
mod lock;
mod logic;
mod model;
mod remedy;

pub use concretizer::Concretizer;
pub use explain::{Explanation, Reason};
pub use gfxforge_recipe::Request;
pub use graph::{AutoTargets, Edge, Graph, Node};
pub use lock::Lock;
pub use remedy::Remedy;

/// Why there is no graph, or no lock.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request names something that does not exist, or a file cannot be read.
    #[error(transparent)]
    Input(#[from] gfxforge_recipe::Error),
    /// The request and the recipes contradict each other.
    #[error("{0}")]
    Unsatisfiable(Box<Explanation>),
}

impl Error {
    fn input(message: String, help: &str) -> Self {
        gfxforge_recipe::Error::new(message).help(help.to_owned()).into()
    }
}

/// The result of concretizing.
pub type Result<T> = std::result::Result<T, Error>;
