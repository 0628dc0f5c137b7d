use forgeblas::{DeviceBuffer, Element, Handle, Layout, Multiply, Op, Operand};
use half::{bf16, f16};
use num_complex::{Complex32, Complex64};

use crate::{integers, shape_error};

/// A type that holds small Gaussian integers, or their real parts.
trait Number: Element + PartialEq + std::fmt::Debug {
    fn of(value: Complex32) -> Self;
}

macro_rules! number {
    ($($type:ty: |$value:ident| $body:expr;)+) => {$(
        impl Number for $type {
            fn of($value: Complex32) -> Self {
                $body
            }
        }
    )+};
}

number! {
    i8: |z| z.re as i8;
    i32: |z| z.re as i32;
    f16: |z| f16::from_f32(z.re);
    bf16: |z| bf16::from_f32(z.re);
    f32: |z| z.re;
    f64: |z| z.re.into();
    Complex32: |z| z;
    Complex64: |z| Complex64::new(z.re.into(), z.im.into());
}

/// A batch of padded matrices that are `rows` x `cols` once `op` is applied.
struct Stored {
    values: Vec<Complex32>,
    layout: Layout,
    op: Op,
    stride: usize,
}

impl Stored {
    fn new<T: Number>(op: Op, rows: usize, cols: usize, count: usize, seed: u64) -> Self {
        let (rows, cols) = if op == Op::None { (rows, cols) } else { (cols, rows) };
        let layout = Layout { offset: 3, rows, cols: cols * count, ld: rows + 2 };
        let imaginary = f32::from(T::of(Complex32::I) != T::default());
        let parts = integers(2 * (5 + layout.cols * layout.ld), seed);
        let values = parts.chunks(2).map(|z| Complex32::new(z[0], z[1] * imaginary)).collect();
        Self { values, layout, op, stride: cols * layout.ld }
    }

    fn place(&self, index: usize, row: usize, col: usize) -> usize {
        let (row, col) = if self.op == Op::None { (row, col) } else { (col, row) };
        self.layout.offset + index * self.stride + row + col * self.layout.ld
    }

    fn at(&self, index: usize, row: usize, col: usize) -> Complex32 {
        let value = self.values[self.place(index, row, col)];
        if self.op == Op::Adjoint { value.conj() } else { value }
    }

    fn converted<T: Number>(&self) -> Vec<T> {
        self.values.iter().copied().map(T::of).collect()
    }
}

fn check<T: Number + Multiply<C, Sum: Number>, C: Number>() {
    let (handle, mut rng) = (Handle::new().unwrap(), fastrand::Rng::with_seed(2));
    for _ in 0..25 {
        let [m, n, k, count] = [12, 12, 8, 4].map(|end| rng.usize(..end));
        let [op_a, op_b] = [0; 2].map(|_| [Op::None, Op::Transpose, Op::Adjoint][rng.usize(..3)]);
        let (a, b) =
            (Stored::new::<T>(op_a, m, k, count, 1), Stored::new::<T>(op_b, k, n, count, 2));
        let mut c = Stored::new::<C>(Op::None, m, n, count, 3);
        let [left, right] =
            [&a, &b].map(|x| DeviceBuffer::<T>::from_slice(&x.converted()).unwrap());
        let mut output = DeviceBuffer::<C>::from_slice(&c.converted()).unwrap();
        let left = Operand { matrix: left.view(a.layout).unwrap(), op: op_a };
        let right = Operand { matrix: right.view(b.layout).unwrap(), op: op_b };
        let [alpha, beta] = [2.0, -3.0].map(|value: f32| T::Sum::of(value.into()));
        let view = output.view_mut(c.layout).unwrap();
        handle.gemm_batched(count, alpha, left, right, beta, view).unwrap();

        for at in 0..count * m * n {
            let (index, row, col) = (at / (m * n), at % m, at / m % n);
            let sum: Complex32 = (0..k).map(|i| a.at(index, row, i) * b.at(index, i, col)).sum();
            let place = c.place(index, row, col);
            c.values[place] = 2.0 * sum - 3.0 * c.values[place];
        }
        assert_eq!(output.to_vec().unwrap(), c.converted::<C>(), "{count} of {m} x {n} x {k}");
    }
}

#[test]
fn multiplies_lapacks_types() {
    check::<f32, f32>();
    check::<f64, f64>();
    check::<Complex32, Complex32>();
    check::<Complex64, Complex64>();
}

#[test]
fn multiplies_narrow_types() {
    check::<f16, f16>();
    check::<f16, f32>();
    check::<bf16, bf16>();
    check::<bf16, f32>();
    check::<i8, i32>();
}

#[test]
fn multiplies_within_one_buffer_and_ignores_the_old_result() {
    let mut buffer = DeviceBuffer::from_slice(&[3.0, 4.0, f64::NAN, f64::NAN]).unwrap();
    let (x, rest) = buffer.matrix_mut(2, 2).unwrap().split_at_col(1).unwrap();
    let (handle, corner) = (Handle::new().unwrap(), rest.part(0..1, 0..1).unwrap());
    handle.gemm(1.0, x.view().transpose(), x.view(), 0.0, corner).unwrap();
    assert_eq!(buffer.to_vec().unwrap()[..3], [3.0, 4.0, 25.0]);
    assert_ne!(handle.last_solution(), "");
}

#[test]
fn refuses_sizes_that_disagree() {
    let (handle, a) = (Handle::new().unwrap(), DeviceBuffer::<f32>::zeroed(6).unwrap());
    let (a, mut c) = (a.matrix(2, 3).unwrap(), DeviceBuffer::<f32>::zeroed(9).unwrap());
    let result = handle.gemm(1.0, a, a, 0.0, c.matrix_mut(2, 3).unwrap());
    assert_eq!(shape_error(result), "cannot multiply 2 x 3 by 2 x 3 into 2 x 3");
    shape_error(handle.gemm(1.0, a, a.transpose(), 0.0, c.matrix_mut(3, 3).unwrap()));
    for count in [0, 2] {
        let result = handle.gemm_batched(count, 1.0, a, a, 0.0, c.matrix_mut(2, 3).unwrap());
        assert_eq!(shape_error(result), format!("3 columns do not make {count} equal matrices"));
    }
}
