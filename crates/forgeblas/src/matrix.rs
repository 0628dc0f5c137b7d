//! Column-major views of device buffers, whose bounds are checked when they are made.

use std::marker::PhantomData;
use std::ops::Range;
use std::ptr;

use crate::error::call;
use crate::{Element, Error, Result, Stream, sys};

/// Where a column-major matrix lies in a buffer, in elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The place of the first element.
    pub offset: usize,
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub cols: usize,
    /// The leading dimension: the distance between columns, at least `rows`.
    pub ld: usize,
}

impl Layout {
    /// A matrix at the start of a buffer, with no padding.
    pub fn packed(rows: usize, cols: usize) -> Self {
        Self { offset: 0, rows, cols, ld: rows }
    }

    fn check(self, len: usize) -> Result<()> {
        let Self { offset, rows, cols, ld } = self;
        if rows.max(cols).max(ld) > isize::MAX as usize {
            return Err(Error::Shape(format!("{self:?} has a size of more than 63 bits")));
        }
        if ld < rows {
            return Err(Error::Shape(format!(
                "the leading dimension {ld} is less than the matrix's {rows} rows"
            )));
        }
        let span = match rows.min(cols) {
            0 => 0,
            _ => (cols as u128 - 1) * ld as u128 + rows as u128,
        };
        let end = offset as u128 + span;
        if end > len as u128 {
            return Err(Error::Shape(format!(
                "a {rows} x {cols} matrix at offset {offset} with leading dimension {ld} needs \
                 {end} elements, but the buffer has {len}"
            )));
        }
        Ok(())
    }
}

/// What is done to a matrix before it is used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
pub enum Op {
    /// Nothing.
    #[default]
    None = sys::rocblas_operation_none,
    /// Rows become columns.
    Transpose = sys::rocblas_operation_transpose,
    /// The conjugate transpose, which for real numbers is the transpose.
    Adjoint = sys::rocblas_operation_conjugate_transpose,
}

impl Op {
    /// The rows and columns of a matrix after this operation, or before it.
    pub(crate) fn shape(self, rows: usize, cols: usize) -> (usize, usize) {
        if self == Self::None { (rows, cols) } else { (cols, rows) }
    }
}

/// A matrix to read, borrowed from a [`DeviceBuffer`](crate::DeviceBuffer).
#[derive(Clone, Copy, Debug)]
pub struct MatrixRef<'a, T: Element> {
    data: *const T,
    rows: usize,
    cols: usize,
    ld: usize,
    buffer: PhantomData<&'a [T]>,
}

// SAFETY: it is a shared borrow of plain numbers.
unsafe impl<T: Element> Send for MatrixRef<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Element> Sync for MatrixRef<'_, T> {}

impl<'a, T: Element> MatrixRef<'a, T> {
    /// # Safety
    /// `start` leads to `len` elements on the device, which nothing writes for `'a`.
    pub(crate) unsafe fn new(start: *const T, len: usize, layout: Layout) -> Result<Self> {
        layout.check(len)?;
        let Layout { offset, rows, cols, ld } = layout;
        let data = start.wrapping_add(offset);
        Ok(Self { data, rows, cols, ld: ld.max(1), buffer: PhantomData })
    }

    /// The number of rows.
    pub fn rows(self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn cols(self) -> usize {
        self.cols
    }

    /// The distance between columns, in elements.
    pub fn ld(self) -> usize {
        self.ld
    }

    /// The device address of the first element.
    pub fn as_ptr(self) -> *const T {
        self.data
    }

    /// The part in the given rows and columns.
    pub fn part(self, rows: Range<usize>, cols: Range<usize>) -> Result<Self> {
        let inside = |range: &Range<usize>, size| range.start <= range.end && range.end <= size;
        if !inside(&rows, self.rows) || !inside(&cols, self.cols) {
            return Err(Error::Shape(format!(
                "rows {rows:?} and columns {cols:?} are not inside a {} x {} matrix",
                self.rows, self.cols
            )));
        }
        // Only the corner of an empty part, which is never used, can lie outside the buffer.
        let offset = cols.start.wrapping_mul(self.ld).wrapping_add(rows.start);
        Ok(Self {
            data: self.data.wrapping_add(offset),
            rows: rows.len(),
            cols: cols.len(),
            ..self
        })
    }

    /// The transpose, as a factor of a product. Nothing is copied.
    pub fn transpose(self) -> Operand<'a, T> {
        Operand { matrix: self, op: Op::Transpose }
    }

    /// The conjugate transpose, as a factor of a product. Nothing is copied.
    pub fn adjoint(self) -> Operand<'a, T> {
        Operand { matrix: self, op: Op::Adjoint }
    }

    /// Copies the columns to the host, without their padding, after all queued work.
    pub fn to_vec(self) -> Result<Vec<T>> {
        let mut values = vec![T::default(); self.rows * self.cols];
        let to = (values.as_mut_ptr(), self.rows);
        // SAFETY: the view's bounds were checked, and `values` has its size.
        unsafe { copy(to, (self.data, self.ld), self.rows, self.cols)? };
        Ok(values)
    }
}

/// A factor of a product. A [`MatrixRef`] converts into one.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a, T: Element> {
    /// The matrix as it is stored.
    pub matrix: MatrixRef<'a, T>,
    /// What is done to it.
    pub op: Op,
}

impl<'a, T: Element> From<MatrixRef<'a, T>> for Operand<'a, T> {
    fn from(matrix: MatrixRef<'a, T>) -> Self {
        Self { matrix, op: Op::None }
    }
}

/// A matrix to write. No other view shares an element with it, so an output never overlaps an
/// input:
///
/// ```compile_fail,E0502
/// let mut buffer = forgeblas::DeviceBuffer::<f64>::zeroed(4)?;
/// let a = buffer.matrix(2, 2)?;
/// forgeblas::Handle::new()?.gemm(1.0, a, a, 0.0, buffer.matrix_mut(2, 2)?)?;
/// # Ok::<(), forgeblas::Error>(())
/// ```
///
/// To multiply within one buffer, [split](Self::split_at_col) it.
#[derive(Debug)]
pub struct MatrixMut<'a, T: Element> {
    matrix: MatrixRef<'a, T>,
}

impl<'a, T: Element> MatrixMut<'a, T> {
    /// # Safety
    /// `start` leads to `len` elements on the device, which nothing else uses for `'a`.
    pub(crate) unsafe fn new(start: *mut T, len: usize, layout: Layout) -> Result<Self> {
        // SAFETY: the caller's promise.
        Ok(Self { matrix: unsafe { MatrixRef::new(start, len, layout)? } })
    }

    /// Lends the matrix for reading, which also gives its sizes.
    pub fn view(&self) -> MatrixRef<'_, T> {
        self.matrix
    }

    /// Lends the matrix for writing, so that it can be used again afterwards.
    pub fn view_mut(&mut self) -> MatrixMut<'_, T> {
        MatrixMut { matrix: self.matrix }
    }

    /// Gives up writing.
    pub fn into_view(self) -> MatrixRef<'a, T> {
        self.matrix
    }

    /// The device address of the first element.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.matrix.data.cast_mut()
    }

    /// The part in the given rows and columns.
    pub fn part(self, rows: Range<usize>, cols: Range<usize>) -> Result<Self> {
        Ok(Self { matrix: self.matrix.part(rows, cols)? })
    }

    /// The rows above `row`, and the rest.
    pub fn split_at_row(self, row: usize) -> Result<(Self, Self)> {
        let MatrixRef { rows, cols, .. } = self.matrix;
        Ok((Self { ..self }.part(0..row, 0..cols)?, self.part(row..rows, 0..cols)?))
    }

    /// The columns left of `col`, and the rest.
    pub fn split_at_col(self, col: usize) -> Result<(Self, Self)> {
        let MatrixRef { rows, cols, .. } = self.matrix;
        Ok((Self { ..self }.part(0..rows, 0..col)?, self.part(0..rows, col..cols)?))
    }

    /// Overwrites the matrix with columns from the host, after all queued work.
    pub fn copy_from(&mut self, values: &[T]) -> Result<()> {
        let MatrixRef { rows, cols, ld, .. } = self.matrix;
        if values.len() != rows * cols {
            let given = values.len();
            return Err(Error::Shape(format!(
                "{given} values cannot fill {rows} x {cols} elements"
            )));
        }
        // SAFETY: the view's bounds were checked, and `values` has its size.
        unsafe { copy((self.as_mut_ptr(), ld), (values.as_ptr(), rows), rows, cols) }
    }
}

/// Copies `cols` runs of `rows` elements after all queued work, and waits for the copy.
///
/// # Safety
/// Each side is an address and a leading dimension that hold those runs, and they do not overlap.
unsafe fn copy<T>(
    (to, to_ld): (*mut T, usize),
    (from, from_ld): (*const T, usize),
    rows: usize,
    cols: usize,
) -> Result<()> {
    if rows == 0 || cols == 0 {
        return Ok(());
    }
    let (to, from, size, stream) = (to.cast(), from.cast(), size_of::<T>(), ptr::null_mut());
    // A single column may have any leading dimension, which is then never stepped over.
    let [to_pitch, from_pitch] = [to_ld, from_ld].map(|ld| ld.saturating_mul(size));
    // SAFETY: the caller's promise, which holds until the copy has finished below.
    unsafe {
        call!(forgeblas_memcpy_2d(to, to_pitch, from, from_pitch, rows * size, cols, stream))?
    };
    Stream::default().synchronize()
}
