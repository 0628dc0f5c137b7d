//! Every TRSM function behind one signature.

use std::ffi::c_void;
use std::ptr::null;

use forgeblas_sys::*;

use super::{Batching, Type};

/// The arguments of any TRSM function. Arrays are in the order A, B.
#[derive(Clone, Copy)]
pub(crate) struct SolveArgs {
    pub(crate) handle: rocblas_handle,
    pub(crate) side: rocblas_side,
    pub(crate) uplo: rocblas_fill,
    pub(crate) trans: rocblas_operation,
    pub(crate) diag: rocblas_diagonal,
    pub(crate) m: i64,
    pub(crate) n: i64,
    pub(crate) batch: i64,
    pub(crate) alpha: *const c_void,
    pub(crate) data: [*mut c_void; 2],
    pub(crate) ld: [i64; 2],
    pub(crate) stride: [i64; 2],
    pub(crate) compute_type: rocblas_datatype,
}

pub(crate) struct Solver {
    pub(crate) name: &'static str,
    pub(crate) types: &'static [Type],
    pub(crate) batching: Batching,
    call: unsafe fn(&SolveArgs) -> rocblas_status,
}

impl Solver {
    pub(crate) fn call(&self, args: &SolveArgs) -> rocblas_status {
        // SAFETY: tests pass a trial's arguments, or changes of them that must be refused.
        unsafe { (self.call)(args) }
    }
}

pub(crate) fn solver(name: &str) -> &'static Solver {
    SOLVERS.iter().flatten().find(|solver| solver.name == name).unwrap()
}

#[rustfmt::skip]
macro_rules! call {
    (typed $batching:ident $name:ident $x:ident) => { call!(@$batching $name $x) };
    (ex Strided $name:ident $x:ident) => { call!(@Strided $name $x null(), 0, 0, $x.compute_type) };
    (ex $batching:ident $name:ident $x:ident) => {
        call!(@$batching $name $x null(), 0, $x.compute_type)
    };
    (@Strided $name:ident $x:ident $($tail:expr),*) => {
        $name($x.handle, $x.side, $x.uplo, $x.trans, $x.diag, $x.m as _, $x.n as _,
              $x.alpha.cast(), $x.data[0].cast(), $x.ld[0] as _, $x.stride[0],
              $x.data[1].cast(), $x.ld[1] as _, $x.stride[1], $x.batch as _, $($tail),*)
    };
    (@Pointers $name:ident $x:ident $($tail:expr),*) => {
        call!(@Single $name $x $x.batch as _ $(, $tail)*)
    };
    (@Single $name:ident $x:ident $($tail:expr),*) => {
        $name($x.handle, $x.side, $x.uplo, $x.trans, $x.diag, $x.m as _, $x.n as _,
              $x.alpha.cast(), $x.data[0].cast(), $x.ld[0] as _, $x.data[1].cast(), $x.ld[1] as _,
              $($tail),*)
    };
}

macro_rules! solvers {
    (@one $kind:ident [$($of:ident)+] $batching:ident $name:ident) => {
        Solver {
            name: stringify!($name),
            types: &[$(Type::$of),+],
            batching: Batching::$batching,
            // SAFETY: `Solver::call` answers for the arguments.
            call: |args| unsafe { call!($kind $batching $name args) },
        }
    };
    ($($kind:ident $types:tt: $single:ident $pointers:ident $strided:ident;)*) => {
        [$([
            solvers!(@one $kind $types Single $single),
            solvers!(@one $kind $types Pointers $pointers),
            solvers!(@one $kind $types Strided $strided),
        ]),*]
    };
}

pub(crate) static SOLVERS: [[Solver; 3]; 9] = solvers! {
    typed [F32]: rocblas_strsm rocblas_strsm_batched rocblas_strsm_strided_batched;
    typed [F32]: rocblas_strsm_64 rocblas_strsm_batched_64 rocblas_strsm_strided_batched_64;
    typed [F64]: rocblas_dtrsm rocblas_dtrsm_batched rocblas_dtrsm_strided_batched;
    typed [F64]: rocblas_dtrsm_64 rocblas_dtrsm_batched_64 rocblas_dtrsm_strided_batched_64;
    typed [C32]: rocblas_ctrsm rocblas_ctrsm_batched rocblas_ctrsm_strided_batched;
    typed [C32]: rocblas_ctrsm_64 rocblas_ctrsm_batched_64 rocblas_ctrsm_strided_batched_64;
    typed [C64]: rocblas_ztrsm rocblas_ztrsm_batched rocblas_ztrsm_strided_batched;
    typed [C64]: rocblas_ztrsm_64 rocblas_ztrsm_batched_64 rocblas_ztrsm_strided_batched_64;
    ex [F32 F64 C32 C64]: rocblas_trsm_ex rocblas_trsm_batched_ex rocblas_trsm_strided_batched_ex;
};
