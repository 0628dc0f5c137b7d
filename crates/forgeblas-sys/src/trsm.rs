//! `trsm.h`

use core::ffi::c_void;

use crate::types::*;

macro_rules! declare_trsm {
    ($($T:ty, $Int:ty: $plain:ident, $batched:ident, $strided:ident;)+) => {$(
        unsafe extern "C" {
            pub fn $plain(
                handle: rocblas_handle, side: rocblas_side, uplo: rocblas_fill,
                trans_a: rocblas_operation, diag: rocblas_diagonal, m: $Int, n: $Int,
                alpha: *const $T, a: *const $T, lda: $Int, b: *mut $T, ldb: $Int,
            ) -> rocblas_status;
            pub fn $batched(
                handle: rocblas_handle, side: rocblas_side, uplo: rocblas_fill,
                trans_a: rocblas_operation, diag: rocblas_diagonal, m: $Int, n: $Int,
                alpha: *const $T, a: *const *const $T, lda: $Int, b: *const *mut $T, ldb: $Int,
                batch_count: $Int,
            ) -> rocblas_status;
            pub fn $strided(
                handle: rocblas_handle, side: rocblas_side, uplo: rocblas_fill,
                trans_a: rocblas_operation, diag: rocblas_diagonal, m: $Int, n: $Int,
                alpha: *const $T, a: *const $T, lda: $Int, stride_a: rocblas_stride,
                b: *mut $T, ldb: $Int, stride_b: rocblas_stride, batch_count: $Int,
            ) -> rocblas_status;
        }
    )+};
}

declare_trsm! {
    f32, i32: rocblas_strsm, rocblas_strsm_batched, rocblas_strsm_strided_batched;
    f32, i64: rocblas_strsm_64, rocblas_strsm_batched_64, rocblas_strsm_strided_batched_64;
    f64, i32: rocblas_dtrsm, rocblas_dtrsm_batched, rocblas_dtrsm_strided_batched;
    f64, i64: rocblas_dtrsm_64, rocblas_dtrsm_batched_64, rocblas_dtrsm_strided_batched_64;
    rocblas_float_complex, i32:
        rocblas_ctrsm, rocblas_ctrsm_batched, rocblas_ctrsm_strided_batched;
    rocblas_float_complex, i64:
        rocblas_ctrsm_64, rocblas_ctrsm_batched_64, rocblas_ctrsm_strided_batched_64;
    rocblas_double_complex, i32:
        rocblas_ztrsm, rocblas_ztrsm_batched, rocblas_ztrsm_strided_batched;
    rocblas_double_complex, i64:
        rocblas_ztrsm_64, rocblas_ztrsm_batched_64, rocblas_ztrsm_strided_batched_64;
}

#[rustfmt::skip]
unsafe extern "C" {
    pub fn rocblas_trsm_ex(
        handle: rocblas_handle, side: rocblas_side, uplo: rocblas_fill,
        trans_a: rocblas_operation, diag: rocblas_diagonal, m: i32, n: i32,
        alpha: *const c_void, a: *const c_void, lda: i32, b: *mut c_void, ldb: i32,
        inverses: *const c_void, inverses_size: i32, compute_type: rocblas_datatype,
    ) -> rocblas_status;
    pub fn rocblas_trsm_batched_ex(
        handle: rocblas_handle, side: rocblas_side, uplo: rocblas_fill,
        trans_a: rocblas_operation, diag: rocblas_diagonal, m: i32, n: i32,
        alpha: *const c_void, a: *const c_void, lda: i32, b: *mut c_void, ldb: i32,
        batch_count: i32, inverses: *const c_void, inverses_size: i32,
        compute_type: rocblas_datatype,
    ) -> rocblas_status;
    pub fn rocblas_trsm_strided_batched_ex(
        handle: rocblas_handle, side: rocblas_side, uplo: rocblas_fill,
        trans_a: rocblas_operation, diag: rocblas_diagonal, m: i32, n: i32,
        alpha: *const c_void, a: *const c_void, lda: i32, stride_a: rocblas_stride,
        b: *mut c_void, ldb: i32, stride_b: rocblas_stride, batch_count: i32,
        inverses: *const c_void, inverses_size: i32, inverses_stride: rocblas_stride,
        compute_type: rocblas_datatype,
    ) -> rocblas_status;
}
