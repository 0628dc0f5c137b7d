//! A crate with its own bindings to rocBLAS. It does what `rocblas_project/main.cpp` does.

use std::ffi::c_void;

#[link(name = "rocblas")]
unsafe extern "C" {
    fn rocblas_create_handle(handle: *mut *mut c_void) -> u32;
    fn rocblas_dgemm(
        handle: *mut c_void, trans_a: u32, trans_b: u32, m: i32, n: i32, k: i32, alpha: &f64,
        a: &[f64; 4], lda: i32, b: &[f64; 4], ldb: i32, beta: &f64, c: &mut [f64; 4], ldc: i32,
    ) -> u32;
    fn rocblas_dtrsm(
        handle: *mut c_void, side: u32, uplo: u32, trans_a: u32, diag: u32, m: i32, n: i32,
        alpha: &f64, a: &[f64; 4], lda: i32, b: &mut [f64; 4], ldb: i32,
    ) -> u32;
}

fn main() {
    let (none, lower, non_unit, left) = (111, 122, 131, 141);
    let (l, x, mut b) = ([2.0, 1.0, 0.0, 4.0], [1.0, 2.0, 3.0, 4.0], [0.0; 4]);
    let print = |b: &[f64; 4]| println!("{}", b.map(|value| value.to_string()).join(" "));
    let mut handle = std::ptr::null_mut();
    // SAFETY: each array is a 2 by 2 matrix, and the cpu backend takes host memory.
    unsafe {
        assert_eq!(rocblas_create_handle(&mut handle), 0);
        let status = rocblas_dgemm(handle, none, none, 2, 2, 2, &1.0, &l, 2, &x, 2, &0.0, &mut b, 2);
        print(&b);
        let solved = rocblas_dtrsm(handle, left, lower, none, non_unit, 2, 2, &1.0, &l, 2, &mut b, 2);
        print(&b);
        assert_eq!((status, solved), (0, 0));
    }
}
