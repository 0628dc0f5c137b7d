//! `handle.h`

use core::ffi::{c_char, c_void};

use crate::types::*;

unsafe extern "C" {
    pub fn rocblas_create_handle(handle: *mut rocblas_handle) -> rocblas_status;
    pub fn rocblas_destroy_handle(handle: rocblas_handle) -> rocblas_status;
    pub fn rocblas_set_stream(handle: rocblas_handle, stream: hipStream_t) -> rocblas_status;
    pub fn rocblas_get_stream(handle: rocblas_handle, stream: *mut hipStream_t) -> rocblas_status;
    pub fn rocblas_set_pointer_mode(
        handle: rocblas_handle,
        mode: rocblas_pointer_mode,
    ) -> rocblas_status;
    pub fn rocblas_get_pointer_mode(
        handle: rocblas_handle,
        mode: *mut rocblas_pointer_mode,
    ) -> rocblas_status;
    pub fn rocblas_set_atomics_mode(
        handle: rocblas_handle,
        mode: rocblas_atomics_mode,
    ) -> rocblas_status;
    pub fn rocblas_get_atomics_mode(
        handle: rocblas_handle,
        mode: *mut rocblas_atomics_mode,
    ) -> rocblas_status;
    pub fn rocblas_set_math_mode(handle: rocblas_handle, mode: rocblas_math_mode)
    -> rocblas_status;
    pub fn rocblas_get_math_mode(
        handle: rocblas_handle,
        mode: *mut rocblas_math_mode,
    ) -> rocblas_status;
    pub fn rocblas_set_start_stop_events(
        handle: rocblas_handle,
        start: hipEvent_t,
        stop: hipEvent_t,
    ) -> rocblas_status;
    pub fn rocblas_start_device_memory_size_query(handle: rocblas_handle) -> rocblas_status;
    pub fn rocblas_stop_device_memory_size_query(
        handle: rocblas_handle,
        size: *mut usize,
    ) -> rocblas_status;
    pub fn rocblas_is_device_memory_size_query(handle: rocblas_handle) -> bool;
    pub fn rocblas_set_workspace(
        handle: rocblas_handle,
        memory: *mut c_void,
        size: usize,
    ) -> rocblas_status;
    pub fn rocblas_set_device_memory_size(handle: rocblas_handle, size: usize) -> rocblas_status;
    pub fn rocblas_get_device_memory_size(
        handle: rocblas_handle,
        size: *mut usize,
    ) -> rocblas_status;
    pub fn rocblas_is_managing_device_memory(handle: rocblas_handle) -> bool;
    pub fn rocblas_set_vector(
        n: rocblas_int,
        element_size: rocblas_int,
        from: *const c_void,
        from_step: rocblas_int,
        to: *mut c_void,
        to_step: rocblas_int,
    ) -> rocblas_status;
    pub fn rocblas_get_vector(
        n: rocblas_int,
        element_size: rocblas_int,
        from: *const c_void,
        from_step: rocblas_int,
        to: *mut c_void,
        to_step: rocblas_int,
    ) -> rocblas_status;
    pub fn rocblas_set_matrix(
        rows: rocblas_int,
        columns: rocblas_int,
        element_size: rocblas_int,
        from: *const c_void,
        from_ld: rocblas_int,
        to: *mut c_void,
        to_ld: rocblas_int,
    ) -> rocblas_status;
    pub fn rocblas_get_matrix(
        rows: rocblas_int,
        columns: rocblas_int,
        element_size: rocblas_int,
        from: *const c_void,
        from_ld: rocblas_int,
        to: *mut c_void,
        to_ld: rocblas_int,
    ) -> rocblas_status;
    pub fn rocblas_set_vector_async(
        n: rocblas_int,
        element_size: rocblas_int,
        from: *const c_void,
        from_step: rocblas_int,
        to: *mut c_void,
        to_step: rocblas_int,
        stream: hipStream_t,
    ) -> rocblas_status;
    pub fn rocblas_get_vector_async(
        n: rocblas_int,
        element_size: rocblas_int,
        from: *const c_void,
        from_step: rocblas_int,
        to: *mut c_void,
        to_step: rocblas_int,
        stream: hipStream_t,
    ) -> rocblas_status;
    pub fn rocblas_set_matrix_async(
        rows: rocblas_int,
        columns: rocblas_int,
        element_size: rocblas_int,
        from: *const c_void,
        from_ld: rocblas_int,
        to: *mut c_void,
        to_ld: rocblas_int,
        stream: hipStream_t,
    ) -> rocblas_status;
    pub fn rocblas_get_matrix_async(
        rows: rocblas_int,
        columns: rocblas_int,
        element_size: rocblas_int,
        from: *const c_void,
        from_ld: rocblas_int,
        to: *mut c_void,
        to_ld: rocblas_int,
        stream: hipStream_t,
    ) -> rocblas_status;
    pub fn rocblas_status_to_string(status: rocblas_status) -> *const c_char;
    pub fn rocblas_initialize();
}
