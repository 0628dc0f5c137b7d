//! The triangular solves: results, checks, events, workspaces and limits.

use std::ptr::{null, null_mut};

use forgeblas_sys::*;

use crate::support::solve::Solve;
use crate::support::solve_functions::{SOLVERS, SolveArgs, solver};
use crate::support::*;

#[test]
fn every_function_solves_its_equations() {
    let (handle, mut rng) = (Handle::new(), rng());
    for solver in SOLVERS.iter().flatten() {
        for &of in solver.types {
            for _ in rounds(12) {
                Solve::random(solver, of, &mut rng).prepare(&mut rng).run(solver, &handle);
            }
        }
    }
}

#[test]
fn each_side_triangle_and_transpose_is_right_where_gemm_does_most_of_the_work() {
    let (handle, mut rng) = (Handle::new(), rng());
    for (is_left, is_upper) in [(false, false), (false, true), (true, false), (true, true)] {
        for trans in OPERATIONS {
            for solver in &SOLVERS[8] {
                for _ in rounds(1) {
                    let of = *rng.choice(solver.types).unwrap();
                    let any = Solve::random(solver, of, &mut rng);
                    let (order, batch) = (rng.usize(257..300), any.batch.clamp(1, 2));
                    let count = rng.usize(1..6);
                    let case = Solve { is_left, is_upper, trans, order, count, batch, ..any };
                    case.prepare(&mut rng).run(solver, &handle);
                }
            }
        }
    }
}

#[test]
fn the_comparison_notices_each_kind_of_wrong_result() {
    let (handle, ctrsm) = (Handle::new(), solver("rocblas_ctrsm"));
    let case = Solve { trans: rocblas_operation_transpose, ..Solve::plain(ctrsm, 9, 9) };
    let trial = case.prepare(&mut rng());
    let (args, zero) = (trial.args(&handle), [0f32; 2]);
    let faults = [
        (SolveArgs { side: rocblas_side_right, ..args }, "equation 0 gives"),
        (SolveArgs { uplo: rocblas_fill_upper, ..args }, "equation 0 gives"),
        (SolveArgs { trans: rocblas_operation_conjugate_transpose, ..args }, "equation 0 gives"),
        (SolveArgs { diag: rocblas_diagonal_unit, ..args }, "equation 0 gives"),
        (SolveArgs { n: 8, ..args }, "equation 72 gives"),
        (SolveArgs { n: 10, alpha: zero.as_ptr().cast(), ..args }, "outside the result"),
    ];
    for (wrong, expected) in faults {
        ok(ctrsm.call(&wrong));
        assert!(trial.compare().unwrap_err().contains(expected), "{expected}");
    }
    trial.run(ctrsm, &handle);
}

#[test]
fn the_first_check_that_applies_decides_the_status() {
    let handle = Handle::new();
    for solver in SOLVERS.iter().flatten() {
        let trial = Solve::plain(solver, 4, 6).prepare(&mut rng());
        let x = trial.args(&handle);
        let ([a, b], [lda, ldb]) = (x.data, x.ld);
        let blind = SolveArgs { alpha: null(), data: [null_mut(); 2], ..x };
        let mut answers = vec![
            (SolveArgs { handle: null_mut(), side: 0, ..x }, rocblas_status_invalid_handle),
            (SolveArgs { side: rocblas_side_both, m: -1, ..x }, rocblas_status_invalid_value),
            (SolveArgs { uplo: rocblas_fill_full, m: -1, ..x }, rocblas_status_invalid_value),
            (SolveArgs { trans: 0, m: 0, ..x }, rocblas_status_invalid_value),
            (SolveArgs { diag: 0, m: 0, ..x }, rocblas_status_invalid_value),
            (SolveArgs { m: -1, ..blind }, rocblas_status_invalid_size),
            (SolveArgs { m: 0, n: -1, ..x }, rocblas_status_invalid_size),
            (SolveArgs { ld: [3, ldb], n: 0, ..x }, rocblas_status_invalid_size),
            (SolveArgs { ld: [lda, 3], ..x }, rocblas_status_invalid_size),
            (SolveArgs { side: rocblas_side_right, ld: [5, 4], ..x }, rocblas_status_invalid_size),
            (SolveArgs { m: 0, ld: [0, 0], ..blind }, rocblas_status_success),
            (SolveArgs { n: 0, ..blind }, rocblas_status_success),
            (SolveArgs { alpha: null(), ..x }, rocblas_status_invalid_pointer),
            (SolveArgs { data: [null_mut(), b], ..x }, rocblas_status_invalid_pointer),
            (SolveArgs { data: [a, null_mut()], ..x }, rocblas_status_invalid_pointer),
        ];
        if solver.batching != Batching::Single {
            answers.push((SolveArgs { batch: -1, ..blind }, rocblas_status_invalid_size));
            answers.push((SolveArgs { batch: 0, ..blind }, rocblas_status_success));
        }
        if solver.name.ends_with("_ex") {
            let half = SolveArgs { compute_type: rocblas_datatype_f16_r, ..x };
            answers.push((half, rocblas_status_not_implemented));
        }
        for (index, (args, status)) in answers.iter().enumerate() {
            assert_eq!(solver.call(args), *status, "{} in row {index}", solver.name);
        }
        assert!(trial.is_untouched());
    }
}

#[test]
fn with_alpha_zero_the_result_is_zero_and_a_may_be_null() {
    let (handle, dtrsm) = (Handle::new(), solver("rocblas_dtrsm"));
    for device_alpha in [false, true] {
        let case = Solve { alpha: Number::ZERO, device_alpha, ..Solve::plain(dtrsm, 140, 3) };
        let trial = case.prepare(&mut rng());
        trial.run(dtrsm, &handle);
        let args = trial.args(&handle);
        trial.expect(dtrsm.call(&SolveArgs { data: [null_mut(), args.data[1]], ..args }), "no A");
    }
}

/// The solution of `a x = b`.
fn divide(of: Type, b: Number, a: Number) -> Number {
    let (handle, trsm) = (Handle::new(), solver("rocblas_trsm_ex"));
    let case = Solve { of, alpha: Number::ONE, ..Solve::plain(trsm, 1, 1) };
    let trial = case.prepare(&mut rng());
    let [a, b] = [a, b].map(|value| Buffer::holding(&of.encode(value)));
    ok(trsm.call(&SolveArgs { data: [a.at(0), b.at(0)], ..trial.args(&handle) }));
    of.decode(&b.contents())
}

#[test]
fn a_diagonal_may_have_any_size_that_its_type_can_hold() {
    let single = [f32::from_bits(8), f32::MIN_POSITIVE, f32::MAX].map(f64::from);
    let double = [f64::from_bits(8), f64::MIN_POSITIVE, f64::MAX];
    let (real, slanted) = (Number::ONE, Number::new(0.5, -1.0));
    for (of, direction, sizes) in [
        (Type::F32, real, single),
        (Type::F64, real, double),
        (Type::C32, slanted, single),
        (Type::C64, slanted, double),
    ] {
        for entry in sizes.map(|size| direction * size) {
            let half = divide(of, entry * 0.5, entry);
            assert!((half - 0.5).norm() < 4.0 * of.epsilon(), "{of:?}: {half} for {entry:e}");
        }
        // QR relies on the first of these.
        assert_eq!(divide(of, direction, f64::INFINITY.into()), Number::ZERO, "{of:?}");
        assert!(!divide(of, direction, Number::ZERO).is_finite(), "{of:?}");
    }
}

#[test]
fn events_bracket_one_kernel_several_and_none() {
    let (stream, handle, dtrsm) = (Stream::new(), Handle::new(), solver("rocblas_dtrsm"));
    handle.set_stream(&stream);
    for order in [40, 140, 0] {
        let trial = Solve::plain(dtrsm, order, 5).prepare(&mut rng());
        let (start, stop) = (Event::new(), Event::new());
        // SAFETY: the handle is live, and the events outlast the call.
        ok(unsafe { rocblas_set_start_stop_events(handle.0, start.0, stop.0) });
        let before = Event::recorded(stream.0);
        let status = dtrsm.call(&trial.args(&handle));
        let after = Event::recorded(stream.0);
        trial.expect(status, "a timed call");
        let [lead, call, trail] = [(&before, &start), (&start, &stop), (&stop, &after)]
            .map(|(from, to)| from.until(to).unwrap());
        assert!(lead >= 0.0 && trail >= 0.0 && (call > 0.0 || order == 0), "{lead} {call} {trail}");
    }
}

#[test]
fn a_size_query_runs_nothing_and_any_workspace_is_enough() {
    let (handle, strsm) = (Handle::new(), solver("rocblas_strsm_batched"));
    // Two of its products are deep and narrow, so that they are split.
    let trial = Solve::plain(strsm, 661, 1).prepare(&mut rng());
    let blind = SolveArgs { alpha: null(), data: [null_mut(); 2], ..trial.args(&handle) };
    let mut size = 0;
    // SAFETY: the handle is live.
    unsafe {
        ok(rocblas_start_device_memory_size_query(handle.0));
        assert_eq!(strsm.call(&SolveArgs { m: 128, ..blind }), rocblas_status_size_unchanged);
        assert_eq!(strsm.call(&blind), rocblas_status_size_increased);
        assert_eq!(strsm.call(&trial.args(&handle)), rocblas_status_size_unchanged);
        ok(rocblas_stop_device_memory_size_query(handle.0, &mut size));
    }
    assert!(size > 0 && trial.is_untouched());
    // With 0 it grows on demand, between one product and the next.
    for size in [0, size, 1] {
        // SAFETY: the handle is live.
        ok(unsafe { rocblas_set_device_memory_size(handle.0, size) });
        trial.run(strsm, &handle);
    }
}

#[test]
fn a_batch_may_be_larger_than_a_grid() {
    let (handle, strsm) = (Handle::new(), solver("rocblas_strsm_batched"));
    Solve { batch: 65_535 + 70, ..Solve::plain(strsm, 1, 1) }
        .prepare(&mut rng())
        .run(strsm, &handle);
}

#[test]
fn a_column_may_lie_more_than_32_bits_of_bytes_away() {
    let (handle, strsm) = (Handle::new(), solver("rocblas_strsm_64"));
    let trial = Solve::plain(strsm, 1, 1).prepare(&mut rng());
    let bytes = |values: [f32; 2]| values.map(f32::to_le_bytes).concat();
    // Only the pages that are written take up memory.
    let far = (1_usize << 30) + 5;
    let (a, b) = (Buffer::new(4 * far + 8), Buffer::holding(&bytes([1.0, 7.0])));
    a.write(0, &bytes([2.0, 6.0]));
    a.write(4 * far, &bytes([f32::NAN, 4.0]));
    let data = [a.at(0), b.at(0)];
    ok(strsm.call(&SolveArgs { m: 2, data, ld: [far as i64, 2], ..trial.args(&handle) }));
    assert_eq!(b.contents(), bytes([1.0, 2.0]));
}
