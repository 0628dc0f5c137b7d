//! `device.h`

use core::ffi::{c_char, c_int, c_void};

use crate::types::*;

/// Captured work, ready to launch.
pub type forgeblas_graph = *mut c_void;

unsafe extern "C" {
    pub fn forgeblas_backend() -> *const c_char;
    pub fn forgeblas_last_error() -> *const c_char;
    pub fn forgeblas_last_solution(handle: rocblas_handle) -> *const c_char;
    pub fn forgeblas_device_count(count: *mut c_int) -> rocblas_status;
    pub fn forgeblas_set_device(device: c_int) -> rocblas_status;
    pub fn forgeblas_get_device(device: *mut c_int) -> rocblas_status;
    pub fn forgeblas_device_name(name: *mut c_char, size: usize) -> rocblas_status;
    pub fn forgeblas_malloc(memory: *mut *mut c_void, size: usize) -> rocblas_status;
    pub fn forgeblas_free(memory: *mut c_void) -> rocblas_status;
    pub fn forgeblas_memcpy(
        to: *mut c_void,
        from: *const c_void,
        size: usize,
        stream: hipStream_t,
    ) -> rocblas_status;
    pub fn forgeblas_memcpy_2d(
        to: *mut c_void,
        to_pitch: usize,
        from: *const c_void,
        from_pitch: usize,
        size: usize,
        count: usize,
        stream: hipStream_t,
    ) -> rocblas_status;
    pub fn forgeblas_memset(
        to: *mut c_void,
        byte: c_int,
        size: usize,
        stream: hipStream_t,
    ) -> rocblas_status;
    pub fn forgeblas_stream_create(stream: *mut hipStream_t) -> rocblas_status;
    pub fn forgeblas_stream_destroy(stream: hipStream_t) -> rocblas_status;
    pub fn forgeblas_stream_synchronize(stream: hipStream_t) -> rocblas_status;
    pub fn forgeblas_stream_wait_event(stream: hipStream_t, event: hipEvent_t) -> rocblas_status;
    pub fn forgeblas_graph_begin(stream: hipStream_t) -> rocblas_status;
    pub fn forgeblas_graph_end(stream: hipStream_t, graph: *mut forgeblas_graph) -> rocblas_status;
    pub fn forgeblas_graph_launch(graph: forgeblas_graph, stream: hipStream_t) -> rocblas_status;
    pub fn forgeblas_graph_destroy(graph: forgeblas_graph) -> rocblas_status;
    pub fn forgeblas_event_create(event: *mut hipEvent_t) -> rocblas_status;
    pub fn forgeblas_event_destroy(event: hipEvent_t) -> rocblas_status;
    pub fn forgeblas_event_record(event: hipEvent_t, stream: hipStream_t) -> rocblas_status;
    pub fn forgeblas_event_synchronize(event: hipEvent_t) -> rocblas_status;
    pub fn forgeblas_event_elapsed_ms(
        milliseconds: *mut f32,
        start: hipEvent_t,
        stop: hipEvent_t,
    ) -> rocblas_status;
    pub fn forgeblas_trace_stop() -> rocblas_status;
}
