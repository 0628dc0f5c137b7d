//! The backend and its devices.

use std::ffi::c_int;

use crate::error::{call, text};
use crate::{Result, sys};

/// The backend of the loaded library: `rocm`, `cuda` or `cpu`.
pub fn backend() -> String {
    // SAFETY: it returns a static C string.
    unsafe { text(sys::forgeblas_backend()) }
}

/// The number of devices, which is 0 where there is no GPU or no driver.
pub fn device_count() -> Result<usize> {
    let mut count = 0;
    // SAFETY: `count` is writable.
    unsafe { call!(forgeblas_device_count(&mut count))? };
    Ok(count as usize)
}

/// Chooses the device on which this thread makes buffers, streams and handles from now on.
pub fn set_device(index: usize) -> Result<()> {
    // SAFETY: the library checks the index.
    unsafe { call!(forgeblas_set_device(c_int::try_from(index).unwrap_or(c_int::MAX))) }
}

/// The name and target of this thread's device.
pub fn device_name() -> Result<String> {
    let mut name = [0; 512];
    // SAFETY: the library writes a C string of at most the given size.
    unsafe {
        call!(forgeblas_device_name(name.as_mut_ptr(), name.len()))?;
        Ok(text(name.as_ptr()))
    }
}
