//! One GEMM to try, and its result by the definition.

use forgeblas_sys::*;

use super::matrix::Matrices;
use super::{Args, Batching, Buffer, Function, Handle, Kind, Number, Types, expect_right, ok};

pub(crate) const OPERATIONS: [rocblas_operation; 3] =
    [rocblas_operation_none, rocblas_operation_transpose, rocblas_operation_conjugate_transpose];

#[derive(Clone, Debug)]
pub(crate) struct Case {
    pub(crate) types: Types,
    pub(crate) batching: Batching,
    pub(crate) fill: rocblas_fill,
    pub(crate) trans_a: rocblas_operation,
    pub(crate) trans_b: rocblas_operation,
    pub(crate) m: usize,
    pub(crate) n: usize,
    pub(crate) k: usize,
    pub(crate) batch: usize,
    pub(crate) alpha: Number,
    pub(crate) beta: Number,
    pub(crate) device_scalars: bool,
    pub(crate) separate_d: bool,
    /// Whether every column starts on a multiple of 16 elements. If not, gaps are random.
    pub(crate) aligned: bool,
}

impl Case {
    /// 2 A B - C, for a single matrix.
    pub(crate) fn plain(types: Types, m: usize, n: usize, k: usize) -> Self {
        Self {
            types,
            batching: Batching::Single,
            fill: rocblas_fill_full,
            trans_a: rocblas_operation_none,
            trans_b: rocblas_operation_none,
            m,
            n,
            k,
            batch: 1,
            alpha: 2.0.into(),
            beta: (-1.0).into(),
            device_scalars: false,
            separate_d: false,
            aligned: false,
        }
    }

    /// Any case that `function` takes, with the awkward values well represented.
    pub(crate) fn random(function: &Function, types: Types, rng: &mut fastrand::Rng) -> Self {
        let mut size = || match rng.u8(..16) {
            0 => 0,
            1 => 1,
            2..=3 => 32 * rng.usize(1..=4) + rng.usize(0..3) - 1,
            _ => rng.usize(2..40),
        };
        let (m, n, k) = (size(), size(), size());
        let mut scalar = || match rng.u8(..6) {
            0 => 0.0.into(),
            1 => 1.0.into(),
            _ => types.compute.random(rng),
        };
        let (alpha, beta) = (scalar(), scalar());
        let is_gemmt = matches!(function.kind, Kind::Gemmt(_));
        Self {
            types,
            batching: function.batching,
            fill: if is_gemmt {
                rng.u32(rocblas_fill_upper..=rocblas_fill_lower)
            } else {
                rocblas_fill_full
            },
            trans_a: rng.choice(OPERATIONS).unwrap(),
            trans_b: rng.choice(OPERATIONS).unwrap(),
            m: if is_gemmt { n } else { m },
            n,
            k,
            batch: if function.batching == Batching::Single {
                1
            } else {
                rng.choice([0, 1, 2, 2, 3, 3]).unwrap()
            },
            alpha,
            beta,
            device_scalars: rng.bool(),
            separate_d: function.kind == Kind::Ex && rng.bool(),
            aligned: rng.u8(..4) == 0,
        }
    }

    /// Fills matrices for the case, and works out the answer.
    pub(crate) fn prepare(&self, rng: &mut fastrand::Rng) -> Trial {
        let Self { m, n, k, types, .. } = *self;
        let stored = |op, rows, columns| {
            if op == rocblas_operation_none { (rows, columns) } else { (columns, rows) }
        };
        let has_product = self.alpha != Number::ZERO;
        let a = Matrices::new(self, types.input, stored(self.trans_a, m, k), has_product, rng);
        let b = Matrices::new(self, types.input, stored(self.trans_b, k, n), has_product, rng);
        let c = Matrices::new(self, types.output, (m, n), self.beta != Number::ZERO, rng);
        let d = self.separate_d.then(|| Matrices::new(self, types.output, (m, n), false, rng));
        let mut scalars = Scalars([0; 32]);
        for (at, value) in [(0, self.alpha), (16, self.beta)] {
            scalars.0[at..at + types.compute.size()].copy_from_slice(&types.compute.encode(value));
        }
        let expected = self.reference(&a.values, &b.values, &c.values);
        let device_scalars = self.device_scalars.then(|| Buffer::holding(&scalars.0));
        Trial {
            case: self.clone(),
            a,
            b,
            c,
            d,
            scalars: Box::new(scalars),
            device_scalars,
            expected,
        }
    }

    fn reference(&self, a: &[Number], b: &[Number], c: &[Number]) -> Vec<Expected> {
        let Self { m, n, k, .. } = *self;
        let k = if a.is_empty() { 0 } else { k };
        let conjugation = |op| if op == rocblas_operation_conjugate_transpose { -1.0 } else { 1.0 };
        let (a_sign, b_sign) = (conjugation(self.trans_a), conjugation(self.trans_b));
        let (a_row, a_step) = if self.trans_a == rocblas_operation_none { (1, m) } else { (k, 1) };
        let (b_column, b_step) =
            if self.trans_b == rocblas_operation_none { (k, 1) } else { (1, n) };
        // Even f16 is summed in f32.
        let epsilon = self.types.compute.epsilon().min(f32::EPSILON.into());

        let mut expected = Vec::new();
        for index in 0..m * n * self.batch {
            let (row, column, entry) = (index % m, index / m % n, index / m / n);
            if (self.fill == rocblas_fill_lower && row < column)
                || (self.fill == rocblas_fill_upper && row > column)
            {
                continue;
            }
            let mut a_at = entry * m * k + row * a_row;
            let mut b_at = entry * k * n + column * b_column;
            // Spelled out, as an unoptimised build makes a call of each operator and iterator.
            let (mut re, mut im, mut left) = (0.0, 0.0, k);
            while left > 0 {
                let (x, y) = (a[a_at], b[b_at]);
                re += x.re * y.re - a_sign * b_sign * x.im * y.im;
                im += b_sign * x.re * y.im + a_sign * x.im * y.re;
                (a_at, b_at, left) = (a_at + a_step, b_at + b_step, left - 1);
            }
            let kept = c.get(index).map_or(Number::ZERO, |old| self.beta * old);
            let value = self.alpha * Number::new(re, im) + kept;
            // Each of k additions rounds a sum of about sqrt(k), and the errors mostly cancel.
            let summing = 16.0 * epsilon * (self.alpha.l1_norm() * (k + 2) as f64 + kept.l1_norm());
            let storing = self.types.output.epsilon() / 2.0 * (value.l1_norm() + 1e-4);
            expected.push(Expected { index, value, tolerance: summing + storing });
        }
        expected
    }
}

struct Expected {
    index: usize,
    value: Number,
    tolerance: f64,
}

/// alpha, and beta 16 bytes later.
#[repr(align(16))]
pub(super) struct Scalars(pub(super) [u8; 32]);

/// A case whose matrices are on the device. It can be run any number of times.
pub(crate) struct Trial {
    case: Case,
    a: Matrices,
    b: Matrices,
    c: Matrices,
    d: Option<Matrices>,
    scalars: Box<Scalars>,
    device_scalars: Option<Buffer>,
    expected: Vec<Expected>,
}

impl Trial {
    fn output(&self) -> &Matrices {
        self.d.as_ref().unwrap_or(&self.c)
    }

    /// The arguments of the call. It also sets the handle's pointer mode to suit them.
    pub(crate) fn args(&self, handle: &Handle) -> Args {
        let Self { case, a, b, c, .. } = self;
        let d = self.output();
        let (mode, alpha) = match &self.device_scalars {
            Some(buffer) => (rocblas_pointer_mode_device, buffer.at(0).cast_const()),
            None => (rocblas_pointer_mode_host, self.scalars.0.as_ptr().cast()),
        };
        // SAFETY: the handle is live.
        ok(unsafe { rocblas_set_pointer_mode(handle.0, mode) });
        let Types { input, output, compute } = case.types;
        Args {
            handle: handle.0,
            uplo: case.fill,
            trans_a: case.trans_a,
            trans_b: case.trans_b,
            m: case.m as i64,
            n: case.n as i64,
            k: case.k as i64,
            batch: case.batch as i64,
            alpha,
            beta: alpha.wrapping_byte_add(16),
            data: [a, b, c, d].map(Matrices::argument),
            ld: [a, b, c, d].map(|matrices| matrices.ld as i64),
            stride: [a, b, c, d].map(|matrices| matrices.stride as i64),
            types: [input, input, output, output].map(|of| of.code()),
            compute_type: compute.code(),
            algo: rocblas_gemm_algo_solution_index,
            solution: 0,
            flags: 0,
        }
    }

    pub(crate) fn is_untouched(&self) -> bool {
        self.output().is_untouched()
    }

    /// Compares the output with the reference, and restores it for another run.
    pub(crate) fn compare(&self) -> Result<(), String> {
        let found = self.output().take(self.expected.iter().map(|expected| expected.index))?;
        for (found, Expected { index, value, tolerance }) in found.iter().zip(&self.expected) {
            let error = (found - value).l1_norm();
            if error.is_nan() || error > *tolerance {
                return Err(format!("element {index} is {found}, not {value}"));
            }
        }
        let inputs_intact = [&self.a, &self.b, &self.c].iter().all(|input| input.is_untouched());
        if inputs_intact { Ok(()) } else { Err("an input changed".into()) }
    }

    /// Asserts that a call succeeded with the right answer.
    #[track_caller]
    pub(crate) fn expect(&self, status: rocblas_status, what: &str) {
        expect_right(status, what, &self.case, || self.compare());
    }

    #[track_caller]
    pub(crate) fn run(&self, function: &Function, handle: &Handle) {
        let status = function.call(&self.args(handle));
        self.expect(status, &format!("{} with {}", function.name, handle.last_solution()));
    }
}
