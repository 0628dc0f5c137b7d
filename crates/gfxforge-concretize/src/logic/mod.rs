//! Clauses over variables with small domains. Nothing here knows of packages.
//!
//! Each variable numbers its values from the most preferred. Of all solutions, the one wanted is
//! the first in dictionary order: choices as they were made, then gates.

mod backtrack;
mod formula;
mod propagate;
mod solve;

pub(crate) use formula::{FALSE, Formula, Lit, MAX_VALUES, TRUE, Values, Var, Variables};
