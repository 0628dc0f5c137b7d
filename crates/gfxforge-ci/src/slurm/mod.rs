//! A matrix on a Slurm cluster: as a script to keep, or as jobs to wait for.

mod batch;
mod cluster;
mod queue;

pub use batch::run;
pub use cluster::Cluster;
