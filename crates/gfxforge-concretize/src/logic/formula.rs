//! Variables, claims about them, and clauses.

use std::ops::Not;

/// A variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Var(pub(super) u32);

/// The claim that a variable has one of a set of values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Lit {
    pub(super) var: Var,
    pub(super) values: u128,
}

/// Variable 0 has one value, and carries the constants.
pub(crate) const TRUE: Lit = Lit { var: Var(0), values: u128::MAX };
pub(crate) const FALSE: Lit = Lit { var: Var(0), values: 0 };

/// The most values that a variable can have.
pub(crate) const MAX_VALUES: usize = 128;

impl Not for Lit {
    type Output = Self;

    fn not(self) -> Self {
        Self { values: !self.values, ..self }
    }
}

/// The variables, in the order in which they were made.
#[derive(Clone)]
pub(crate) struct Variables {
    pub(super) domains: Vec<u128>,
    pub(super) is_choice: Vec<bool>,
}

impl Default for Variables {
    fn default() -> Self {
        Self { domains: vec![1], is_choice: vec![true] }
    }
}

impl Variables {
    fn add(&mut self, count: usize, is_choice: bool) -> Var {
        self.domains.push(u128::MAX >> (MAX_VALUES - count.max(1)));
        self.is_choice.push(is_choice);
        Var(self.domains.len() as u32 - 1)
    }

    /// A choice among `count` values, which yields to every choice made before it.
    pub(crate) fn choice(&mut self, count: usize) -> Var {
        self.add(count, true)
    }

    /// A choice between true and false.
    pub(crate) fn switch(&mut self, preferred: bool) -> Lit {
        Lit { var: self.choice(2), values: if preferred { 0b01 } else { 0b10 } }
    }

    /// A truth that follows from the choices, once clauses define it.
    pub(crate) fn gate(&mut self) -> Lit {
        Lit { var: self.add(2, false), values: 0b10 }
    }

    /// The claim that `var` has one of `values`.
    pub(crate) fn is(&self, var: Var, values: impl IntoIterator<Item = usize>) -> Lit {
        match values.into_iter().fold(0, |set, value| set | 1 << value) {
            0 => FALSE,
            all if all == self.domains[var.0 as usize] => TRUE,
            values => Lit { var, values },
        }
    }

    pub(super) fn decision_order(&self) -> impl Iterator<Item = usize> {
        let of_kind =
            |kind| (0..self.domains.len()).filter(move |var| self.is_choice[*var] == kind);
        of_kind(true).chain(of_kind(false))
    }
}

/// The values that each variable may still take. In a solution each has one.
pub(crate) struct Values(pub(super) Vec<u128>);

impl Values {
    /// Whether `lit` is certain.
    pub(crate) fn holds(&self, lit: Lit) -> bool {
        self.0[lit.var.0 as usize] & !lit.values == 0
    }

    pub(crate) fn of(&self, var: Var) -> usize {
        self.0[var.0 as usize].trailing_zeros() as usize
    }
}

/// Clauses, each with the cause `C` for which it was added.
#[derive(Clone)]
pub(crate) struct Formula<C> {
    pub variables: Variables,
    /// The cause of the clauses that are added next.
    pub cause: C,
    pub(super) literals: Vec<Lit>,
    /// Where each clause starts in `literals`, and where the last one ends.
    pub(super) bounds: Vec<usize>,
    pub(super) causes: Vec<C>,
}

impl<C: Copy + PartialEq> Formula<C> {
    pub(crate) fn new(variables: Variables, cause: C) -> Self {
        Self { variables, cause, literals: Vec::new(), bounds: vec![0], causes: Vec::new() }
    }

    pub(super) fn clause(&self, index: usize) -> &[Lit] {
        &self.literals[self.bounds[index]..self.bounds[index + 1]]
    }

    /// Requires that, where all of `given` hold, one of `options` does.
    pub(crate) fn require(&mut self, given: &[Lit], options: &[Lit]) {
        let start = self.literals.len();
        for lit in given.iter().map(|lit| !*lit).chain(options.iter().copied()) {
            if lit == TRUE {
                return self.literals.truncate(start);
            }
            match self.literals[start..].iter_mut().find(|earlier| earlier.var == lit.var) {
                Some(earlier) => earlier.values |= lit.values,
                None if lit == FALSE => {}
                None => self.literals.push(lit),
            }
        }
        self.bounds.push(self.literals.len());
        self.causes.push(self.cause);
    }

    /// Makes `gate` hold exactly when all of `parts` do.
    pub(crate) fn define_all(&mut self, gate: Lit, parts: &[Lit]) {
        self.require(parts, &[gate]);
        parts.iter().for_each(|part| self.require(&[gate], &[*part]));
    }

    /// Makes `gate` hold exactly when one of `parts` does.
    pub(crate) fn define_any(&mut self, gate: Lit, parts: &[Lit]) {
        self.require(&[gate], parts);
        parts.iter().for_each(|part| self.require(&[*part], &[gate]));
    }

    pub(crate) fn all(&mut self, parts: &[Lit]) -> Lit {
        let mut open = parts.iter().copied().filter(|part| *part != TRUE);
        match open.next() {
            None => TRUE,
            Some(_) if parts.contains(&FALSE) => FALSE,
            Some(first) if open.all(|part| part == first) => first,
            Some(_) => {
                let gate = self.variables.gate();
                self.define_all(gate, parts);
                gate
            }
        }
    }

    pub(crate) fn any(&mut self, parts: &[Lit]) -> Lit {
        let gate = self.all(&parts.iter().map(|part| !*part).collect::<Vec<_>>());
        !gate
    }
}
