//! Why there is no graph, or no lock.

use crate::Explanation;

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
    pub(crate) fn input(message: String, help: &str) -> Self {
        gfxforge_recipe::Error::new(message).help(help.to_owned()).into()
    }
}

/// The result of concretizing.
pub type Result<T> = std::result::Result<T, Error>;
