//! The functions of `include/forgesolver-mixed.h`, which states what each pointer must hold.

use std::ffi::c_void;

use forgeblas::{DataType, sys};
use forgesolver_core::c_api::{matrix, refusal, run};
use forgesolver_core::gemm;

use crate::{Fallback, Outcome, Precision, refine};

fn precision(data_type: sys::rocblas_datatype) -> forgeblas::Result<Precision> {
    match data_type {
        sys::rocblas_datatype_f32_r => Ok(Precision::Single),
        sys::rocblas_datatype_f16_r => Ok(Precision::Half),
        _ => Err(refusal(sys::rocblas_status_invalid_value)),
    }
}

/// The `ITER` of LAPACK's `dsgesv`.
fn iter_code(outcome: Outcome) -> i32 {
    match outcome {
        Outcome::Refined { iterations } => iterations as i32,
        Outcome::FellBack(Fallback::NotFinite) => -2,
        Outcome::FellBack(Fallback::Singular) => -3,
        Outcome::FellBack(Fallback::NoConvergence) => -31,
    }
}

macro_rules! export {
    ($symbol:ident, $element:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $symbol(
            handle: sys::rocblas_handle,
            low: sys::rocblas_datatype,
            n: i32,
            nrhs: i32,
            a: *const c_void,
            lda: i32,
            b: *const c_void,
            ldb: i32,
            x: *mut c_void,
            ldx: i32,
            iter: *mut i32,
            info: *mut i32,
        ) -> sys::rocblas_status {
            // SAFETY: the C caller passes a handle and pointers as the header says.
            unsafe {
                run(handle, gemm::extended, |queue| {
                    let precision = precision(low)?;
                    let a = matrix($element, a, [n, n, lda])?;
                    let b = matrix($element, b, [n, nrhs, ldb])?;
                    let x = matrix($element, x, [n, nrhs, ldx])?;
                    if iter.is_null() || info.is_null() {
                        return Err(refusal(sys::rocblas_status_invalid_pointer));
                    }
                    let (outcome, zero_pivot) = refine::solve(queue, precision, a, b, x)?;
                    iter.write(iter_code(outcome));
                    info.write(zero_pivot);
                    Ok(())
                })
            }
        }
    };
}

export!(forgesolver_mixed_dgesv, DataType::F64);
export!(forgesolver_mixed_zgesv, DataType::C64);
