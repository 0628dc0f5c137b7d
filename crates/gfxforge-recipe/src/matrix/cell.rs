//! One cell of a matrix.

use crate::{Located, Place, Request};

/// One request of a matrix.
#[derive(Clone, Debug)]
pub struct Cell {
    /// A unique name of letters, digits, `.`, `_` and `-`, fit for a folder, job or artifact.
    pub name: String,
    /// Its row in the grid: everything but the target.
    pub row: String,
    /// Its column in the grid: the target.
    pub column: String,
    /// What to build.
    pub request: Request,
    /// The codes of the findings that must make it incomplete; none when it must be complete.
    pub expected_findings: Vec<Located<String>>,
    /// The table that it comes from.
    pub place: Place,
}
