//! The handle's settings.

use std::ffi::CStr;
use std::ptr::null_mut;

use forgeblas_sys::*;

use crate::support::*;

#[test]
fn settings_start_as_in_rocblas_and_can_be_read_back() {
    let (stream, handle) = (Stream::new(), Handle::new());
    let settings = || {
        let (mut stream, mut pointers, mut atomics) = (null_mut(), 9, 9);
        // SAFETY: the handle is live.
        unsafe {
            ok(rocblas_get_stream(handle.0, &mut stream));
            ok(rocblas_get_pointer_mode(handle.0, &mut pointers));
            ok(rocblas_get_atomics_mode(handle.0, &mut atomics));
        }
        (stream, pointers, atomics)
    };
    assert_eq!(settings(), (null_mut(), rocblas_pointer_mode_host, rocblas_atomics_allowed));
    handle.set_stream(&stream);
    // SAFETY: the handle is live.
    unsafe {
        ok(rocblas_set_pointer_mode(handle.0, rocblas_pointer_mode_device));
        ok(rocblas_set_atomics_mode(handle.0, rocblas_atomics_not_allowed));
        assert_eq!(rocblas_set_pointer_mode(handle.0, 2), rocblas_status_invalid_value);
        assert_eq!(rocblas_get_stream(handle.0, null_mut()), rocblas_status_invalid_pointer);
    }
    assert_eq!(settings(), (stream.0, rocblas_pointer_mode_device, rocblas_atomics_not_allowed));
}

#[test]
fn a_null_handle_is_invalid() {
    let null = null_mut();
    // SAFETY: each call is documented to refuse it.
    let statuses = unsafe {
        [
            rocblas_create_handle(null_mut()),
            rocblas_destroy_handle(null),
            rocblas_set_stream(null, null_mut()),
            rocblas_get_stream(null, null_mut()),
            rocblas_set_pointer_mode(null, 0),
            rocblas_set_start_stop_events(null, null_mut(), null_mut()),
            rocblas_start_device_memory_size_query(null),
            rocblas_stop_device_memory_size_query(null, &mut 0),
            rocblas_set_workspace(null, null_mut(), 0),
            rocblas_set_device_memory_size(null, 0),
            rocblas_get_device_memory_size(null, &mut 0),
        ]
    };
    assert_eq!(statuses, [rocblas_status_invalid_handle; 11]);
}

#[test]
fn statuses_have_names() {
    // SAFETY: the library returns static text.
    let name = |status| unsafe { CStr::from_ptr(rocblas_status_to_string(status)) };
    assert_eq!(name(rocblas_status_invalid_size), c"rocblas_status_invalid_size");
    assert_eq!(name(rocblas_status_arch_mismatch), c"rocblas_status_arch_mismatch");
    assert_eq!(name(16), c"<undefined rocblas_status value>");
}
