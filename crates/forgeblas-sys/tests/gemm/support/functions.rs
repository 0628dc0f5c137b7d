//! Every GEMM function behind one signature.

use std::ffi::c_void;

use forgeblas_sys::*;

use super::{ALL_TYPES, Type, Types};

/// The arguments of any GEMM function. Arrays are in the order A, B, C, D.
#[derive(Clone, Copy)]
pub(crate) struct Args {
    pub(crate) handle: rocblas_handle,
    pub(crate) uplo: rocblas_fill,
    pub(crate) trans_a: rocblas_operation,
    pub(crate) trans_b: rocblas_operation,
    pub(crate) m: i64,
    pub(crate) n: i64,
    pub(crate) k: i64,
    pub(crate) batch: i64,
    pub(crate) alpha: *const c_void,
    pub(crate) beta: *const c_void,
    pub(crate) data: [*mut c_void; 4],
    pub(crate) ld: [i64; 4],
    pub(crate) stride: [i64; 4],
    pub(crate) types: [rocblas_datatype; 4],
    pub(crate) compute_type: rocblas_datatype,
    pub(crate) algo: rocblas_gemm_algo,
    pub(crate) solution: i32,
    pub(crate) flags: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Batching {
    Single,
    Pointers,
    Strided,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Gemm(Type),
    Gemmt(Type),
    Ex,
}

pub(crate) struct Function {
    pub(crate) name: &'static str,
    pub(crate) kind: Kind,
    pub(crate) batching: Batching,
    call: unsafe fn(&Args) -> rocblas_status,
}

impl Function {
    /// The combinations of types that it takes.
    pub(crate) fn types(&self) -> Vec<Types> {
        match self.kind {
            Kind::Gemm(of) | Kind::Gemmt(of) => vec![Types::all(of)],
            Kind::Ex => ALL_TYPES.into(),
        }
    }

    pub(crate) fn call(&self, args: &Args) -> rocblas_status {
        // SAFETY: tests pass a trial's arguments, or changes of them that must be refused.
        unsafe { (self.call)(args) }
    }
}

pub(crate) fn function(name: &str) -> &'static Function {
    FUNCTIONS.iter().flatten().find(|function| function.name == name).unwrap()
}

/// Calls `$name` with the arguments of its kind and batching, and then `$tail`.
#[rustfmt::skip]
macro_rules! call {
    (Gemm $batching:ident $name:ident $x:ident) => {
        call!(@typed $batching $name $x ($x.trans_a, $x.trans_b, $x.m as _, $x.n as _, $x.k as _))
    };
    (Gemmt $batching:ident $name:ident $x:ident) => {
        call!(@typed $batching $name $x ($x.uplo, $x.trans_a, $x.trans_b, $x.n as _, $x.k as _))
    };
    (Ex $batching:ident $name:ident $x:ident) => {
        call!(@ex $batching $name $x ($x.compute_type, $x.algo, $x.solution, $x.flags))
    };
    (@typed Strided $name:ident $x:ident ($($shape:expr),*)) => {
        $name($x.handle, $($shape,)* $x.alpha.cast(),
              $x.data[0].cast(), $x.ld[0] as _, $x.stride[0],
              $x.data[1].cast(), $x.ld[1] as _, $x.stride[1], $x.beta.cast(),
              $x.data[2].cast(), $x.ld[2] as _, $x.stride[2], $x.batch as _)
    };
    (@typed Pointers $name:ident $x:ident $shape:tt) => {
        call!(@typed Single $name $x $shape $x.batch as _)
    };
    (@typed Single $name:ident $x:ident ($($shape:expr),*) $($tail:expr)?) => {
        $name($x.handle, $($shape,)* $x.alpha.cast(), $x.data[0].cast(), $x.ld[0] as _,
              $x.data[1].cast(), $x.ld[1] as _, $x.beta.cast(), $x.data[2].cast(), $x.ld[2] as _,
              $($tail)?)
    };
    (@ex Strided $name:ident $x:ident ($($tail:expr),*)) => {
        $name($x.handle, $x.trans_a, $x.trans_b, $x.m as _, $x.n as _, $x.k as _, $x.alpha,
              $x.data[0], $x.types[0], $x.ld[0] as _, $x.stride[0],
              $x.data[1], $x.types[1], $x.ld[1] as _, $x.stride[1], $x.beta,
              $x.data[2], $x.types[2], $x.ld[2] as _, $x.stride[2],
              $x.data[3], $x.types[3], $x.ld[3] as _, $x.stride[3], $x.batch as _, $($tail),*)
    };
    (@ex Pointers $name:ident $x:ident ($($tail:expr),*)) => {
        call!(@ex Single $name $x ($x.batch as _, $($tail),*))
    };
    (@ex Single $name:ident $x:ident ($($tail:expr),*)) => {
        $name($x.handle, $x.trans_a, $x.trans_b, $x.m as _, $x.n as _, $x.k as _, $x.alpha,
              $x.data[0], $x.types[0], $x.ld[0] as _, $x.data[1], $x.types[1], $x.ld[1] as _,
              $x.beta, $x.data[2], $x.types[2], $x.ld[2] as _,
              $x.data[3], $x.types[3], $x.ld[3] as _, $($tail),*)
    };
}

macro_rules! functions {
    (@one $kind:ident $(($of:ident))? $batching:ident $name:ident) => {
        Function {
            name: stringify!($name),
            kind: Kind::$kind $((Type::$of))?,
            batching: Batching::$batching,
            // SAFETY: `Function::call` answers for the arguments.
            call: |args| unsafe { call!($kind $batching $name args) },
        }
    };
    ($($kind:ident $(($of:ident))?: $single:ident $pointers:ident $strided:ident;)*) => {
        [$([
            functions!(@one $kind $(($of))? Single $single),
            functions!(@one $kind $(($of))? Pointers $pointers),
            functions!(@one $kind $(($of))? Strided $strided),
        ]),*]
    };
}

/// The 60 functions that compute.
pub(crate) static FUNCTIONS: [[Function; 3]; 20] = functions! {
    Gemm(F16): rocblas_hgemm rocblas_hgemm_batched rocblas_hgemm_strided_batched;
    Gemm(F16): rocblas_hgemm_64 rocblas_hgemm_batched_64 rocblas_hgemm_strided_batched_64;
    Gemm(F32): rocblas_sgemm rocblas_sgemm_batched rocblas_sgemm_strided_batched;
    Gemm(F32): rocblas_sgemm_64 rocblas_sgemm_batched_64 rocblas_sgemm_strided_batched_64;
    Gemm(F64): rocblas_dgemm rocblas_dgemm_batched rocblas_dgemm_strided_batched;
    Gemm(F64): rocblas_dgemm_64 rocblas_dgemm_batched_64 rocblas_dgemm_strided_batched_64;
    Gemm(C32): rocblas_cgemm rocblas_cgemm_batched rocblas_cgemm_strided_batched;
    Gemm(C32): rocblas_cgemm_64 rocblas_cgemm_batched_64 rocblas_cgemm_strided_batched_64;
    Gemm(C64): rocblas_zgemm rocblas_zgemm_batched rocblas_zgemm_strided_batched;
    Gemm(C64): rocblas_zgemm_64 rocblas_zgemm_batched_64 rocblas_zgemm_strided_batched_64;
    Gemmt(F32): rocblas_sgemmt rocblas_sgemmt_batched rocblas_sgemmt_strided_batched;
    Gemmt(F32): rocblas_sgemmt_64 rocblas_sgemmt_batched_64 rocblas_sgemmt_strided_batched_64;
    Gemmt(F64): rocblas_dgemmt rocblas_dgemmt_batched rocblas_dgemmt_strided_batched;
    Gemmt(F64): rocblas_dgemmt_64 rocblas_dgemmt_batched_64 rocblas_dgemmt_strided_batched_64;
    Gemmt(C32): rocblas_cgemmt rocblas_cgemmt_batched rocblas_cgemmt_strided_batched;
    Gemmt(C32): rocblas_cgemmt_64 rocblas_cgemmt_batched_64 rocblas_cgemmt_strided_batched_64;
    Gemmt(C64): rocblas_zgemmt rocblas_zgemmt_batched rocblas_zgemmt_strided_batched;
    Gemmt(C64): rocblas_zgemmt_64 rocblas_zgemmt_batched_64 rocblas_zgemmt_strided_batched_64;
    Ex: rocblas_gemm_ex rocblas_gemm_batched_ex rocblas_gemm_strided_batched_ex;
    Ex: rocblas_gemm_ex_64 rocblas_gemm_batched_ex_64 rocblas_gemm_strided_batched_ex_64;
};

/// The `_get_solutions` function for this batching, left to take its last two arguments.
pub(crate) fn solution_lister(
    batching: Batching,
    x: Args,
) -> impl Fn(*mut i32, *mut i32) -> rocblas_status {
    // SAFETY: as in `Function::call`; callers give `list` the room that `size` states.
    move |list, size| unsafe {
        match batching {
            Batching::Single => call!(@ex Single rocblas_gemm_ex_get_solutions x
                (x.compute_type, x.algo, x.flags, list, size)),
            Batching::Pointers => call!(@ex Pointers rocblas_gemm_batched_ex_get_solutions x
                (x.compute_type, x.algo, x.flags, list, size)),
            Batching::Strided => call!(@ex Strided rocblas_gemm_strided_batched_ex_get_solutions x
                (x.compute_type, x.algo, x.flags, list, size)),
        }
    }
}
