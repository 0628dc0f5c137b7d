//! One triangular solve to try. Its result is judged by putting it back into the equations.

use forgeblas_sys::*;

use super::case::Scalars;
use super::matrix::Matrices;
use super::solve_functions::{SolveArgs, Solver};
use super::{Batching, Buffer, Case, Handle, Number, OPERATIONS, Type, Types, expect_right, ok};

#[derive(Clone, Debug)]
pub(crate) struct Solve {
    pub(crate) of: Type,
    pub(crate) batching: Batching,
    pub(crate) is_left: bool,
    pub(crate) is_upper: bool,
    pub(crate) is_unit: bool,
    pub(crate) trans: rocblas_operation,
    /// The rows of the triangle.
    pub(crate) order: usize,
    /// The right-hand sides: the columns of B, or from the right its rows.
    pub(crate) count: usize,
    pub(crate) batch: usize,
    pub(crate) alpha: Number,
    pub(crate) device_alpha: bool,
    pub(crate) aligned: bool,
}

impl Solve {
    /// L X = 2 B, for a single matrix.
    pub(crate) fn plain(solver: &Solver, order: usize, count: usize) -> Self {
        Self {
            of: solver.types[0],
            batching: solver.batching,
            is_left: true,
            is_upper: false,
            is_unit: false,
            trans: rocblas_operation_none,
            order,
            count,
            batch: 1,
            alpha: 2.0.into(),
            device_alpha: false,
            aligned: false,
        }
    }

    /// Any case that `solver` takes, with the awkward values well represented.
    pub(crate) fn random(solver: &Solver, of: Type, rng: &mut fastrand::Rng) -> Self {
        let mut size = |tile: usize, most_tiles| match rng.u8(..16) {
            0 => 0,
            1 => 1,
            2..=5 => tile * rng.usize(1..=most_tiles) + rng.usize(0..3) - 1,
            _ => rng.usize(2..tile + 8),
        };
        let (order, count) = (size(32, 5), size(16, 2));
        let is_single = solver.batching == Batching::Single;
        Self {
            of,
            is_left: rng.bool(),
            is_upper: rng.bool(),
            is_unit: rng.bool(),
            trans: rng.choice(OPERATIONS).unwrap(),
            batch: if is_single { 1 } else { rng.choice([0, 1, 2, 2, 3, 3]).unwrap() },
            alpha: match rng.u8(..6) {
                0 => 0.0.into(),
                1 => 1.0.into(),
                _ => of.random(rng),
            },
            device_alpha: rng.bool(),
            aligned: rng.u8(..4) == 0,
            ..Self::plain(solver, order, count)
        }
    }

    fn shape_of_b(&self) -> (usize, usize) {
        if self.is_left { (self.order, self.count) } else { (self.count, self.order) }
    }

    /// Fills the matrices. What must not be read holds poison.
    pub(crate) fn prepare(&self, rng: &mut fastrand::Rng) -> SolveTrial {
        let Self { of, order, batching, batch, aligned, .. } = *self;
        let layout = Case { batching, batch, aligned, ..Case::plain(Types::all(of), 0, 0, 0) };
        let is_read = self.alpha != Number::ZERO;
        let mut a = Matrices::new(&layout, of, (order, order), false, rng);
        let b = Matrices::new(&layout, of, self.shape_of_b(), is_read, rng);

        // Small entries beside a diagonal far from 0 keep the solution from growing.
        let shrink = 1.0 / order.next_power_of_two() as f64;
        let mut triangle = vec![Number::ZERO; order * order * batch];
        let mut stored = Vec::new();
        for (index, entry) in triangle.iter_mut().enumerate().filter(|_| is_read) {
            let (row, column) = (index % order, index / order % order);
            if row == column && self.is_unit {
                *entry = Number::ONE;
            } else if row == column {
                let mut draws = std::iter::repeat_with(|| of.random(rng));
                *entry = draws.find(|value| value.norm() >= 1.0).unwrap();
                stored.push((index, *entry));
            } else if (row < column) == self.is_upper {
                *entry = of.random(rng) * shrink;
                stored.push((index, *entry));
            }
        }
        a.put(stored.into_iter());

        let mut alpha = Box::new(Scalars([0; 32]));
        alpha.0[..of.size()].copy_from_slice(&of.encode(self.alpha));
        let device_alpha = self.device_alpha.then(|| Buffer::holding(&alpha.0));
        SolveTrial { case: self.clone(), a, b, triangle, alpha, device_alpha }
    }
}

/// A solve whose matrices are on the device. It can be run any number of times.
pub(crate) struct SolveTrial {
    case: Solve,
    a: Matrices,
    b: Matrices,
    /// The matrices that A stands for, with their zeros and ones written out.
    triangle: Vec<Number>,
    alpha: Box<Scalars>,
    device_alpha: Option<Buffer>,
}

impl SolveTrial {
    /// The arguments of the call. It also sets the handle's pointer mode to suit them.
    pub(crate) fn args(&self, handle: &Handle) -> SolveArgs {
        let Self { case, a, b, .. } = self;
        let (mode, alpha) = match &self.device_alpha {
            Some(buffer) => (rocblas_pointer_mode_device, buffer.at(0).cast_const()),
            None => (rocblas_pointer_mode_host, self.alpha.0.as_ptr().cast()),
        };
        // SAFETY: the handle is live.
        ok(unsafe { rocblas_set_pointer_mode(handle.0, mode) });
        let (m, n) = case.shape_of_b();
        SolveArgs {
            handle: handle.0,
            side: if case.is_left { rocblas_side_left } else { rocblas_side_right },
            uplo: if case.is_upper { rocblas_fill_upper } else { rocblas_fill_lower },
            trans: case.trans,
            diag: if case.is_unit { rocblas_diagonal_unit } else { rocblas_diagonal_non_unit },
            m: m as i64,
            n: n as i64,
            batch: case.batch as i64,
            alpha,
            data: [a, b].map(Matrices::argument),
            ld: [a, b].map(|matrices| matrices.ld as i64),
            stride: [a, b].map(|matrices| matrices.stride as i64),
            compute_type: case.of.code(),
        }
    }

    pub(crate) fn is_untouched(&self) -> bool {
        self.b.is_untouched()
    }

    /// Checks that each equation holds to rounding, and restores B for another run.
    pub(crate) fn compare(&self) -> Result<(), String> {
        let Solve { order, batch, is_left, trans, alpha, .. } = self.case;
        let (m, n) = self.case.shape_of_b();
        let x = self.b.take(0..m * n * batch)?;
        let sign = if trans == rocblas_operation_conjugate_transpose { -1.0 } else { 1.0 };
        let is_by_rows = is_left == (trans == rocblas_operation_none);
        let (a_line, a_step) = if is_by_rows { (1, order) } else { (order, 1) };
        let rounding = 8.0 * self.case.of.epsilon() * (order as f64).sqrt();
        for (index, found) in x.iter().enumerate() {
            if alpha == Number::ZERO {
                if *found != Number::ZERO {
                    return Err(format!("element {index} is {found}, not 0"));
                }
                continue;
            }
            let (row, column, entry) = (index % m, index / m % n, index / m / n);
            let (equation, x_step) = if is_left { (row, 1) } else { (column, m) };
            let mut a_at = entry * order * order + equation * a_line;
            let mut x_at = index - equation * x_step;
            // Spelled out, as an unoptimised build makes a call of each operator and iterator.
            let (mut re, mut im, mut size, mut left) = (0.0, 0.0, 0.0, order);
            while left > 0 {
                let (p, q) = (self.triangle[a_at], x[x_at]);
                re += p.re * q.re - sign * p.im * q.im;
                im += p.re * q.im + sign * p.im * q.re;
                size += (p.re.abs() + p.im.abs()) * (q.re.abs() + q.im.abs());
                (a_at, x_at, left) = (a_at + a_step, x_at + x_step, left - 1);
            }
            let (sum, wanted) = (Number::new(re, im), alpha * self.b.values[index]);
            if !size.is_finite() || (sum - wanted).l1_norm() > rounding * size {
                return Err(format!("equation {index} gives {sum}, not {wanted}"));
            }
        }
        if self.a.is_untouched() { Ok(()) } else { Err("A changed".into()) }
    }

    /// Asserts that a call succeeded with the right answer.
    #[track_caller]
    pub(crate) fn expect(&self, status: rocblas_status, what: &str) {
        expect_right(status, what, &self.case, || self.compare());
    }

    #[track_caller]
    pub(crate) fn run(&self, solver: &Solver, handle: &Handle) {
        self.expect(solver.call(&self.args(handle)), solver.name);
    }
}
