//! `gemm.h` and `plan.h`

use core::ffi::c_void;

use crate::types::*;

/// Declares the plain, batched and strided form of a function that leads with `$shape`.
macro_rules! declare_typed {
    ($T:ty, $Int:ty, ($($shape:tt)*), $plain:ident, $batched:ident, $strided:ident) => {
        unsafe extern "C" {
            pub fn $plain(
                handle: rocblas_handle, $($shape)*, alpha: *const $T, a: *const $T, lda: $Int,
                b: *const $T, ldb: $Int, beta: *const $T, c: *mut $T, ldc: $Int,
            ) -> rocblas_status;
            pub fn $batched(
                handle: rocblas_handle, $($shape)*, alpha: *const $T,
                a: *const *const $T, lda: $Int, b: *const *const $T, ldb: $Int,
                beta: *const $T, c: *const *mut $T, ldc: $Int, batch_count: $Int,
            ) -> rocblas_status;
            pub fn $strided(
                handle: rocblas_handle, $($shape)*, alpha: *const $T,
                a: *const $T, lda: $Int, stride_a: rocblas_stride,
                b: *const $T, ldb: $Int, stride_b: rocblas_stride,
                beta: *const $T, c: *mut $T, ldc: $Int, stride_c: rocblas_stride, batch_count: $Int,
            ) -> rocblas_status;
        }
    };
}

macro_rules! declare_gemm {
    ($($T:ty, $Int:ty: $($name:ident),+;)+) => {$(
        declare_typed!(
            $T, $Int,
            (trans_a: rocblas_operation, trans_b: rocblas_operation, m: $Int, n: $Int, k: $Int),
            $($name),+
        );
    )+};
}

macro_rules! declare_gemmt {
    ($($T:ty, $Int:ty: $($name:ident),+;)+) => {$(
        declare_typed!(
            $T, $Int,
            (uplo: rocblas_fill, trans_a: rocblas_operation, trans_b: rocblas_operation,
             n: $Int, k: $Int),
            $($name),+
        );
    )+};
}

/// Declares the plain, batched and strided form of an `_ex` function that ends with `$tail`.
macro_rules! declare_ex {
    ($Int:ty, ($($tail:tt)*), $plain:ident, $batched:ident, $strided:ident) => {
        declare_ex!(@unstrided $plain, $Int, $($tail)*);
        declare_ex!(@unstrided $batched, $Int, batch_count: $Int, $($tail)*);
        unsafe extern "C" {
            pub fn $strided(
                handle: rocblas_handle, trans_a: rocblas_operation, trans_b: rocblas_operation,
                m: $Int, n: $Int, k: $Int, alpha: *const c_void,
                a: *const c_void, a_type: rocblas_datatype, lda: $Int, stride_a: rocblas_stride,
                b: *const c_void, b_type: rocblas_datatype, ldb: $Int, stride_b: rocblas_stride,
                beta: *const c_void,
                c: *const c_void, c_type: rocblas_datatype, ldc: $Int, stride_c: rocblas_stride,
                d: *mut c_void, d_type: rocblas_datatype, ldd: $Int, stride_d: rocblas_stride,
                batch_count: $Int, $($tail)*
            ) -> rocblas_status;
        }
    };
    (@unstrided $name:ident, $Int:ty, $($tail:tt)*) => {
        unsafe extern "C" {
            pub fn $name(
                handle: rocblas_handle, trans_a: rocblas_operation, trans_b: rocblas_operation,
                m: $Int, n: $Int, k: $Int, alpha: *const c_void,
                a: *const c_void, a_type: rocblas_datatype, lda: $Int,
                b: *const c_void, b_type: rocblas_datatype, ldb: $Int, beta: *const c_void,
                c: *const c_void, c_type: rocblas_datatype, ldc: $Int,
                d: *mut c_void, d_type: rocblas_datatype, ldd: $Int, $($tail)*
            ) -> rocblas_status;
        }
    };
}

declare_gemm! {
    rocblas_half, i32:
        rocblas_hgemm, rocblas_hgemm_batched, rocblas_hgemm_strided_batched;
    rocblas_half, i64:
        rocblas_hgemm_64, rocblas_hgemm_batched_64, rocblas_hgemm_strided_batched_64;
    f32, i32:
        rocblas_sgemm, rocblas_sgemm_batched, rocblas_sgemm_strided_batched;
    f32, i64:
        rocblas_sgemm_64, rocblas_sgemm_batched_64, rocblas_sgemm_strided_batched_64;
    f64, i32:
        rocblas_dgemm, rocblas_dgemm_batched, rocblas_dgemm_strided_batched;
    f64, i64:
        rocblas_dgemm_64, rocblas_dgemm_batched_64, rocblas_dgemm_strided_batched_64;
    rocblas_float_complex, i32:
        rocblas_cgemm, rocblas_cgemm_batched, rocblas_cgemm_strided_batched;
    rocblas_float_complex, i64:
        rocblas_cgemm_64, rocblas_cgemm_batched_64, rocblas_cgemm_strided_batched_64;
    rocblas_double_complex, i32:
        rocblas_zgemm, rocblas_zgemm_batched, rocblas_zgemm_strided_batched;
    rocblas_double_complex, i64:
        rocblas_zgemm_64, rocblas_zgemm_batched_64, rocblas_zgemm_strided_batched_64;
}

declare_gemmt! {
    f32, i32:
        rocblas_sgemmt, rocblas_sgemmt_batched, rocblas_sgemmt_strided_batched;
    f32, i64:
        rocblas_sgemmt_64, rocblas_sgemmt_batched_64, rocblas_sgemmt_strided_batched_64;
    f64, i32:
        rocblas_dgemmt, rocblas_dgemmt_batched, rocblas_dgemmt_strided_batched;
    f64, i64:
        rocblas_dgemmt_64, rocblas_dgemmt_batched_64, rocblas_dgemmt_strided_batched_64;
    rocblas_float_complex, i32:
        rocblas_cgemmt, rocblas_cgemmt_batched, rocblas_cgemmt_strided_batched;
    rocblas_float_complex, i64:
        rocblas_cgemmt_64, rocblas_cgemmt_batched_64, rocblas_cgemmt_strided_batched_64;
    rocblas_double_complex, i32:
        rocblas_zgemmt, rocblas_zgemmt_batched, rocblas_zgemmt_strided_batched;
    rocblas_double_complex, i64:
        rocblas_zgemmt_64, rocblas_zgemmt_batched_64, rocblas_zgemmt_strided_batched_64;
}

declare_ex! {
    i32,
    (compute_type: rocblas_datatype, algo: rocblas_gemm_algo, solution_index: i32, flags: u32),
    rocblas_gemm_ex,
    rocblas_gemm_batched_ex,
    rocblas_gemm_strided_batched_ex
}

declare_ex! {
    i64,
    (compute_type: rocblas_datatype, algo: rocblas_gemm_algo, solution_index: i32, flags: u32),
    rocblas_gemm_ex_64,
    rocblas_gemm_batched_ex_64,
    rocblas_gemm_strided_batched_ex_64
}

declare_ex! {
    i32,
    (compute_type: rocblas_datatype, algo: rocblas_gemm_algo, flags: u32,
     list: *mut rocblas_int, size: *mut rocblas_int),
    rocblas_gemm_ex_get_solutions,
    rocblas_gemm_batched_ex_get_solutions,
    rocblas_gemm_strided_batched_ex_get_solutions
}

unsafe extern "C" {
    pub fn rocblas_gemm_ex_get_solutions_by_type(
        handle: rocblas_handle,
        input_type: rocblas_datatype,
        output_type: rocblas_datatype,
        compute_type: rocblas_datatype,
        flags: u32,
        list: *mut rocblas_int,
        size: *mut rocblas_int,
    ) -> rocblas_status;
    pub fn rocblas_gemm_batched_ex_get_solutions_by_type(
        handle: rocblas_handle,
        input_type: rocblas_datatype,
        output_type: rocblas_datatype,
        compute_type: rocblas_datatype,
        flags: u32,
        list: *mut rocblas_int,
        size: *mut rocblas_int,
    ) -> rocblas_status;
    pub fn forgeblas_xgemm(
        datatype: rocblas_datatype,
        order: forgeblas_order,
        trans_a: rocblas_operation,
        trans_b: rocblas_operation,
        m: i64,
        n: i64,
        k: i64,
        alpha: *const c_void,
        a: *const c_void,
        a_offset: usize,
        lda: i64,
        b: *const c_void,
        b_offset: usize,
        ldb: i64,
        beta: *const c_void,
        c: *mut c_void,
        c_offset: usize,
        ldc: i64,
        workspace: *mut c_void,
        workspace_offset: usize,
        workspace_size: usize,
        stream: hipStream_t,
        wait_count: usize,
        wait_for: *const hipEvent_t,
        signal: hipEvent_t,
        id: *mut i32,
    ) -> rocblas_status;
}
