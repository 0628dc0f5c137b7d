//! The reference: plain matrices of `Complex64` on the host, and their copies on the device.

use std::ops::{Index, IndexMut};

use fastrand::Rng;
use forgeblas::{DeviceBuffer, Handle, Layout, MatrixMut, Scalar, Stream};
use num_complex::{Complex32, Complex64};

/// The bound that LAPACK's own tests put on a scaled residual.
pub(crate) const THRESHOLD: f64 = 30.0;

pub(crate) trait Number: Scalar + std::fmt::Debug {
    /// LAPACK's epsilon: half the gap above 1.
    const EPSILON: f64;
    /// A scale whose square overflows, and whose reciprocal's square vanishes.
    const HUGE: f64;
    fn narrow(value: Complex64) -> Self;
    fn widen(self) -> Complex64;
}

macro_rules! number {
    ($type:ty, $real:ty, $huge:expr, $narrow:expr, $widen:expr) => {
        impl Number for $type {
            const EPSILON: f64 = <$real>::EPSILON as f64 / 2.0;
            const HUGE: f64 = $huge;
            fn narrow(value: Complex64) -> Self {
                $narrow(value.re as $real, value.im as $real)
            }
            fn widen(self) -> Complex64 {
                $widen(self)
            }
        }
    };
}

number!(f32, f32, 1e28, |re, _| re, |x| f64::from(x).into());
number!(f64, f64, 1e280, |re, _| re, Complex64::from);
number!(Complex32, f32, 1e28, Self::new, |x: Self| Complex64::new(x.re.into(), x.im.into()));
number!(Complex64, f64, 1e280, Self::new, |x| x);

/// A handle on a stream of its own, so that work sent to the wrong stream shows.
pub(crate) fn handle() -> Handle {
    Handle::with_stream(&Stream::new().unwrap()).unwrap()
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Matrix {
    pub(crate) rows: usize,
    pub(crate) cols: usize,
    pub(crate) values: Vec<Complex64>,
}

impl Index<(usize, usize)> for Matrix {
    type Output = Complex64;
    fn index(&self, (row, col): (usize, usize)) -> &Complex64 {
        &self.values[row + col * self.rows]
    }
}

impl IndexMut<(usize, usize)> for Matrix {
    fn index_mut(&mut self, (row, col): (usize, usize)) -> &mut Complex64 {
        &mut self.values[row + col * self.rows]
    }
}

impl Matrix {
    pub(crate) fn new<V: Into<Complex64>>(
        rows: usize,
        cols: usize,
        mut entry: impl FnMut(usize, usize) -> V,
    ) -> Self {
        let values = (0..rows * cols).map(|at| entry(at % rows, at / rows).into()).collect();
        Self { rows, cols, values }
    }

    /// Entries that `T` holds exactly, with parts between -1 and 1. The sizes are the seed.
    pub(crate) fn random<T: Number>(rows: usize, cols: usize) -> Self {
        let mut rng = Rng::with_seed((rows << 32 | cols) as u64);
        let mut part = || 2.0 * rng.f64() - 1.0;
        Self::new(rows, cols, |_, _| T::narrow(Complex64::new(part(), part())).widen())
    }

    pub(crate) fn scaled<T: Number>(&self, by: f64) -> Self {
        Self::new(self.rows, self.cols, |row, col| T::narrow(self[(row, col)] * by).widen())
    }

    pub(crate) fn adjoint(&self) -> Self {
        Self::new(self.cols, self.rows, |row, col| self[(col, row)].conj())
    }

    pub(crate) fn times(&self, other: &Self) -> Self {
        assert_eq!(self.cols, other.rows);
        let mut product = Self::new(self.rows, other.cols, |_, _| 0.0);
        for (at, b) in other.values.iter().enumerate().filter(|(_, b)| **b != Complex64::ZERO) {
            let from = &self.values[at % other.rows * self.rows..][..self.rows];
            let to = &mut product.values[at / other.rows * self.rows..][..self.rows];
            // Spelled out, because tests are built without inlining.
            let mut row = 0;
            while row < from.len() {
                to[row].re += from[row].re * b.re - from[row].im * b.im;
                to[row].im += from[row].re * b.im + from[row].im * b.re;
                row += 1;
            }
        }
        product
    }

    pub(crate) fn minus(&self, other: &Self) -> Self {
        assert_eq!((self.rows, self.cols), (other.rows, other.cols));
        Self::new(self.rows, self.cols, |row, col| self[(row, col)] - other[(row, col)])
    }

    pub(crate) fn column(&self, col: usize) -> Self {
        Self::new(self.rows, 1, |row, _| self[(row, col)])
    }

    /// The 1-norm, with NaN counted as infinite.
    pub(crate) fn norm(&self) -> f64 {
        let sum = |column: &[Complex64]| column.iter().map(|value| value.norm()).sum::<f64>();
        let sums = self.values.chunks(self.rows.max(1)).map(sum);
        sums.fold(0.0, |most, sum| if sum.is_nan() { f64::INFINITY } else { most.max(sum) })
    }
}

/// Asserts that `|error| / (scale epsilon)` is under the threshold.
#[track_caller]
pub(crate) fn assert_small<T: Number>(error: &Matrix, scale: f64) {
    let ratio = if error.norm() == 0.0 { 0.0 } else { error.norm() / scale / T::EPSILON };
    let Matrix { rows, cols, .. } = error;
    assert!(scale.is_finite() && ratio < THRESHOLD, "{rows} x {cols}: scaled residual {ratio}");
}

/// LAPACK's `xGET02`: `|b - A x| / (|A| |x| epsilon)` for each column, over `slack`.
#[track_caller]
pub(crate) fn assert_solves<T: Number>(a: &Matrix, x: &Matrix, b: &Matrix, slack: f64) {
    let (residual, a_norm) = (b.minus(&a.times(x)), a.norm());
    for col in 0..x.cols {
        assert_small::<T>(&residual.column(col), a_norm * x.column(col).norm() * slack);
    }
}

/// A matrix on the device, at an odd offset and with padded columns, among guard values.
pub(crate) struct Guarded<T: Number> {
    buffer: DeviceBuffer<T>,
    layout: Layout,
}

/// Large enough to ruin any result that it leaks into, and exact in `f32`.
const GUARD: Complex64 = Complex64::new(-((1u64 << 60) as f64), 0.0);

impl<T: Number> Guarded<T> {
    pub(crate) fn new(matrix: &Matrix) -> Self {
        let Matrix { rows, cols, .. } = *matrix;
        let layout = Layout { offset: 5, rows, cols, ld: rows + cols % 4 };
        let guards = vec![T::narrow(GUARD); layout.offset + (cols + 1) * layout.ld + 1];
        let mut guarded = Self { buffer: DeviceBuffer::from_slice(&guards).unwrap(), layout };
        let values: Vec<T> = matrix.values.iter().copied().map(T::narrow).collect();
        guarded.matrix().copy_from(&values).unwrap();
        guarded
    }

    pub(crate) fn matrix(&mut self) -> MatrixMut<'_, T> {
        self.buffer.view_mut(self.layout).unwrap()
    }

    /// The matrix as it is now. Every guard must be intact.
    #[track_caller]
    pub(crate) fn read(&self) -> Matrix {
        let Layout { offset, rows, cols, ld } = self.layout;
        let mut all: Vec<_> = self.buffer.to_vec().unwrap().into_iter().map(T::widen).collect();
        let take = |row, col| std::mem::replace(&mut all[offset + row + col * ld], GUARD);
        let matrix = Matrix::new(rows, cols, take);
        assert!(all.iter().all(|&value| value == GUARD), "wrote outside {rows} x {cols}");
        matrix
    }
}
