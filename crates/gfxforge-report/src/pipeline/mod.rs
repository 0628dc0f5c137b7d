//! Turns a matrix into jobs, and jobs into a CI engine's pipeline.
//!
//! A pipeline names cells and packages, and never a hash: each job works out at run time what it
//! can skip, so the pipeline changes only when the matrix does.

mod github;
mod gitlab;
mod hosted;
mod plan;
mod shard;
mod slurm;

pub use github::github;
pub use gitlab::gitlab;
pub use hosted::Hosted;
pub use plan::{Graph, Job, PackageNode, Plan, PlannedCell};
pub use shard::split;
pub use slurm::Cluster;

/// How a job calls gfxforge.
#[derive(Debug, Clone, Default)]
pub struct Invocation {
    /// The options of every command, such as `--recipes DIR`, and `--file FILE`.
    pub common: Vec<String>,
    /// More options for `matrix`, such as `--test`.
    pub matrix: Vec<String>,
}

/// One word for a POSIX shell, in which GitHub finds no `${{ expression }}` either.
fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./=:,+@".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''").replace("${{", "$''{{"))
}

/// The words for a shell, each after a space.
fn arguments(words: &[String]) -> String {
    words.iter().map(|word| format!(" {}", quote(word))).collect()
}

/// A command that keeps `folder` out of the key of a recipe whose source is the whole checkout.
fn tag_as_output(folder: &str) -> String {
    format!("echo 'Signature: 8a477f597d28d172789f06886806bc55' > {folder}/CACHEDIR.TAG")
}
