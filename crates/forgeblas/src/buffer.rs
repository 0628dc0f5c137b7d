//! Owned device memory.

use std::{fmt, ptr};

use crate::error::call;
use crate::{Element, Error, Layout, MatrixMut, MatrixRef, Result, sys};

/// An array of `T` on the device. Dropping it waits for the work that uses it.
///
/// ```
/// let mut buffer = forgeblas::DeviceBuffer::<f32>::zeroed(3)?;
/// buffer.copy_from(&[1.0, 2.0, 3.0])?;
/// assert_eq!(buffer.to_vec()?, [1.0, 2.0, 3.0]);
/// assert!(buffer.matrix(2, 2).is_err());
/// # Ok::<(), forgeblas::Error>(())
/// ```
pub struct DeviceBuffer<T: Element> {
    data: *mut T,
    len: usize,
}

// SAFETY: it owns its memory as a `Vec` does, and the runtime may be called from any thread.
unsafe impl<T: Element> Send for DeviceBuffer<T> {}
// SAFETY: a shared reference only reads.
unsafe impl<T: Element> Sync for DeviceBuffer<T> {}

impl<T: Element> DeviceBuffer<T> {
    /// Allocates `len` elements and leaves them as they are.
    ///
    /// # Safety
    /// No element may be read before it is written.
    pub unsafe fn uninit(len: usize) -> Result<Self> {
        let bytes = len.checked_mul(size_of::<T>()).filter(|&bytes| bytes <= isize::MAX as usize);
        let Some(bytes) = bytes else {
            return Err(Error::OutOfMemory(format!(
                "{len} elements are more than memory can hold"
            )));
        };
        let mut data = ptr::null_mut();
        // SAFETY: `data` is writable.
        unsafe { call!(forgeblas_malloc(&mut data, bytes))? };
        Ok(Self { data: data.cast(), len })
    }

    /// Allocates `len` zeros.
    pub fn zeroed(len: usize) -> Result<Self> {
        // SAFETY: the whole allocation is written, on the stream that all others wait for.
        unsafe {
            let buffer = Self::uninit(len)?;
            if len > 0 {
                call!(forgeblas_memset(
                    buffer.data.cast(),
                    0,
                    len * size_of::<T>(),
                    ptr::null_mut()
                ))?;
            }
            Ok(buffer)
        }
    }

    /// Allocates a copy of `values`.
    pub fn from_slice(values: &[T]) -> Result<Self> {
        // SAFETY: the copy writes every element.
        let mut buffer = unsafe { Self::uninit(values.len())? };
        buffer.copy_from(values)?;
        Ok(buffer)
    }

    /// Overwrites the buffer with as many values from the host, after all queued work.
    pub fn copy_from(&mut self, values: &[T]) -> Result<()> {
        self.matrix_mut(self.len, 1)?.copy_from(values)
    }

    /// Copies the buffer to the host, after all queued work.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.matrix(self.len, 1)?.to_vec()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there is no element.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Views the start of the buffer as a matrix with no padding.
    pub fn matrix(&self, rows: usize, cols: usize) -> Result<MatrixRef<'_, T>> {
        self.view(Layout::packed(rows, cols))
    }

    /// [`matrix`](Self::matrix), for writing.
    pub fn matrix_mut(&mut self, rows: usize, cols: usize) -> Result<MatrixMut<'_, T>> {
        self.view_mut(Layout::packed(rows, cols))
    }

    /// Views the part of the buffer that `layout` describes.
    pub fn view(&self, layout: Layout) -> Result<MatrixRef<'_, T>> {
        // SAFETY: the view borrows the buffer, which holds that many elements.
        unsafe { MatrixRef::new(self.data, self.len, layout) }
    }

    /// [`view`](Self::view), for writing.
    pub fn view_mut(&mut self, layout: Layout) -> Result<MatrixMut<'_, T>> {
        // SAFETY: the view borrows the buffer alone, which holds that many elements.
        unsafe { MatrixMut::new(self.data, self.len, layout) }
    }

    /// The device address, which is null for an empty buffer.
    pub fn as_ptr(&self) -> *const T {
        self.data
    }

    /// The device address, for writing.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.data
    }
}

impl<T: Element> Drop for DeviceBuffer<T> {
    fn drop(&mut self) {
        // SAFETY: the memory is this buffer's alone, and the call waits for the device first.
        unsafe { sys::forgeblas_free(self.data.cast()) };
    }
}

impl<T: Element> fmt::Debug for DeviceBuffer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "DeviceBuffer<{:?}>[{}]", T::DATA_TYPE, self.len)
    }
}
