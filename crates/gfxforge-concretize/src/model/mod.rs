//! Recipes and a request, as clauses.
//!
//! Every package that could be in the graph has a version and variant values whether or not it
//! is there; its rules bind only when it is. Choices are made from the roots down, so a package
//! keeps its newest version and its defaults at the expense of those under it, never the reverse.

mod clauses;
mod conditions;
mod defaults;
mod extract;
mod layout;
mod requests;
mod rules;

pub(crate) use layout::{Layout, Scope, Vertex};

pub(crate) use clauses::{Cause, Model, Rule};
