//! The complete search, by PubGrub.
//!
//! Each variable is a package whose versions are its values. Each clause is a selector package
//! whose version says which literal holds: the selector depends on that literal, and a value that
//! falsifies a literal depends on the selector's other versions. So the selectors in a proof of
//! failure are the clauses that contradict each other.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::convert::Infallible;
use std::fmt;
use std::ops::Bound::Included;
use std::sync::Arc;

use pubgrub::{
    Dependencies, DependencyProvider, DerivationTree, External, PackageResolutionStatistics,
    PubGrubError, Ranges,
};

use super::propagate::Mentions;
use super::{Formula, MAX_VALUES, Values};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Package {
    Root,
    Variable(usize),
    Selector(usize),
}

impl fmt::Display for Package {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

type Versions = Ranges<usize>;

struct Provider<'a, C> {
    formula: &'a Formula<C>,
    mentions: Mentions,
}

fn versions(each: impl Iterator<Item = usize>) -> Versions {
    each.map(|version| (Included(version), Included(version))).collect()
}

impl<C: Copy + PartialEq> Provider<'_, C> {
    fn variable(&self, var: usize, values: u128) -> (Package, Versions) {
        let values = values & self.formula.variables.domains[var];
        let bits = 0..MAX_VALUES - values.leading_zeros() as usize;
        (Package::Variable(var), versions(bits.filter(|bit| values >> bit & 1 == 1)))
    }

    fn selector(&self, clause: usize, ruled_out: Option<usize>) -> (Package, Versions) {
        let positions = 0..self.formula.clause(clause).len();
        (Package::Selector(clause), versions(positions.filter(|at| Some(*at) != ruled_out)))
    }
}

impl<C: Copy + PartialEq> DependencyProvider for Provider<'_, C> {
    type P = Package;
    type V = usize;
    type VS = Versions;
    type M = String;
    type Err = Infallible;
    /// What is forced, then choices, then gates, then selectors; each kind in order.
    type Priority = (bool, Reverse<(u8, usize)>);

    fn prioritize(
        &self,
        package: &Package,
        range: &Versions,
        _: &PackageResolutionStatistics,
    ) -> Self::Priority {
        let rank = match *package {
            Package::Root => (0, 0),
            Package::Variable(var) if self.formula.variables.is_choice[var] => (1, var),
            Package::Variable(var) => (2, var),
            Package::Selector(clause) => (3, clause),
        };
        (range.as_singleton().is_some(), Reverse(rank))
    }

    fn choose_version(&self, _: &Package, range: &Versions) -> Result<Option<usize>, Infallible> {
        // Every range is a union of single versions.
        Ok(match range.bounding_range() {
            Some((Included(lowest), _)) => Some(*lowest),
            _ => None,
        })
    }

    fn get_dependencies(
        &self,
        package: &Package,
        version: &usize,
    ) -> Result<Dependencies<Package, Versions, String>, Infallible> {
        let formula = self.formula;
        Ok(Dependencies::Available(match *package {
            Package::Root => {
                let used = (0..formula.variables.domains.len())
                    .filter(|v| !self.mentions.of(*v).is_empty());
                let selectors = (0..formula.causes.len()).map(|clause| self.selector(clause, None));
                used.map(|var| self.variable(var, u128::MAX)).chain(selectors).collect()
            }
            Package::Variable(var) => (self.mentions.of(var).iter())
                .filter_map(|&clause| {
                    let mut literals = formula.clause(clause).iter();
                    let falsified = literals
                        .position(|l| l.var.0 as usize == var && l.values >> version & 1 == 0)?;
                    Some(self.selector(clause, Some(falsified)))
                })
                .collect(),
            Package::Selector(clause) => {
                let lit = formula.clause(clause)[*version];
                [self.variable(lit.var.0 as usize, lit.values)].into_iter().collect()
            }
        }))
    }
}

/// The most preferred solution, or clauses that have none between them.
pub(super) fn solve<C: Copy + PartialEq>(formula: &Formula<C>) -> Result<Values, Vec<usize>> {
    let provider = Provider { formula, mentions: Mentions::new(formula) };
    match pubgrub::resolve(&provider, Package::Root, 0usize) {
        Ok(solution) => {
            let value = |var| 1 << solution.get(&Package::Variable(var)).unwrap_or(&0);
            Ok(Values((0..formula.variables.domains.len()).map(value).collect()))
        }
        Err(PubGrubError::NoSolution(proof)) => Err(selectors_in(proof)),
    }
}

/// Takes the proof apart as it goes, since dropping a long one would recurse deeply.
fn selectors_in(proof: DerivationTree<Package, Versions, String>) -> Vec<usize> {
    let mut clauses = BTreeSet::new();
    let mut seen = HashSet::new();
    let mut pending = vec![Arc::new(proof)];
    while let Some(step) = pending.pop() {
        match &*step {
            DerivationTree::Derived(derived) => {
                let causes = [&derived.cause1, &derived.cause2].into_iter();
                pending.extend(causes.filter(|cause| seen.insert(Arc::as_ptr(cause))).cloned());
            }
            DerivationTree::External(External::FromDependencyOf(from, _, to, _)) => {
                clauses.extend([from, to].into_iter().filter_map(|package| match package {
                    Package::Selector(clause) => Some(*clause),
                    _ => None,
                }));
            }
            DerivationTree::External(_) => {}
        }
    }
    clauses.into_iter().collect()
}
