//! Refinement against the threshold of LAPACK's `dsgesv` test, on whichever backend is linked.

mod c_api;
#[path = "../../../forgesolver/tests/solvers/c_program.rs"]
mod c_program;
#[path = "../../../forgesolver/tests/solvers/host.rs"]
#[allow(dead_code, reason = "the other solver's tests use the rest")]
mod host;

use forgesolver_mixed::{Error, Fallback, Outcome, Precision, solve};
use host::{Guarded, Matrix, Number, assert_solves, handle};
use num_complex::Complex64;

/// Solves into a NaN-filled `x`, and checks that the inputs are left alone.
fn run<T: Number>(
    precision: Precision,
    a: &Matrix,
    b: &Matrix,
) -> Result<(Outcome, Matrix), Error> {
    let (mut left, mut right) = (Guarded::<T>::new(a), Guarded::<T>::new(b));
    let mut x = Guarded::<T>::new(&Matrix::new(b.rows, b.cols, |_, _| f64::NAN));
    let outcome =
        solve(&handle(), precision, left.matrix().view(), right.matrix().view(), x.matrix())?;
    assert!(left.read() == *a && right.read() == *b);
    Ok((outcome, x.read()))
}

/// Solves, checks the residual, and says how it went.
fn check<T: Number>(precision: Precision, a: &Matrix, b: &Matrix) -> Outcome {
    let (outcome, x) = run::<T>(precision, a, b).unwrap();
    assert_solves::<T>(a, &x, b, (a.rows as f64).sqrt());
    outcome
}

#[track_caller]
fn corrections(outcome: Outcome) -> usize {
    let Outcome::Refined { iterations } = outcome else { panic!("{outcome:?}") };
    iterations
}

fn refines_every_size<T: Number>() {
    for (n, count) in [(0, 0), (0, 2), (3, 0), (1, 1), (2, 5), (33, 3), (131, 1), (270, 2)] {
        let (a, b) = (Matrix::random::<T>(n, n), Matrix::random::<T>(n, count));
        let needed = corrections(check::<T>(Precision::Single, &a, &b));
        assert!(needed <= 5 && (needed > 0 || n <= 1 || count == 0), "{needed} for {n}");
    }
}

#[test]
fn refines_real_systems() {
    refines_every_size::<f64>();
}

#[test]
fn refines_complex_systems() {
    refines_every_size::<Complex64>();
}

#[test]
fn half_precision_reaches_the_same_accuracy_in_more_steps() {
    let (mut a, b) = (Matrix::random::<f64>(661, 661), Matrix::random::<f64>(661, 2));
    (0..661).for_each(|i| a[(i, i)] += 20.0);
    let [single, half] = [Precision::Single, Precision::Half]
        .map(|precision| corrections(check::<f64>(precision, &a, &b)));
    assert!(single < half, "{single} and {half} corrections");
}

#[test]
fn refines_far_outside_the_range_of_f32() {
    let random = Matrix::random::<f64>(40, 3);
    let b = Matrix::new(40, 3, |row, col| random[(row, col)] * [1e-100, 0.0, 1e100][col]);
    for scale in [1e-150, 1e150] {
        let a = Matrix::random::<f64>(40, 40).scaled::<f64>(scale);
        corrections(check::<f64>(Precision::Single, &a, &b));
    }
}

#[test]
fn falls_back_on_an_ill_conditioned_matrix() {
    let hilbert = Matrix::new(11, 11, |row, col| 1.0 / (row + col + 1) as f64);
    let b = Matrix::random::<f64>(11, 2);
    let expected = Outcome::FellBack(Fallback::NoConvergence);
    assert_eq!(check::<f64>(Precision::Single, &hilbert, &b), expected);
    assert_eq!(check::<Complex64>(Precision::Single, &hilbert, &b), expected);
}

#[test]
fn falls_back_where_only_f32_is_singular() {
    let a = Matrix::new(2, 2, |row, col| if row + col == 2 { 1.0 + 1e-12 } else { 1.0 });
    let outcome = check::<f64>(Precision::Single, &a, &Matrix::random::<f64>(2, 1));
    assert_eq!(outcome, Outcome::FellBack(Fallback::Singular));
}

#[test]
fn never_calls_a_result_refined_that_is_not_finite() {
    let (mut a, mut b) = (Matrix::random::<f64>(9, 9), Matrix::random::<f64>(9, 2));
    b[(4, 1)] = f64::INFINITY.into();
    let (outcome, x) = run::<f64>(Precision::Single, &a, &b).unwrap();
    assert_eq!(outcome, Outcome::FellBack(Fallback::NoConvergence));
    assert_solves::<f64>(&a, &x.column(0), &b.column(0), 1.0);

    a[(2, 7)] = f64::INFINITY.into();
    let (outcome, _) = run::<f64>(Precision::Single, &a, &b).unwrap();
    assert_eq!(outcome, Outcome::FellBack(Fallback::NotFinite));
}

#[test]
fn reports_a_singular_matrix() {
    let (mut a, b) = (Matrix::random::<f64>(40, 40), Matrix::random::<f64>(40, 1));
    for (zeros, info) in [(35 * 40..36 * 40, 36), (0..40 * 40, 1)] {
        a.values[zeros].fill(Complex64::ZERO);
        assert_eq!(run::<f64>(Precision::Single, &a, &b), Err(Error::Singular { info }));
    }
}

#[test]
fn refuses_what_has_no_meaning() {
    let (a, b) = (Matrix::random::<f64>(3, 3), Matrix::random::<f64>(2, 1));
    let error = run::<f64>(Precision::Single, &a, &b).unwrap_err();
    assert_eq!(error.to_string(), "A X = B has no meaning where A is 3 x 3, X 2 x 1 and B 2 x 1");
    let error = run::<Complex64>(Precision::Half, &a, &a).unwrap_err();
    assert!(error.to_string().contains("half precision is for real matrices"));
}
