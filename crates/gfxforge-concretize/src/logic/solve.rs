//! Solutions of a formula, and what rules them out.

use super::{Formula, Values, backtrack, propagate};

impl<C: Copy + PartialEq> Formula<C> {
    /// What follows from the clauses with no choice made; `None` if that is a contradiction.
    pub(crate) fn consequences(&self) -> Option<Values> {
        propagate::Propagator::start(self).map(propagate::Propagator::into_values)
    }

    /// The most preferred solution.
    pub(crate) fn solve(&self) -> Option<Values> {
        let direct = propagate::Propagator::start(self)?.choose_without_backtracking();
        direct.or_else(|| backtrack::solve(self).ok())
    }

    /// For a formula with no solution: causes that contradict each other, none of them needless.
    pub(crate) fn contradiction(&self) -> Vec<C> {
        let mut core = backtrack::solve(self).err().unwrap_or_default();
        let mut needed = Vec::new();
        while let Some(cause) = core.iter().map(|c| self.causes[*c]).find(|c| !needed.contains(c)) {
            let rest: Vec<usize> =
                core.iter().copied().filter(|c| self.causes[*c] != cause).collect();
            let mut smaller = Self::new(self.variables.clone(), cause);
            rest.iter().for_each(|clause| smaller.require(&[], self.clause(*clause)));
            if smaller.solve().is_some() { needed.push(cause) } else { core = rest }
        }
        needed
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::logic::{Lit, Var, Variables};

    fn random_formula(random: &mut fastrand::Rng) -> Formula<usize> {
        let mut variables = Variables::default();
        let vars: Vec<Var> = (0..6).map(|_| variables.choice(random.usize(2..4))).collect();
        let mut formula = Formula::new(variables, 0);
        for cause in 0..random.usize(4..40) {
            let mut literal = |_| Lit { var: vars[random.usize(..6)], values: random.u128(1..7) };
            formula.cause = cause;
            formula.require(&[], &(0..2 + cause % 2).map(&mut literal).collect::<Vec<_>>());
        }
        formula
    }

    /// Tries every assignment, in dictionary order.
    fn first_solution(formula: &Formula<usize>, keep: impl Fn(usize) -> bool) -> Option<Vec<u128>> {
        let mut assignments = vec![Vec::new()];
        for domain in &formula.variables.domains {
            let values = || (0..domain.count_ones()).map(|value| 1u128 << value);
            let longer = assignments.iter().flat_map(|a| values().map(|v| [&a[..], &[v]].concat()));
            assignments = longer.collect();
        }
        assignments.into_iter().find(|assignment| {
            let holds = |lit: &Lit| assignment[lit.var.0 as usize] & lit.values != 0;
            let mut kept = (0..formula.causes.len()).filter(|c| keep(formula.causes[*c]));
            kept.all(|clause| formula.clause(clause).iter().any(holds))
        })
    }

    #[test]
    fn both_searches_find_the_first_solution_and_contradictions_are_minimal() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut unsolvable = 0;
        for _ in 0..150 {
            let formula = random_formula(&mut random);
            let expected = first_solution(&formula, |_| true);
            assert_eq!(formula.solve().map(|values| values.0), expected);
            assert_eq!(backtrack::solve(&formula).ok().map(|values| values.0), expected);
            if expected.is_none() {
                unsolvable += 1;
                let core = formula.contradiction();
                assert_eq!(first_solution(&formula, |cause| core.contains(&cause)), None);
                let without_first = |cause| core[1..].contains(&cause);
                assert!(first_solution(&formula, without_first).is_some());
            }
        }
        assert!(unsolvable > 10, "only {unsolvable} formulas had no solution");
    }
}
