//! The clauses of one set of roots, and why each exists.

use std::collections::HashMap;
use std::sync::Arc;

use super::Layout;
use crate::logic::{Formula, Lit};

/// The edges that a path may follow.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Path {
    Linked,
    Any,
}

/// Why a clause exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// It only says what a word such as "present" means.
    Definition,
    /// A part of the request.
    Ask(usize),
    /// A part of the request, whose value this vertex's variant lacks.
    Unoffered { ask: usize, vertex: usize, slot: usize },
    /// A rule about one vertex.
    Rule(usize, Rule),
    /// One of `Model::cycles`.
    Cycle(usize),
}

/// A rule, by its index in the recipe or among the vertex's slots or candidates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    Dependency(usize),
    Conflict(usize),
    Requirement(usize),
    Provides(usize),
    Forward { name: usize, to: usize },
    VariantWhen(usize),
    ValueWhen { slot: usize, choice: usize },
    Values(usize),
    Sticky(usize),
    External(usize),
    NotInstalled,
}

/// A spec that writes a variant's value.
#[derive(Clone, Copy)]
pub(super) struct Write {
    pub vertex: usize,
    pub slot: usize,
    pub value: usize,
    pub active: Lit,
    /// Whether the value takes the default's place, or is merely allowed beside it.
    pub replaces_default: bool,
}

/// The clauses for one set of roots. It is built once, and copied for each request.
#[derive(Clone)]
pub(crate) struct Model<'r> {
    pub layout: Arc<Layout<'r>>,
    pub formula: Formula<Cause>,
    /// The links of each cycle that has been met and forbidden.
    pub cycles: Vec<Vec<usize>>,
    pub(super) writes: Vec<Write>,
    /// For a vertex and a kind of path, whether each other vertex lies under it.
    pub(super) reach: HashMap<(usize, Path), Arc<[Lit]>>,
    /// For each group of forwarded variants, whether a spec replaced its default.
    pub(super) replaced: Vec<Lit>,
}
