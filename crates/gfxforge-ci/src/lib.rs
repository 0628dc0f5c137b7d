//! Turns a matrix into jobs, jobs into a CI engine's pipeline, and their reports into one.
//!
//! A pipeline names cells and packages, and never a hash: each job works out at run time what it
//! can skip, so the pipeline changes only when the matrix does.

mod github;
mod gitlab;
mod graph;
mod hosted;
mod invocation;
pub mod merge;
mod origin;
mod plan;
mod remote;
pub mod slurm;

pub use github::github;
pub use gitlab::gitlab;
pub use graph::{Graph, PackageNode, PlannedCell};
pub use hosted::{COMMITTED_PROGRAMS, Hosted};
pub use invocation::{Invocation, path_option, portable_option};
pub use origin::Origin;
pub use plan::{Job, MAX_JOBS, Plan};
pub use remote::Remote;
