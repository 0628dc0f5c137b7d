//! Pieces of device matrices, of an element type known at run time.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use forgeblas::{DataType, DeviceBuffer, Element, Error, MatrixMut, MatrixRef, Op, Result};

/// A column-major matrix in device memory that lives for `'a`, perhaps seen transposed or
/// conjugated. Blocks may overlap: the host never forms a reference to their elements.
///
/// Mirrors `Block` in `native/block.h`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Block<'a> {
    pub(crate) data: *mut c_void,
    pub(crate) rows: i32,
    pub(crate) cols: i32,
    pub(crate) ld: i32,
    pub(crate) data_type: DataType,
    pub(crate) transposed: bool,
    pub(crate) conjugated: bool,
    memory: PhantomData<&'a [u8]>,
}

/// Leaves room for kernels to round a size up to whole thread blocks in 32 bits.
const LARGEST_SIZE: usize = (1 << 31) - 1024;

impl<'a> Block<'a> {
    /// # Safety
    /// `data` holds `cols` columns of `rows` elements, `ld` apart, on the device for `'a`.
    pub(crate) unsafe fn from_raw(
        data_type: DataType,
        data: *mut c_void,
        [rows, cols, ld]: [usize; 3],
    ) -> Result<Self> {
        if rows.max(cols).max(ld) > LARGEST_SIZE {
            return Err(Error::Shape(format!(
                "a {rows} x {cols} matrix with leading dimension {ld} is past the solvers' limit \
                 of {LARGEST_SIZE} for each"
            )));
        }
        Ok(Self {
            data,
            rows: rows as i32,
            cols: cols as i32,
            ld: ld.max(1) as i32,
            data_type,
            transposed: false,
            conjugated: false,
            memory: PhantomData,
        })
    }

    /// The matrix behind a view, to be read only.
    pub fn reading<T: Element>(view: MatrixRef<'a, T>) -> Result<Self> {
        let sizes = [view.rows(), view.cols(), view.ld()];
        // SAFETY: a view's bounds were checked against the buffer that it borrows for `'a`.
        unsafe { Self::from_raw(T::DATA_TYPE, view.as_ptr().cast_mut().cast(), sizes) }
    }

    /// The matrix behind a view, to be overwritten.
    pub fn writing<T: Element>(view: &'a mut MatrixMut<'_, T>) -> Result<Self> {
        Self::reading(view.view())
    }

    /// A whole buffer as one row.
    pub fn row<T: Element>(buffer: &'a DeviceBuffer<T>) -> Result<Self> {
        Self::reading(buffer.matrix(1, buffer.len())?)
    }

    /// The number of rows, after any transposition.
    pub fn rows(self) -> usize {
        self.rows as usize
    }

    /// The number of columns, after any transposition.
    pub fn cols(self) -> usize {
        self.cols as usize
    }

    /// The type of the elements.
    pub fn data_type(self) -> DataType {
        self.data_type
    }

    /// Whether there is no element.
    pub fn is_empty(self) -> bool {
        self.rows == 0 || self.cols == 0
    }

    /// The part in the given rows and columns, which must lie inside.
    pub fn part(self, rows: impl RangeBounds<usize>, cols: impl RangeBounds<usize>) -> Self {
        let (row, rows) = span(rows, self.rows());
        let (col, cols) = span(cols, self.cols());
        let (along, across) = if self.transposed { (col, row) } else { (row, col) };
        let offset = (along + across * self.ld as usize) * self.data_type.size();
        Self { data: self.data.wrapping_byte_add(offset), rows, cols, ..self }
    }

    /// The same elements, with rows as columns.
    pub fn transpose(self) -> Self {
        Self { rows: self.cols, cols: self.rows, transposed: !self.transposed, ..self }
    }

    pub(crate) fn conjugate(self) -> Self {
        Self { conjugated: !self.conjugated, ..self }
    }

    pub(crate) fn adjoint(self) -> Self {
        self.transpose().conjugate()
    }

    pub(crate) fn apply(self, op: Op) -> Self {
        match op {
            Op::None => self,
            Op::Transpose => self.transpose(),
            Op::Adjoint => self.adjoint(),
        }
    }

    /// The diagonal, as one row.
    pub(crate) fn diagonal(self) -> Self {
        Self { rows: 1, cols: self.rows.min(self.cols), ld: self.ld + 1, transposed: false, ..self }
    }

    /// The address of `len` consecutive elements of the given type, which the block must hold.
    pub(crate) fn array(self, data_type: DataType, len: usize) -> *mut c_void {
        assert!(self.data_type == data_type && self.rows == 1 && self.ld == 1);
        assert!(self.cols() >= len && !self.transposed);
        self.data
    }
}

fn span(range: impl RangeBounds<usize>, size: usize) -> (usize, i32) {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before + 1,
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last + 1,
        Bound::Excluded(&end) => end,
        Bound::Unbounded => size,
    };
    assert!(start <= end && end <= size, "{start}..{end} is outside 0..{size}");
    (start, (end - start) as i32)
}

/// A temporary matrix. Dropping it waits for the work that uses it.
pub struct Scratch {
    _memory: DeviceBuffer<u8>,
    block: Block<'static>,
}

impl Scratch {
    /// Allocates a matrix whose contents are unspecified.
    pub fn new(data_type: DataType, rows: usize, cols: usize) -> Result<Self> {
        let bytes = rows.saturating_mul(cols).saturating_mul(data_type.size());
        // SAFETY: only the device reads the memory, except for results that a kernel has written.
        let mut memory = unsafe { DeviceBuffer::<u8>::uninit(bytes)? };
        let data = memory.as_mut_ptr().cast();
        // SAFETY: the allocation has that size, and `block` lends it out no longer than `self`.
        let block = unsafe { Block::from_raw(data_type, data, [rows, cols, rows])? };
        Ok(Self { _memory: memory, block })
    }

    /// The whole matrix.
    pub fn block(&self) -> Block<'_> {
        self.block
    }
}
