//! The quick search: take each preferred value in turn, and follow what it forces.
//!
//! Nearly every cell of a matrix is settled this way, at a small part of PubGrub's cost. When it
//! succeeds, it has made the choices that PubGrub would.

use super::{Formula, Values};

pub(super) struct Propagator<'a, C> {
    formula: &'a Formula<C>,
    domains: Vec<u128>,
    mentions: Mentions,
    /// Each narrowing since the last choice, with the domain before it.
    trail: Vec<(usize, u128)>,
}

/// The clauses in which each variable stands.
pub(super) struct Mentions {
    starts: Vec<usize>,
    clauses: Vec<usize>,
}

impl Mentions {
    pub(super) fn new<C: Copy + PartialEq>(formula: &Formula<C>) -> Self {
        let mut starts = vec![0; formula.variables.domains.len() + 1];
        formula.literals.iter().for_each(|lit| starts[lit.var.0 as usize] += 1);
        for var in 1..starts.len() {
            starts[var] += starts[var - 1];
        }
        let mut clauses = vec![0; formula.literals.len()];
        for clause in 0..formula.causes.len() {
            for lit in formula.clause(clause) {
                let start = &mut starts[lit.var.0 as usize];
                *start -= 1;
                clauses[*start] = clause;
            }
        }
        Self { starts, clauses }
    }

    pub(super) fn of(&self, var: usize) -> &[usize] {
        &self.clauses[self.starts[var]..self.starts[var + 1]]
    }
}

impl<'a, C: Copy + PartialEq> Propagator<'a, C> {
    /// Follows what the clauses force by themselves; `None` on a contradiction.
    pub(super) fn start(formula: &'a Formula<C>) -> Option<Self> {
        let domains = formula.variables.domains.clone();
        let mut this =
            Self { formula, domains, mentions: Mentions::new(formula), trail: Vec::new() };
        ((0..formula.causes.len()).all(|clause| this.enforce(clause)) && this.settle())
            .then_some(this)
    }

    pub(super) fn into_values(self) -> Values {
        Values(self.domains)
    }

    /// `None` when an earlier choice would have to be taken back.
    pub(super) fn choose_without_backtracking(mut self) -> Option<Values> {
        for var in self.formula.variables.decision_order() {
            while !self.domains[var].is_power_of_two() {
                let best = 1 << self.domains[var].trailing_zeros();
                if !self.attempt(var, best) && !self.attempt(var, !best) {
                    return None;
                }
            }
        }
        Some(self.into_values())
    }

    /// Narrows `var` to `values`, or changes nothing if that leads to a contradiction.
    fn attempt(&mut self, var: usize, values: u128) -> bool {
        self.trail.clear();
        self.narrow(var, values);
        let is_consistent = self.settle();
        if !is_consistent {
            self.trail.drain(..).rev().for_each(|(var, before)| self.domains[var] = before);
        }
        is_consistent
    }

    fn narrow(&mut self, var: usize, values: u128) {
        self.trail.push((var, self.domains[var]));
        self.domains[var] &= values;
    }

    fn settle(&mut self) -> bool {
        let mut next = 0;
        while let Some(&(var, _)) = self.trail.get(next) {
            next += 1;
            if !(0..self.mentions.of(var).len()).all(|i| self.enforce(self.mentions.of(var)[i])) {
                return false;
            }
        }
        true
    }

    /// Makes the last open literal of a clause hold; false if none is left.
    fn enforce(&mut self, clause: usize) -> bool {
        let mut open = None;
        for lit in self.formula.clause(clause) {
            let domain = self.domains[lit.var.0 as usize];
            if domain & lit.values != 0
                && (domain & !lit.values == 0 || open.replace(*lit).is_some())
            {
                return true;
            }
        }
        open.inspect(|lit| self.narrow(lit.var.0 as usize, lit.values)).is_some()
    }
}
