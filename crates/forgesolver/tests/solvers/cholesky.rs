use forgesolver::{Cholesky, Error, Triangle};
use num_complex::{Complex32, Complex64};

use crate::host::{Guarded, Matrix, Number, assert_small, assert_solves, handle};

crate::for_each_type!(factors_and_solves, takes_subnormal_pivots, reports_the_first_bad_minor);

const TRIANGLES: [Triangle; 2] = [Triangle::Lower, Triangle::Upper];

/// Hermitian, and shifted by a little more than the radius of its spectrum.
fn positive_definite<T: Number>(n: usize) -> Matrix {
    let random = Matrix::random::<T>(n, n);
    let entry = |row: usize, col: usize| match row.cmp(&col) {
        std::cmp::Ordering::Greater => random[(row, col)],
        std::cmp::Ordering::Less => random[(col, row)].conj(),
        std::cmp::Ordering::Equal => (2.0 * (n as f64).sqrt().ceil()).into(),
    };
    Matrix::new(n, n, entry)
}

fn is_inside(triangle: Triangle, row: usize, col: usize) -> bool {
    if triangle == Triangle::Lower { row >= col } else { row <= col }
}

fn only(triangle: Triangle, a: &Matrix, elsewhere: f64) -> Matrix {
    Matrix::new(a.rows, a.cols, |row, col| match is_inside(triangle, row, col) {
        true => a[(row, col)],
        false => Complex64::from(elsewhere),
    })
}

fn factors_and_solves<T: Number>() {
    let handle = handle();
    let (huge, tiny) = (T::HUGE, 1.0 / T::HUGE);
    let sizes = [(0, 1), (1, 1), (2, 0), (31, 3), (33, 18), (64, 1), (65, 2), (167, 5)];
    let cases = sizes.map(|(n, count)| (n, count, 1.0));
    for (n, count, scale) in cases.into_iter().chain([(40, 1, huge), (40, 1, tiny)]) {
        let (a, b) = (positive_definite::<T>(n).scaled::<T>(scale), Matrix::random::<T>(n, count));
        for triangle in TRIANGLES {
            let unused = -4096.0;
            let mut device = Guarded::<T>::new(&only(triangle, &a, unused));
            let mut x = Guarded::<T>::new(&b);
            let cholesky = Cholesky::factor(&handle, triangle, device.matrix()).unwrap();
            cholesky.solve(&handle, x.matrix()).unwrap();
            assert_solves::<T>(&a, &x.read(), &b, 1.0);

            // LAPACK's xPOT01.
            let stored = device.read();
            assert!(stored == only(triangle, &stored, unused), "wrote the other triangle");
            assert!((0..n).all(|i| stored[(i, i)].re > 0.0 && stored[(i, i)].im == 0.0));
            let factor = only(triangle, &stored, 0.0);
            let l = if triangle == Triangle::Lower { factor } else { factor.adjoint() };
            assert_small::<T>(&a.minus(&l.times(&l.adjoint())), n as f64 * a.norm());
        }
    }
}

/// Past n = 512 a wide panel is halved, and past 1024 it is halved twice.
#[test]
fn factors_in_wide_panels() {
    fn check<T: Number>(n: usize, triangle: Triangle) {
        let (handle, unused) = (handle(), -4096.0);
        let (mut a, b) = (positive_definite::<T>(n), Matrix::random::<T>(n, 1));
        let (mut device, mut x) =
            (Guarded::<T>::new(&only(triangle, &a, unused)), Guarded::<T>::new(&b));
        let cholesky = Cholesky::factor(&handle, triangle, device.matrix()).unwrap();
        cholesky.solve(&handle, x.matrix()).unwrap();
        assert_solves::<T>(&a, &x.read(), &b, 1.0);
        let stored = device.read();
        assert!(stored == only(triangle, &stored, unused), "wrote the other triangle");

        a[(100, 100)] = 0.0.into();
        let error = Cholesky::factor(&handle, triangle, Guarded::<T>::new(&a).matrix()).err();
        assert_eq!(error, Some(Error::NotPositiveDefinite { info: 101 }));
    }
    check::<f64>(1033, Triangle::Lower);
    check::<Complex32>(523, Triangle::Upper);
}

fn takes_subnormal_pivots<T: Number>() {
    let root = 0.5f64.powi(if T::HUGE > f32::MAX.into() { 530 } else { 70 });
    let l = Matrix::new(3, 3, |row, col| if row >= col { root } else { 0.0 });
    let mut device = Guarded::<T>::new(&l.times(&l.adjoint()));
    Cholesky::factor(&handle(), Triangle::Lower, device.matrix()).unwrap();
    assert!(only(Triangle::Lower, &device.read(), 0.0) == l);
}

fn reports_the_first_bad_minor<T: Number>() {
    for (n, bad, value) in [
        (1, 0, 0.0),
        (70, 0, -1.0),
        (70, 63, 0.0),
        (70, 50, f64::NAN),
        (70, 64, 0.0),
        (140, 66, 0.0),
    ] {
        let mut a = positive_definite::<T>(n);
        a[(n - 1, n - 1)] = (-1.0).into();
        a[(bad, bad)] = value.into();
        for triangle in TRIANGLES {
            let mut device = Guarded::<T>::new(&a);
            let error = Cholesky::factor(&handle(), triangle, device.matrix()).unwrap_err();
            assert_eq!(error, Error::NotPositiveDefinite { info: bad + 1 });
        }
    }
}

#[test]
fn refuses_a_matrix_that_is_not_square() {
    let mut a = Guarded::<f32>::new(&Matrix::random::<f32>(2, 3));
    let error = Cholesky::factor(&handle(), Triangle::Lower, a.matrix()).unwrap_err();
    assert_eq!(error.to_string(), "the matrix is 2 x 3, but must be square");
}
