use forgeblas::Op;
use forgesolver::{Error, Lu};
use num_complex::Complex64;

use crate::host::{Guarded, Matrix, Number, assert_small, assert_solves, handle};

crate::for_each_type!(
    factors_every_shape,
    solves_each_transpose,
    reports_the_first_zero_pivot,
    keeps_the_whole_exponent_range
);

/// Factors `a`, checks it as LAPACK's `xGET01` does, and gives `info` and the pivots.
fn check_factors<T: Number>(a: &Matrix) -> (usize, Vec<i32>) {
    let mut device = Guarded::<T>::new(a);
    let lu = Lu::factor(&handle(), device.matrix()).unwrap();
    let (info, pivots) = (lu.info(), lu.pivots().to_vec().unwrap());
    let (packed, order) = (device.read(), a.rows.min(a.cols));
    let l = Matrix::new(a.rows, order, |row, col| match row > col {
        true => packed[(row, col)],
        false => f64::from(row == col).into(),
    });
    let u = Matrix::new(order, a.cols, |row, col| packed[(row, col)] * f64::from(row <= col));
    // Complex pivots are compared by |re| + |im|, which lets a multiplier reach the root of 2.
    let bound = if T::narrow(Complex64::I).widen().im == 0.0 { 1.0 } else { 1.4143 };
    assert!(l.values.iter().all(|multiplier| multiplier.norm() <= bound));

    let mut order: Vec<_> = (0..a.rows).collect();
    for (row, &pivot) in pivots.iter().enumerate() {
        assert!(pivot as usize > row);
        order.swap(row, pivot as usize - 1);
    }
    let permuted = Matrix::new(a.rows, a.cols, |row, col| a[(order[row], col)]);
    assert_small::<T>(&permuted.minus(&l.times(&u)), a.cols as f64 * a.norm());
    (info, pivots)
}

fn factors_every_shape<T: Number>() {
    let empty = [(0, 0), (0, 5), (5, 0)];
    let small = [(1, 1), (1, 7), (7, 1), (2, 2), (17, 17), (32, 32), (33, 31), (31, 70)];
    let several_blocks = [(129, 129), (700, 35), (40, 600), (263, 277)];
    for (rows, cols) in empty.into_iter().chain(small).chain(several_blocks) {
        assert_eq!(check_factors::<T>(&Matrix::random::<T>(rows, cols)).0, 0);
    }
}

fn check_solves<T: Number>(n: usize, count: usize) {
    let (handle, a, b) = (handle(), Matrix::random::<T>(n, n), Matrix::random::<T>(n, count));
    let mut factors = Guarded::<T>::new(&a);
    let lu = Lu::factor(&handle, factors.matrix()).unwrap();
    let transposed = Matrix::new(n, n, |row, col| a[(col, row)]);
    for (op, a) in [(Op::Adjoint, a.adjoint()), (Op::Transpose, transposed), (Op::None, a)] {
        let mut x = Guarded::<T>::new(&b);
        lu.solve(&handle, op, x.matrix()).unwrap();
        assert_solves::<T>(&a, &x.read(), &b, 1.0);
    }
}

fn solves_each_transpose<T: Number>() {
    for (n, count) in [(0, 2), (5, 0), (1, 1), (3, 19), (33, 2), (70, 35), (301, 1)] {
        check_solves::<T>(n, count);
    }
}

#[test]
fn solves_across_several_wide_panels() {
    check_solves::<f64>(1063, 2);
}

#[test]
fn factors_a_panel_with_more_blocks_than_lanes() {
    assert_eq!(check_factors::<f32>(&Matrix::random::<f32>(128 * 130 + 3, 3)).0, 0);
}

fn reports_the_first_zero_pivot<T: Number>() {
    for (n, zero) in [(1, 0), (40, 0), (40, 39), (150, 3), (150, 70)] {
        let mut a = Matrix::random::<T>(n, n);
        for col in [zero, n - 1] {
            a.values[col * n..][..n].fill(Complex64::ZERO);
        }
        assert_eq!(check_factors::<T>(&a).0, zero + 1);

        let (handle, b) = (handle(), Matrix::random::<T>(n, 1));
        let (mut a, mut x) = (Guarded::<T>::new(&a), Guarded::<T>::new(&b));
        let result = Lu::factor(&handle, a.matrix()).unwrap().solve(&handle, Op::None, x.matrix());
        assert_eq!((result, x.read()), (Err(Error::Singular { info: zero + 1 }), b));
    }
}

fn keeps_the_whole_exponent_range<T: Number>() {
    for scale in [T::HUGE, 1.0 / T::HUGE] {
        assert_eq!(check_factors::<T>(&Matrix::random::<T>(45, 45).scaled::<T>(scale)).0, 0);
    }
}

#[test]
fn divides_by_a_subnormal_pivot() {
    let (handle, tiny) = (handle(), f64::MIN_POSITIVE / 1024.0);
    let mut a = Guarded::<f64>::new(&Matrix::new(2, 2, |row, col| tiny * f64::from(row >= col)));
    let mut x = Guarded::<f64>::new(&Matrix::new(2, 1, |row, _| tiny * [3.0, 8.0][row]));
    Lu::factor(&handle, a.matrix()).unwrap().solve(&handle, Op::None, x.matrix()).unwrap();
    assert_eq!(x.read(), Matrix::new(2, 1, |row, _| [3.0, 5.0][row]));
}

#[test]
fn factors_tall_and_wide_matrices_past_one_wide_panel() {
    for (rows, cols) in [(600, 515), (515, 600)] {
        assert_eq!(check_factors::<f32>(&Matrix::random::<f32>(rows, cols)).0, 0);
    }
}

#[test]
fn takes_the_upper_of_equal_pivots() {
    let a = Matrix::new(400, 1, |row, _| match row {
        170 => -2.0,
        200 | 399 => 2.0,
        _ => -0.0,
    });
    assert_eq!(check_factors::<f64>(&a).1, [171]);
}

#[test]
fn a_nan_reaches_the_result_and_the_pivots_stay_inside() {
    let mut a = Matrix::random::<f64>(140, 140);
    a[(133, 2)] = f64::NAN.into();
    let mut device = Guarded::<f64>::new(&a);
    let pivots = Lu::factor(&handle(), device.matrix()).unwrap().pivots().to_vec().unwrap();
    assert!(pivots.iter().all(|pivot| (1..=140).contains(pivot)));
    assert!(device.read()[(139, 139)].is_nan());
}

#[test]
fn refuses_sizes_that_disagree() {
    let handle = handle();
    for (cols, b_rows, expected) in [
        (2, 3, "the matrix is 3 x 2, but must be square"),
        (3, 4, "the matrix is 4 x 1, but must have 3 rows, as the factors do"),
    ] {
        let mut a = Guarded::<f64>::new(&Matrix::random::<f64>(3, cols));
        let mut b = Guarded::<f64>::new(&Matrix::random::<f64>(b_rows, 1));
        let result = Lu::factor(&handle, a.matrix()).unwrap().solve(&handle, Op::None, b.matrix());
        assert_eq!(result.unwrap_err().to_string(), expected);
    }
}
