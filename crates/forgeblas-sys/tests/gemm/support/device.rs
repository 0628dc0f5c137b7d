//! Owners of the library's objects.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

use forgeblas_sys::*;

pub(crate) fn last_error() -> String {
    // SAFETY: the library returns static text.
    unsafe { CStr::from_ptr(forgeblas_last_error()) }.to_string_lossy().into_owned()
}

#[track_caller]
pub(crate) fn ok(status: rocblas_status) {
    assert_eq!(status, rocblas_status_success, "{}", last_error());
}

macro_rules! owner {
    ($Name:ident, $Raw:ty, $create:ident, $destroy:ident) => {
        pub(crate) struct $Name(pub(crate) $Raw);

        impl $Name {
            pub(crate) fn new() -> Self {
                let mut raw = null_mut();
                // SAFETY: `raw` can be written.
                ok(unsafe { $create(&mut raw) });
                Self(raw)
            }
        }

        impl Drop for $Name {
            fn drop(&mut self) {
                // SAFETY: `new` made it, and nothing else destroys it.
                unsafe { $destroy(self.0) };
            }
        }
    };
}

owner!(Handle, rocblas_handle, rocblas_create_handle, rocblas_destroy_handle);
owner!(Stream, hipStream_t, forgeblas_stream_create, forgeblas_stream_destroy);
owner!(Event, hipEvent_t, forgeblas_event_create, forgeblas_event_destroy);

impl Handle {
    pub(crate) fn last_solution(&self) -> String {
        // SAFETY: the handle is live, and names last as long as the process.
        unsafe { CStr::from_ptr(forgeblas_last_solution(self.0)) }.to_string_lossy().into_owned()
    }

    pub(crate) fn set_stream(&self, stream: &Stream) {
        // SAFETY: both are live.
        ok(unsafe { rocblas_set_stream(self.0, stream.0) });
    }
}

impl Event {
    pub(crate) fn recorded(stream: hipStream_t) -> Self {
        let event = Self::new();
        // SAFETY: the event is live, and callers pass a live stream or null.
        ok(unsafe { forgeblas_event_record(event.0, stream) });
        event
    }

    /// Milliseconds to `later`, if both have been recorded.
    pub(crate) fn until(&self, later: &Event) -> Option<f32> {
        let mut time = 0.0;
        // SAFETY: both are live.
        let status = unsafe { forgeblas_event_elapsed_ms(&mut time, self.0, later.0) };
        (status == rocblas_status_success).then_some(time)
    }
}

/// Device memory. Copies go through the null stream, which waits for the others.
pub(crate) struct Buffer {
    start: *mut c_void,
    size: usize,
}

impl Buffer {
    pub(crate) fn new(size: usize) -> Self {
        let mut start = null_mut();
        // SAFETY: `start` can be written.
        ok(unsafe { forgeblas_malloc(&mut start, size) });
        Self { start, size }
    }

    pub(crate) fn holding(bytes: &[u8]) -> Self {
        let buffer = Self::new(bytes.len());
        buffer.write(0, bytes);
        buffer
    }

    pub(crate) fn at(&self, offset: usize) -> *mut c_void {
        self.start.wrapping_byte_add(offset)
    }

    pub(crate) fn write(&self, offset: usize, bytes: &[u8]) {
        assert!(offset + bytes.len() <= self.size);
        // SAFETY: the range is inside the buffer, and the copy ends before `bytes` does.
        unsafe {
            ok(forgeblas_memcpy(self.at(offset), bytes.as_ptr().cast(), bytes.len(), null_mut()));
            ok(forgeblas_stream_synchronize(null_mut()));
        }
    }

    pub(crate) fn read(&self, offset: usize, size: usize) -> Vec<u8> {
        assert!(offset + size <= self.size);
        let mut bytes = vec![0; size];
        // SAFETY: the range is inside the buffer, and the copy ends before `bytes` is used.
        unsafe {
            ok(forgeblas_memcpy(bytes.as_mut_ptr().cast(), self.at(offset), size, null_mut()));
            ok(forgeblas_stream_synchronize(null_mut()));
        }
        bytes
    }

    pub(crate) fn contents(&self) -> Vec<u8> {
        self.read(0, self.size)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it, and nothing else frees it.
        unsafe { forgeblas_free(self.start) };
    }
}
