//! Statuses for bad arguments, their order, and quick returns: as rocBLAS 6.4 has them.

use std::ptr::{null, null_mut};

use forgeblas_sys::*;

use crate::support::*;

const A: usize = 0;
const B: usize = 1;
const C: usize = 2;
const D: usize = 3;

/// A good call of one function, to spoil in one way or another.
struct Subject<'a> {
    function: &'a Function,
    case: Case,
    handle: &'a Handle,
}

impl Subject<'_> {
    /// Asserts the status of the changed call, and that it wrote nothing.
    #[track_caller]
    fn gives(&self, expected: rocblas_status, change: impl Fn(&mut Args)) {
        let trial = self.case.prepare(&mut rng());
        let mut args = trial.args(self.handle);
        change(&mut args);
        assert_eq!(self.function.call(&args), expected, "{} {:?}", self.function.name, self.case);
        assert!(trial.is_untouched(), "{}", self.function.name);
    }

    #[track_caller]
    fn is_right(&self, change: impl Fn(&mut Args)) {
        let trial = self.case.prepare(&mut rng());
        let mut args = trial.args(self.handle);
        change(&mut args);
        trial.expect(self.function.call(&args), self.function.name);
    }

    fn with(&self, change: impl Fn(&mut Case)) -> Self {
        let mut case = self.case.clone();
        change(&mut case);
        Self { case, ..*self }
    }

    fn is_gemmt(&self) -> bool {
        matches!(self.function.kind, Kind::Gemmt(_))
    }
}

/// Visits each function in each pointer mode.
fn for_each(check: impl Fn(&Subject)) {
    let handle = Handle::new();
    for function in FUNCTIONS.iter().flatten() {
        for device_scalars in [false, true] {
            let mut subject = Subject {
                function,
                case: Case::plain(function.types()[0], 3, 5, 4),
                handle: &handle,
            };
            if subject.is_gemmt() {
                (subject.case.m, subject.case.fill) = (5, rocblas_fill_lower);
            }
            subject.case.batching = function.batching;
            subject.case.batch = if function.batching == Batching::Single { 1 } else { 2 };
            subject.case.device_scalars = device_scalars;
            subject.case.separate_d = function.kind == Kind::Ex;
            check(&subject);
        }
    }
}

fn no_pointers(args: &mut Args) {
    (args.alpha, args.beta, args.data) = (null(), null(), [null_mut(); 4]);
}

#[test]
fn the_handle_is_checked_first_then_enums_then_sizes_then_pointers() {
    for_each(|subject| {
        subject.gives(rocblas_status_invalid_handle, |x| (x.handle, x.trans_a) = (null_mut(), 0));
        subject.gives(rocblas_status_invalid_value, |x| (x.trans_a, x.n) = (110, -1));
        subject.gives(rocblas_status_invalid_value, |x| (x.trans_b, x.n) = (114, 0));
        subject.gives(rocblas_status_invalid_size, |x| (x.k, x.beta) = (-1, null()));
        if subject.is_gemmt() {
            subject
                .gives(rocblas_status_invalid_value, |x| (x.uplo, x.n) = (rocblas_fill_full, -1));
        }
    });
}

#[test]
fn negative_sizes_and_short_leading_dimensions_are_invalid() {
    for_each(|subject| {
        let invalid = rocblas_status_invalid_size;
        subject.gives(invalid, |x| x.n = -1);
        subject.gives(invalid, |x| (x.k, x.n) = (-1, 0));
        subject.gives(invalid, |x| x.ld[A] = x.m - 1);
        subject.gives(invalid, |x| x.ld[B] = x.k - 1);
        subject.gives(invalid, |x| x.ld[C] = x.m - 1);
        subject.gives(invalid, |x| (x.trans_a, x.ld[A]) = (rocblas_operation_transpose, x.k - 1));
        subject.gives(invalid, |x| (x.trans_b, x.ld[B]) = (rocblas_operation_transpose, x.n - 1));
        if !subject.is_gemmt() {
            subject.gives(invalid, |x| x.m = -1);
        }
        if subject.function.batching != Batching::Single {
            subject.gives(invalid, |x| x.batch = -1);
        }
        if subject.function.kind == Kind::Ex {
            subject.gives(invalid, |x| x.ld[D] = x.m - 1);
        }
    });
}

#[test]
fn an_empty_call_succeeds_whatever_its_pointers() {
    for_each(|subject| {
        subject.with(|case| case.n = 0).gives(rocblas_status_success, no_pointers);
        if !subject.is_gemmt() {
            subject.with(|case| case.m = 0).gives(rocblas_status_success, no_pointers);
        }
        if subject.function.batching != Batching::Single {
            subject.with(|case| case.batch = 0).gives(rocblas_status_success, no_pointers);
        }
    });
}

#[test]
fn a_null_pointer_that_is_needed_is_invalid() {
    for_each(|subject| {
        subject.gives(rocblas_status_invalid_pointer, |x| x.alpha = null());
        subject.gives(rocblas_status_invalid_pointer, |x| x.beta = null());
        let last = if subject.function.kind == Kind::Ex { D } else { C };
        for matrix in A..=last {
            subject.gives(rocblas_status_invalid_pointer, |x| x.data[matrix] = null_mut());
        }
        assert!(last_error().contains("null"));
    });
}

#[test]
fn a_pointer_that_is_not_needed_may_be_null() {
    for_each(|subject| {
        let no_inputs = |x: &mut Args| (x.data[A], x.data[B]) = (null_mut(), null_mut());
        subject.with(|case| case.alpha = Number::ZERO).is_right(no_inputs);
        subject.with(|case| case.k = 0).is_right(|x| {
            no_inputs(x);
            x.alpha = null();
        });
        let unchanged = subject.with(|case| (case.alpha, case.beta) = (Number::ZERO, Number::ONE));
        if subject.function.kind == Kind::Ex {
            subject.with(|case| case.beta = Number::ZERO).is_right(|x| x.data[C] = null_mut());
            unchanged.is_right(no_inputs);
            unchanged.gives(rocblas_status_invalid_pointer, |x| x.data = [null_mut(); 4]);
        } else {
            unchanged.gives(rocblas_status_success, |x| x.data = [null_mut(); 4]);
        }
    });
}

#[test]
fn c_and_d_must_agree_when_they_are_one_matrix() {
    for_each(|subject| {
        if subject.function.kind == Kind::Ex {
            let in_place = subject.with(|case| case.separate_d = false);
            in_place.gives(rocblas_status_invalid_size, |x| x.ld[D] += 1);
            in_place.gives(rocblas_status_invalid_value, |x| x.types[D] = rocblas_datatype_f32_r);
            if subject.function.batching == Batching::Strided {
                in_place.gives(rocblas_status_invalid_size, |x| x.stride[D] += 1);
            }
        }
    });
}

#[test]
fn only_the_documented_combinations_of_types_are_implemented() {
    let (handle, gemm_ex) = (Handle::new(), function("rocblas_gemm_ex"));
    let case = Case { separate_d: true, ..Case::plain(Types::all(Type::C64), 1, 1, 1) };
    let trial = case.prepare(&mut rng());
    let args = Args { flags: rocblas_gemm_flags_check_solution_index, ..trial.args(&handle) };
    let codes = || (149..=172).chain([rocblas_datatype_invalid]);
    let mut accepted = 0;
    for (input, output) in codes().flat_map(|input| codes().map(move |output| (input, output))) {
        for compute_type in codes() {
            let documented = ALL_TYPES.iter().any(|types| {
                [types.input, types.output, types.compute].map(Type::code)
                    == [input, output, compute_type]
            });
            let status =
                gemm_ex.call(&Args { types: [input, input, output, output], compute_type, ..args });
            assert_eq!(
                status,
                if documented { rocblas_status_success } else { rocblas_status_not_implemented }
            );
            accepted += usize::from(documented);
        }
    }
    assert_eq!(accepted, ALL_TYPES.len());
    for odd_one in [B, C] {
        let mut args = args;
        args.types[odd_one] = rocblas_datatype_f32_c;
        assert_eq!(gemm_ex.call(&args), rocblas_status_not_implemented);
    }
}
