//! What both C APIs share: checking a caller's arguments, and turning results into a status.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

use forgeblas::{DataType, Error, Result, sys};

use crate::gemm::Gemm;
use crate::{Block, Queue};

/// The error for an argument that is refused with `status`.
pub fn refusal(status: sys::rocblas_status) -> Error {
    Error::from_status(status, String::new())
}

/// Runs the body of a C function on the caller's handle. No panic crosses into C.
///
/// # Safety
/// `handle` is null, or alive and used by this thread alone.
pub unsafe fn run(
    handle: sys::rocblas_handle,
    gemm: Gemm,
    body: impl FnOnce(&Queue) -> Result<()>,
) -> sys::rocblas_status {
    let checked = || {
        // SAFETY: the caller's promise.
        let queue = unsafe { Queue::from_raw(handle, gemm)? };
        // SAFETY: the handle has just been found to be there.
        if unsafe { sys::rocblas_is_device_memory_size_query(handle) } {
            // During a query GEMM runs nothing, so neither may the kernels around it.
            return Err(refusal(sys::rocblas_status_size_unchanged));
        }
        body(&queue)
    };
    match catch_unwind(AssertUnwindSafe(checked)) {
        Ok(Ok(())) => sys::rocblas_status_success,
        Ok(Err(error)) => error.status(),
        Err(_) => sys::rocblas_status_internal_error,
    }
}

/// A caller's matrix, from its rows, columns and leading dimension.
///
/// # Safety
/// `data` is null, or holds such a matrix on the device for `'a`.
pub unsafe fn matrix<'a>(
    data_type: DataType,
    data: *const c_void,
    [rows, cols, ld]: [i32; 3],
) -> Result<Block<'a>> {
    if rows < 0 || cols < 0 || ld < rows {
        return Err(refusal(sys::rocblas_status_invalid_size));
    }
    if data.is_null() && rows > 0 && cols > 0 {
        return Err(refusal(sys::rocblas_status_invalid_pointer));
    }
    // SAFETY: the caller's promise.
    unsafe {
        Block::from_raw(data_type, data.cast_mut(), [rows, cols, ld].map(|size| size as usize))
    }
}

/// A caller's array, as one row.
///
/// # Safety
/// `data` is null, or holds `len` elements on the device for `'a`.
pub unsafe fn array<'a>(data_type: DataType, data: *const c_void, len: i32) -> Result<Block<'a>> {
    // SAFETY: the caller's promise.
    unsafe { matrix(data_type, data, [1, len, 1]) }
}
