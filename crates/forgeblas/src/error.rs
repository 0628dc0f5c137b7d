//! What can go wrong.

use std::ffi::{CStr, c_char};
use std::fmt;

use crate::sys;

/// The result of a call in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// Sizes do not agree, or a view leaves its buffer. Nothing was run.
    Shape(String),
    /// There is no GPU, or this build has no code for it.
    NoDevice(String),
    /// The device has too little free memory.
    OutOfMemory(String),
    /// The library refused or failed in another way.
    Failed {
        /// The `rocblas_status`.
        status: sys::rocblas_status,
        /// What failed, and why.
        message: String,
    },
}

impl Error {
    /// Turns what a function of [`sys`] has just returned into a result.
    pub fn check(function: &str, status: sys::rocblas_status) -> Result<()> {
        if status == sys::rocblas_status_success {
            return Ok(());
        }
        // SAFETY: both return C strings that last until this thread's next call.
        let (name, reason) = unsafe {
            let reason = text(sys::forgeblas_last_error());
            (text(sys::rocblas_status_to_string(status)), reason)
        };
        Err(Self::from_status(status, format!("{function} failed with {name}: {reason}")))
    }

    /// The error that a failing `rocblas_status` stands for.
    pub fn from_status(status: sys::rocblas_status, message: String) -> Self {
        match status {
            sys::rocblas_status_invalid_size => Self::Shape(message),
            sys::rocblas_status_arch_mismatch => Self::NoDevice(message),
            sys::rocblas_status_memory_error => Self::OutOfMemory(message),
            _ => Self::Failed { status, message },
        }
    }

    /// The `rocblas_status` that a C caller would get.
    pub fn status(&self) -> sys::rocblas_status {
        match self {
            Self::Shape(_) => sys::rocblas_status_invalid_size,
            Self::NoDevice(_) => sys::rocblas_status_arch_mismatch,
            Self::OutOfMemory(_) => sys::rocblas_status_memory_error,
            Self::Failed { status, .. } => *status,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Shape(message)
        | Self::NoDevice(message)
        | Self::OutOfMemory(message)
        | Self::Failed { message, .. }) = self;
        formatter.write_str(message)
    }
}

impl std::error::Error for Error {}

/// # Safety
/// `string` ends with a NUL.
pub(crate) unsafe fn text(string: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(string) }.to_string_lossy().into_owned()
}

/// Calls a function of `sys`, and names it in the error.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::Error::check(stringify!($function), $crate::sys::$function($($argument),*))
    };
}
pub(crate) use call;
