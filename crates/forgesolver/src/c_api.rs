//! The functions of `include/forgesolver.h`, which states what each pointer must hold.

use std::ffi::c_void;

use forgeblas::sys::{self, rocblas_fill, rocblas_handle, rocblas_operation, rocblas_status};
use forgeblas::{DataType, Op, Result};
use forgesolver_core::c_api::{array, matrix, refusal, run};
use forgesolver_core::{cholesky, gemm, lu, qr};

fn op(trans: rocblas_operation) -> Result<Op> {
    let known = [Op::None, Op::Transpose, Op::Adjoint].into_iter().find(|&op| op as u32 == trans);
    known.ok_or_else(|| refusal(sys::rocblas_status_invalid_value))
}

fn is_upper(uplo: rocblas_fill) -> Result<bool> {
    match uplo {
        sys::rocblas_fill_upper | sys::rocblas_fill_lower => Ok(uplo == sys::rocblas_fill_upper),
        _ => Err(refusal(sys::rocblas_status_invalid_value)),
    }
}

/// Exports one body under its s, d, c and z names. The body sees the queue and the element type.
macro_rules! export {
    (
        $s:ident $d:ident $c:ident $z:ident ($($name:ident: $type:ty),*)
        |$queue:ident, $element:ident| $body:block
    ) => {
        const _: () = {
            #[allow(clippy::too_many_arguments, reason = "they are LAPACK's")]
            unsafe fn shared(
                $element: DataType, handle: rocblas_handle, $($name: $type),*
            ) -> rocblas_status {
                // SAFETY: the C caller passes a handle and device pointers as the header says.
                unsafe { run(handle, gemm::typed, |$queue| $body) }
            }
            export!($s, F32, shared($($name: $type),*));
            export!($d, F64, shared($($name: $type),*));
            export!($c, C32, shared($($name: $type),*));
            export!($z, C64, shared($($name: $type),*));
        };
    };
    ($symbol:ident, $element:ident, $shared:ident($($name:ident: $type:ty),*)) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $symbol(handle: rocblas_handle, $($name: $type),*) -> rocblas_status {
            // SAFETY: as above.
            unsafe { $shared(DataType::$element, handle, $($name),*) }
        }
    };
}

type Device = *mut c_void;

export! {
    forgesolver_sgetrf forgesolver_dgetrf forgesolver_cgetrf forgesolver_zgetrf
    (m: i32, n: i32, a: Device, lda: i32, ipiv: Device, info: Device)
    |queue, element| {
        let a = matrix(element, a, [m, n, lda])?;
        lu::factor(queue, a, array(DataType::I32, ipiv, m.min(n))?, array(DataType::I32, info, 1)?)
    }
}

export! {
    forgesolver_sgetrs forgesolver_dgetrs forgesolver_cgetrs forgesolver_zgetrs
    (trans: rocblas_operation, n: i32, nrhs: i32, a: Device, lda: i32, ipiv: Device, b: Device,
     ldb: i32)
    |queue, element| {
        let op = op(trans)?;
        let (a, b) = (matrix(element, a, [n, n, lda])?, matrix(element, b, [n, nrhs, ldb])?);
        lu::solve(queue, op, a, array(DataType::I32, ipiv, n)?, b)
    }
}

export! {
    forgesolver_spotrf forgesolver_dpotrf forgesolver_cpotrf forgesolver_zpotrf
    (uplo: rocblas_fill, n: i32, a: Device, lda: i32, info: Device)
    |queue, element| {
        let (upper, a) = (is_upper(uplo)?, matrix(element, a, [n, n, lda])?);
        cholesky::factor(queue, upper, a, array(DataType::I32, info, 1)?)
    }
}

export! {
    forgesolver_spotrs forgesolver_dpotrs forgesolver_cpotrs forgesolver_zpotrs
    (uplo: rocblas_fill, n: i32, nrhs: i32, a: Device, lda: i32, b: Device, ldb: i32)
    |queue, element| {
        let (upper, a) = (is_upper(uplo)?, matrix(element, a, [n, n, lda])?);
        cholesky::solve(queue, upper, a, matrix(element, b, [n, nrhs, ldb])?)
    }
}

export! {
    forgesolver_sgeqrf forgesolver_dgeqrf forgesolver_cgeqrf forgesolver_zgeqrf
    (m: i32, n: i32, a: Device, lda: i32, tau: Device)
    |queue, element| {
        qr::factor(queue, matrix(element, a, [m, n, lda])?, array(element, tau, m.min(n))?)
    }
}

export! {
    forgesolver_sapply_q forgesolver_dapply_q forgesolver_capply_q forgesolver_zapply_q
    (trans: rocblas_operation, m: i32, n: i32, k: i32, a: Device, lda: i32, tau: Device,
     c: Device, ldc: i32)
    |queue, element| {
        let op = op(trans)?;
        if op == Op::Transpose && matches!(element, DataType::C32 | DataType::C64) {
            return Err(refusal(sys::rocblas_status_invalid_value));
        }
        if k > m {
            return Err(refusal(sys::rocblas_status_invalid_size));
        }
        let (a, c) = (matrix(element, a, [m, k, lda])?, matrix(element, c, [m, n, ldc])?);
        qr::multiply(queue, op != Op::None, a, array(element, tau, k)?, c)
    }
}

export! {
    forgesolver_sgeqrs forgesolver_dgeqrs forgesolver_cgeqrs forgesolver_zgeqrs
    (m: i32, n: i32, nrhs: i32, a: Device, lda: i32, tau: Device, b: Device, ldb: i32,
     info: Device)
    |queue, element| {
        if n > m {
            return Err(refusal(sys::rocblas_status_invalid_size));
        }
        let (a, b) = (matrix(element, a, [m, n, lda])?, matrix(element, b, [m, nrhs, ldb])?);
        let (tau, info) = (array(element, tau, n)?, array(DataType::I32, info, 1)?);
        qr::check_rank(queue, a, info)?;
        if queue.download::<i32>(info)? == [0] { qr::solve(queue, a, tau, b) } else { Ok(()) }
    }
}
