//! The backend-neutral device calls.

use std::ffi::CStr;
use std::ptr::null_mut;

use forgeblas_sys::*;

use crate::support::*;

#[test]
fn the_device_is_counted_and_named() {
    let (mut count, mut name) = (0, [1; 4]);
    // SAFETY: the pointers can be written, and the name is cut to the size given.
    unsafe {
        ok(forgeblas_device_count(&mut count));
        ok(forgeblas_set_device(0));
        assert_eq!(forgeblas_set_device(count), rocblas_status_invalid_value);
        ok(forgeblas_device_name(name.as_mut_ptr(), name.len()));
        assert_eq!(CStr::from_ptr(name.as_ptr()).count_bytes(), 3);
    }
}

#[test]
fn copies_and_fills_touch_only_their_bytes() {
    let (from, to) = (Buffer::holding(&[1, 2, 3, 4, 5, 6]), Buffer::holding(&[0; 9]));
    // SAFETY: each range is inside its buffer, or is refused.
    unsafe {
        ok(forgeblas_memset(to.at(1), 9, 7, null_mut()));
        ok(forgeblas_memcpy_2d(to.at(1), 4, from.at(0), 3, 2, 2, null_mut()));
        assert_eq!(
            forgeblas_memcpy_2d(to.at(0), 1, from.at(0), 3, 2, 2, null_mut()),
            rocblas_status_invalid_size
        );
        assert_eq!(
            forgeblas_memcpy(null_mut(), from.at(0), 1, null_mut()),
            rocblas_status_invalid_pointer
        );
        ok(forgeblas_memcpy(null_mut(), null_mut(), 0, null_mut()));
    }
    assert_eq!(to.contents(), [0, 1, 2, 9, 9, 4, 5, 9, 0]);
}

#[test]
fn matrices_and_vectors_are_copied_with_their_steps() {
    let (device, host, mut back) =
        (Buffer::holding(&[0; 12]), [1_u8, 2, 3, 4, 5, 6, 7, 8], [0_u8; 6]);
    let (from, to) = (host.as_ptr().cast(), back.as_mut_ptr().cast());
    // SAFETY: each range is inside its array, or is refused.
    unsafe {
        ok(rocblas_set_matrix(2, 2, 2, from, 2, device.at(0), 3));
        ok(rocblas_set_vector(2, 1, from, 7, device.at(4), 7));
        ok(rocblas_get_matrix(2, 2, 1, device.at(0), 6, to, 2));
        ok(rocblas_get_vector(2, 1, device.at(3), 8, to.byte_add(4), 1));
        ok(rocblas_get_vector(0, 0, null_mut(), 0, null_mut(), 0));
        assert_eq!(rocblas_set_vector(2, 1, from, 0, device.at(0), 1), rocblas_status_invalid_size);
        assert_eq!(
            rocblas_get_matrix(1, 1, 1, device.at(0), 1, null_mut(), 1),
            rocblas_status_invalid_pointer
        );
    }
    assert_eq!(device.contents(), [1, 2, 3, 4, 1, 0, 5, 6, 7, 8, 0, 8]);
    assert_eq!(back, [1, 2, 5, 6, 4, 8]);
}

#[test]
fn running_out_of_memory_is_a_status() {
    let mut memory = null_mut();
    // SAFETY: `memory` can be written.
    assert_eq!(unsafe { forgeblas_malloc(&mut memory, 1 << 60) }, rocblas_status_memory_error);
    assert!(memory.is_null() && last_error().contains("memory"));
    assert_eq!(Buffer::new(1).at(0) as usize % 256, 0);
}
