use forgesolver::{Error, Qr};
use num_complex::Complex64;

use crate::host::{Guarded, Matrix, Number, assert_small, assert_solves, handle};

crate::for_each_type!(
    factors_every_shape,
    finds_least_squares,
    reports_a_dependent_column,
    keeps_the_whole_exponent_range
);

/// Factors `a`, checks it as LAPACK's `xQRT01` does, and gives `info`.
fn check_factors<T: Number>(a: &Matrix) -> usize {
    let (handle, m) = (handle(), a.rows);
    let identity = Matrix::new(m, m, |row, col| f64::from(row == col));
    let (mut device, mut q) = (Guarded::<T>::new(a), Guarded::<T>::new(&identity));
    let qr = Qr::factor(&handle, device.matrix()).unwrap();
    qr.apply_q(&handle, q.matrix()).unwrap();
    let mut rotated = Guarded::<T>::new(a);
    qr.apply_q_adjoint(&handle, rotated.matrix()).unwrap();
    let info = qr.info();

    let (packed, q) = (device.read(), q.read());
    let r = Matrix::new(m, a.cols, |row, col| packed[(row, col)] * f64::from(row <= col));
    assert!((0..m.min(a.cols)).all(|i| r[(i, i)].im == 0.0));
    assert_small::<T>(&a.minus(&q.times(&r)), m as f64 * a.norm());
    assert_small::<T>(&r.minus(&rotated.read()), m as f64 * a.norm());
    assert_small::<T>(&identity.minus(&q.adjoint().times(&q)), m as f64);
    info
}

fn factors_every_shape<T: Number>() {
    let shapes = [(0, 0), (0, 4), (4, 0), (1, 1), (1, 6), (9, 1), (33, 33), (35, 71), (141, 133)];
    for (rows, cols) in shapes {
        assert_eq!(check_factors::<T>(&Matrix::random::<T>(rows, cols)), 0);
    }
    // Already triangular, so that each real reflector has a weight of 0.
    let upper = Matrix::new(40, 40, |row, col| f64::from(row <= col));
    assert_eq!(check_factors::<T>(&upper), 0);
}

fn finds_least_squares<T: Number>() {
    let handle = handle();
    for (m, n, count) in
        [(0, 0, 1), (3, 0, 1), (3, 2, 0), (1, 1, 2), (37, 37, 3), (555, 41, 2), (2300, 5, 1)]
    {
        let (a, b) = (Matrix::random::<T>(m, n), Matrix::random::<T>(m, count));
        let (mut factors, mut x) = (Guarded::<T>::new(&a), Guarded::<T>::new(&b));
        Qr::factor(&handle, factors.matrix()).unwrap().solve(&handle, x.matrix()).unwrap();
        let stored = x.read();
        let x = Matrix::new(n, count, |row, col| stored[(row, col)]);
        if m == n {
            assert_solves::<T>(&a, &x, &b, 1.0);
        } else {
            // LAPACK's xQRT17: the residual is orthogonal to the columns.
            let overlap = a.adjoint().times(&b.minus(&a.times(&x)));
            assert_small::<T>(&overlap, m as f64 * a.norm() * b.norm() / (m as f64).sqrt());
        }
    }
}

fn reports_a_dependent_column<T: Number>() {
    let (handle, b) = (handle(), Matrix::random::<T>(50, 1));
    let mut a = Matrix::random::<T>(50, 40);
    for col in [34, 38] {
        a.values[col * 50..][..50].fill(Complex64::ZERO);
    }
    assert_eq!(check_factors::<T>(&a), 35);
    let (mut a, mut x) = (Guarded::<T>::new(&a), Guarded::<T>::new(&b));
    let result = Qr::factor(&handle, a.matrix()).unwrap().solve(&handle, x.matrix());
    assert_eq!((result, x.read()), (Err(Error::Singular { info: 35 }), b));
}

fn keeps_the_whole_exponent_range<T: Number>() {
    for scale in [T::HUGE, 1.0 / T::HUGE] {
        assert_eq!(check_factors::<T>(&Matrix::random::<T>(39, 35).scaled::<T>(scale)), 0);
    }
}

#[test]
fn stores_what_lapack_would() {
    // H (3, 4) = (-5, 0) for v = (1, 0.5) and tau = 1.6.
    let mut a = Guarded::<f64>::new(&Matrix::new(2, 1, |row, _| [3.0, 4.0][row]));
    let tau = Qr::factor(&handle(), a.matrix()).unwrap().tau().to_vec().unwrap();
    assert_eq!((tau, a.read()), (vec![1.6], Matrix::new(2, 1, |row, _| [-5.0, 0.5][row])));
}

#[test]
fn refuses_to_solve_a_wide_system() {
    let handle = handle();
    let mut a = Guarded::<f64>::new(&Matrix::random::<f64>(2, 3));
    let mut b = Guarded::<f64>::new(&Matrix::random::<f64>(2, 1));
    let error = Qr::factor(&handle, a.matrix()).unwrap().solve(&handle, b.matrix()).unwrap_err();
    assert!(error.to_string().contains("at least as many rows as columns"));
}
