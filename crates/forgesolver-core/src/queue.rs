//! Where a solver's work goes.

use std::marker::PhantomData;
use std::ptr;

use forgeblas::{Element, Error, Handle, Result, sys};

use crate::Block;
use crate::gemm::{Gemm, Product};

/// A handle, borrowed for one solver call, with the GEMM function to use on it.
pub struct Queue<'a> {
    pub(crate) handle: sys::rocblas_handle,
    pub(crate) stream: sys::hipStream_t,
    gemm: Gemm,
    callers_pointer_mode: sys::rocblas_pointer_mode,
    borrow: PhantomData<&'a Handle>,
}

impl<'a> Queue<'a> {
    /// Borrows a Rust caller's handle.
    pub fn new(handle: &'a Handle, gemm: Gemm) -> Result<Self> {
        // SAFETY: the handle is alive for `'a`, and cannot be shared with another thread.
        unsafe { Self::from_raw(handle.as_raw(), gemm) }
    }

    /// # Safety
    /// `handle` is null, or alive and used by this thread alone for `'a`.
    pub(crate) unsafe fn from_raw(handle: sys::rocblas_handle, gemm: Gemm) -> Result<Self> {
        let (mut stream, mut mode) = (ptr::null_mut(), sys::rocblas_pointer_mode_host);
        // SAFETY: the caller's promise; the library refuses a null handle.
        unsafe {
            Error::check("rocblas_get_stream", sys::rocblas_get_stream(handle, &mut stream))?;
            sys::rocblas_get_pointer_mode(handle, &mut mode);
            sys::rocblas_set_pointer_mode(handle, sys::rocblas_pointer_mode_host);
        }
        Ok(Self { handle, stream, gemm, callers_pointer_mode: mode, borrow: PhantomData })
    }

    /// `c = a b`
    pub(crate) fn product(&self, a: Block, b: Block, c: Block) -> Result<()> {
        Product::new(self.handle, 1.0, a, b, 0.0, c).map_or(Ok(()), |product| (self.gemm)(&product))
    }

    /// `c -= a b`
    pub fn subtract_product(&self, a: Block, b: Block, c: Block) -> Result<()> {
        Product::new(self.handle, -1.0, a, b, 1.0, c)
            .map_or(Ok(()), |product| (self.gemm)(&product))
    }

    /// Fills a row with zeros.
    pub fn zero(&self, row: Block) -> Result<()> {
        let data = row.array(row.data_type, row.cols());
        let bytes = row.cols() * row.data_type.size();
        // SAFETY: the row has that many consecutive bytes.
        let status = unsafe { sys::forgeblas_memset(data, 0, bytes, self.stream) };
        Error::check("forgeblas_memset", status)
    }

    /// Waits for the work so far, and copies a row to the host.
    pub fn download<T: Element>(&self, row: Block) -> Result<Vec<T>> {
        let mut values = vec![T::default(); row.cols()];
        let (to, bytes) = (values.as_mut_ptr().cast(), size_of_val(values.as_slice()));
        let from = row.array(T::DATA_TYPE, values.len());
        // SAFETY: both sides have that size, and the copy ends before `values` is used.
        unsafe {
            Error::check("forgeblas_memcpy", sys::forgeblas_memcpy(to, from, bytes, self.stream))?;
            Error::check("the solver's stream", sys::forgeblas_stream_synchronize(self.stream))?;
        }
        Ok(values)
    }
}

impl Drop for Queue<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is still borrowed.
        unsafe { sys::rocblas_set_pointer_mode(self.handle, self.callers_pointer_mode) };
    }
}
