//! The handle, and the products and solves that run on it.

use std::ptr;

use crate::error::{call, text};
use crate::{
    DataType, Element, Error, Event, MatrixMut, Multiply, Operand, Result, Scalar, Side, Stream,
    Triangle, sys,
};

/// Runs products and solves on one stream. It may move between threads, but serves one at a time.
#[derive(Debug)]
pub struct Handle {
    raw: sys::rocblas_handle,
    stream: Stream,
    /// Held because the library keeps their addresses.
    events: [Option<Event>; 2],
}

// SAFETY: a handle is tied to no thread.
unsafe impl Send for Handle {}

impl Handle {
    /// Makes a handle on the null stream. With no GPU, a GPU build gives [`Error::NoDevice`].
    pub fn new() -> Result<Self> {
        Self::with_stream(&Stream::default())
    }

    /// Makes a handle whose work goes to `stream`.
    pub fn with_stream(stream: &Stream) -> Result<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: `raw` is writable.
        unsafe { call!(rocblas_create_handle(&mut raw))? };
        let handle = Self { raw, stream: stream.clone(), events: [None, None] };
        // SAFETY: the handle keeps the stream alive.
        unsafe { call!(rocblas_set_stream(raw, stream.as_raw()))? };
        Ok(handle)
    }

    /// The stream that this handle's work goes to.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Has each later product record `start` before its first kernel and `stop` after its last.
    pub fn set_start_stop_events(
        &mut self,
        start: Option<&Event>,
        stop: Option<&Event>,
    ) -> Result<()> {
        let raw = |event: Option<&Event>| event.map_or(ptr::null_mut(), Event::as_raw);
        // SAFETY: the handle keeps the events alive.
        unsafe { call!(rocblas_set_start_stop_events(self.raw, raw(start), raw(stop)))? };
        self.events = [start.cloned(), stop.cloned()];
        Ok(())
    }

    /// Queues `c = alpha a b + beta c`. See [`Multiply`] for the types that go together.
    ///
    /// With `beta` 0, `c` is not read. With `alpha` 0, `a` and `b` are not.
    pub fn gemm<'a, T: Multiply<C>, C: Element>(
        &self,
        alpha: T::Sum,
        a: impl Into<Operand<'a, T>>,
        b: impl Into<Operand<'a, T>>,
        beta: T::Sum,
        c: MatrixMut<C>,
    ) -> Result<()> {
        self.gemm_batched(1, alpha, a, b, beta, c)
    }

    /// Queues `count` products in one launch. Each view holds `count` matrices side by side.
    ///
    /// ```
    /// use forgeblas::{DeviceBuffer, Handle};
    ///
    /// // Three columns, each multiplied by its own transpose.
    /// let x = DeviceBuffer::from_slice(&[1.0f32, 0.0, 1.0, 2.0, 3.0, 4.0])?;
    /// let mut squares = DeviceBuffer::<f32>::zeroed(3)?;
    /// let x = x.matrix(2, 3)?;
    /// Handle::new()?.gemm_batched(3, 1.0, x.transpose(), x, 0.0, squares.matrix_mut(1, 3)?)?;
    /// assert_eq!(squares.to_vec()?, [1.0, 5.0, 25.0]);
    /// # Ok::<(), forgeblas::Error>(())
    /// ```
    pub fn gemm_batched<'a, T: Multiply<C>, C: Element>(
        &self,
        count: usize,
        alpha: T::Sum,
        a: impl Into<Operand<'a, T>>,
        b: impl Into<Operand<'a, T>>,
        beta: T::Sum,
        mut c: MatrixMut<C>,
    ) -> Result<()> {
        let (a, b) = (Batch::of(a.into(), count)?, Batch::of(b.into(), count)?);
        let output = c.as_mut_ptr().cast();
        let c = Batch::of(c.view().into(), count)?;
        if count == 0 {
            return Ok(());
        }
        if (a.rows, a.cols, b.cols) != (c.rows, b.rows, c.cols) {
            return Err(Error::Shape(format!(
                "cannot multiply {} x {} by {} x {} into {} x {}",
                a.rows, a.cols, b.rows, b.cols, c.rows, c.cols
            )));
        }
        let count = batch_count(count)?;
        let (input_type, output_type) = (T::DATA_TYPE as u32, C::DATA_TYPE as u32);
        // SAFETY: the sizes agree, each view holds `count` matrices, and `c` overlaps no input.
        // The scalars have the compute type, and are read before the call returns.
        #[rustfmt::skip]
        return unsafe {
            call!(rocblas_gemm_strided_batched_ex_64(
                self.raw, a.op, b.op, c.rows, c.cols, a.cols, (&raw const alpha).cast(),
                a.data, input_type, a.ld, a.stride,
                b.data, input_type, b.ld, b.stride, (&raw const beta).cast(),
                c.data, output_type, c.ld, c.stride,
                output, output_type, c.ld, c.stride,
                count, T::Sum::DATA_TYPE as u32, sys::rocblas_gemm_algo_standard, 0, 0,
            ))
        };
    }

    /// Queues a solve that overwrites `b` with the `x` of `a x = alpha b`, or from the right of
    /// `x a = alpha b`. A zero on the diagonal is no error: it gives infinities or NaN.
    ///
    /// ```
    /// use forgeblas::{DeviceBuffer, Handle, Side};
    ///
    /// // [[2, 0], [1, 4]] x = [2, 9]. What lies above the diagonal is never read.
    /// let a = DeviceBuffer::from_slice(&[2.0, 1.0, f64::NAN, 4.0])?;
    /// let mut b = DeviceBuffer::from_slice(&[2.0, 9.0])?;
    /// Handle::new()?.trsm(Side::Left, 1.0, a.matrix(2, 2)?.lower(), b.matrix_mut(2, 1)?)?;
    /// assert_eq!(b.to_vec()?, [1.0, 2.0]);
    /// # Ok::<(), forgeblas::Error>(())
    /// ```
    pub fn trsm<T: Scalar>(
        &self,
        side: Side,
        alpha: T,
        a: Triangle<T>,
        b: MatrixMut<T>,
    ) -> Result<()> {
        self.trsm_batched(1, side, alpha, a, b)
    }

    /// Queues `count` solves together. Each view holds `count` matrices side by side.
    pub fn trsm_batched<T: Scalar>(
        &self,
        count: usize,
        side: Side,
        alpha: T,
        a: Triangle<T>,
        mut b: MatrixMut<T>,
    ) -> Result<()> {
        let Triangle { matrix, fill, diagonal, op } = a;
        let output = b.as_mut_ptr();
        let (a, b) =
            (Batch::of(Operand { matrix, op }, count)?, Batch::of(b.view().into(), count)?);
        if count == 0 {
            return Ok(());
        }
        let (order, word) = if side == Side::Left { (b.rows, "left") } else { (b.cols, "right") };
        if (a.rows, a.cols) != (order, order) {
            return Err(Error::Shape(format!(
                "solving {} x {} from the {word} needs a triangle of {order} x {order}, not {} x {}",
                b.rows, b.cols, a.rows, a.cols
            )));
        }
        let count = batch_count(count)?;
        macro_rules! solve {
            ($function:ident) => {
                // SAFETY: the sizes agree, each view holds `count` matrices of the function's type,
                // and `b` does not overlap `a`. `alpha` is read before the call returns.
                unsafe {
                    call!($function(
                        self.raw,
                        side as u32,
                        fill as u32,
                        a.op,
                        diagonal as u32,
                        b.rows,
                        b.cols,
                        (&raw const alpha).cast(),
                        a.data.cast(),
                        a.ld,
                        a.stride,
                        output.cast(),
                        b.ld,
                        b.stride,
                        count,
                    ))
                }
            };
        }
        match T::DATA_TYPE {
            DataType::F32 => solve!(rocblas_strsm_strided_batched_64),
            DataType::F64 => solve!(rocblas_dtrsm_strided_batched_64),
            DataType::C32 => solve!(rocblas_ctrsm_strided_batched_64),
            DataType::C64 => solve!(rocblas_ztrsm_strided_batched_64),
            other => unreachable!("{other:?} is no `Scalar`"),
        }
    }

    /// The name of the kernel that ran the last product, or nothing if it needed none.
    pub fn last_solution(&self) -> String {
        // SAFETY: the handle is alive, and the name is a C string.
        unsafe { text(sys::forgeblas_last_solution(self.raw)) }
    }

    /// The library's handle, for the functions of [`sys`]. Leave its stream and pointer mode as
    /// they are.
    pub fn as_raw(&self) -> sys::rocblas_handle {
        self.raw
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: this is the last use of the handle.
        unsafe { sys::rocblas_destroy_handle(self.raw) };
    }
}

fn batch_count(count: usize) -> Result<i64> {
    i64::try_from(count)
        .map_err(|_| Error::Shape(format!("a batch of {count} is more than 63 bits can count")))
}

/// Matrices side by side, in the library's terms. The sizes are of one, after its operation.
struct Batch {
    data: *const std::ffi::c_void,
    op: sys::rocblas_operation,
    rows: i64,
    cols: i64,
    ld: i64,
    stride: i64,
}

impl Batch {
    fn of<T: Element>(Operand { matrix, op }: Operand<T>, count: usize) -> Result<Self> {
        if !matrix.cols().is_multiple_of(count) {
            let cols = matrix.cols();
            return Err(Error::Shape(format!("{cols} columns do not make {count} equal matrices")));
        }
        let width = matrix.cols() / count.max(1);
        let (rows, cols) = op.shape(matrix.rows(), width);
        // A stride that is used lies within the buffer, and so does not overflow.
        let stride = if count > 1 && matrix.rows() > 0 { width * matrix.ld() } else { 0 };
        Ok(Self {
            data: matrix.as_ptr().cast(),
            op: op as u32,
            rows: rows as i64,
            cols: cols as i64,
            ld: matrix.ld() as i64,
            stride: stride as i64,
        })
    }
}
