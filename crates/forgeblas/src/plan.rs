//! Plans: a geometry is prepared once, and then runs for the price of a kernel launch.

use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::{AtomicI32, Ordering};

use crate::error::call;
use crate::{DeviceBuffer, Element, Error, Event, Layout, Multiply, Op, Result, Stream, sys};

/// How a plan's three matrices are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum Order {
    /// Columns are consecutive, and a leading dimension is the distance between them.
    ColumnMajor = sys::forgeblas_order_column_major,
    /// Rows are consecutive, and a leading dimension is the distance between them.
    RowMajor = sys::forgeblas_order_row_major,
}

/// All that the choice of kernel for `C = alpha op(A) op(B) + beta C` depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    /// How the matrices are stored.
    pub order: Order,
    /// What is done to `A`.
    pub op_a: Op,
    /// What is done to `B`.
    pub op_b: Op,
    /// The rows of `C`.
    pub m: usize,
    /// The columns of `C`.
    pub n: usize,
    /// The length of each sum.
    pub k: usize,
    /// The leading dimension of `A`.
    pub lda: usize,
    /// The leading dimension of `B`.
    pub ldb: usize,
    /// The leading dimension of `C`.
    pub ldc: usize,
    /// The workspace that each run supplies, or 0. With one, a deep product may split `k`.
    pub workspace_bytes: usize,
}

impl Geometry {
    /// Matrices with no padding, and no workspace.
    pub fn packed(order: Order, [op_a, op_b]: [Op; 2], [m, n, k]: [usize; 3]) -> Self {
        let ld = |op, rows, cols| stored(order, op, rows, cols).0;
        let (lda, ldb, ldc) = (ld(op_a, m, k), ld(op_b, k, n), ld(Op::None, m, n));
        Self { order, op_a, op_b, m, n, k, lda, ldb, ldc, workspace_bytes: 0 }
    }
}

/// The sizes of a factor's storage, seen as column-major.
fn stored(order: Order, op: Op, rows: usize, cols: usize) -> (usize, usize) {
    match order {
        Order::ColumnMajor => op.shape(rows, cols),
        Order::RowMajor => op.shape(cols, rows),
    }
}

/// The numbers of one run. Each matrix is a buffer and an offset into it, in elements.
#[derive(Debug)]
pub struct Operands<'a, T: Element> {
    /// Multiplies the product.
    pub alpha: T,
    /// The left factor.
    pub a: (&'a DeviceBuffer<T>, usize),
    /// The right factor.
    pub b: (&'a DeviceBuffer<T>, usize),
    /// Multiplies the old `c`.
    pub beta: T,
    /// The result.
    pub c: (&'a mut DeviceBuffer<T>, usize),
}

/// Where and when one run happens. The default is the null stream, at once.
#[derive(Debug, Default)]
pub struct Schedule<'a> {
    /// The stream, or the null stream.
    pub stream: Option<&'a Stream>,
    /// Events that must happen first.
    pub wait_for: &'a [&'a Event],
    /// An event to record afterwards.
    pub signal: Option<&'a Event>,
    /// A buffer, and an offset after which it has the geometry's `workspace_bytes`.
    pub workspace: Option<(&'a mut DeviceBuffer<u8>, usize)>,
}

/// A product of one [`Geometry`]. The first run chooses, loads or compiles its kernel; later runs
/// skip all of that. Threads may share a plan.
///
/// ```
/// use forgeblas::{DeviceBuffer, Geometry, Op, Operands, Order, Plan, Schedule};
///
/// let plan = Plan::new(Geometry::packed(Order::RowMajor, [Op::None; 2], [2, 1, 2]));
/// let a = DeviceBuffer::from_slice(&[1.0f32, 2.0, 3.0, 4.0])?;
/// let x = DeviceBuffer::from_slice(&[1.0, 0.0, 0.0, 1.0])?;
/// let mut y = DeviceBuffer::zeroed(4)?;
/// for offset in [0, 2] {
///     let (a, b, c) = ((&a, 0), (&x, offset), (&mut y, offset));
///     plan.run(Operands { alpha: 1.0, a, b, beta: 0.0, c }, Schedule::default())?;
/// }
/// assert_eq!(y.to_vec()?, [1.0, 3.0, 2.0, 4.0]);
/// # Ok::<(), forgeblas::Error>(())
/// ```
#[derive(Debug)]
pub struct Plan<T> {
    geometry: Geometry,
    id: AtomicI32,
    element: PhantomData<T>,
}

impl<T: Multiply<T>> Plan<T> {
    /// A plan that its first run prepares, for the device that is current then.
    pub fn new(geometry: Geometry) -> Self {
        Self::with_id(geometry, -1)
    }

    /// A plan with the ID that an earlier one, or the C API, was given. If the ID belongs to
    /// another geometry, every run is an error. A negative ID is the same as [`Plan::new`].
    pub fn with_id(geometry: Geometry, id: i32) -> Self {
        Self { geometry, id: AtomicI32::new(id), element: PhantomData }
    }

    /// The ID, once the plan is prepared.
    pub fn id(&self) -> Option<i32> {
        Some(self.id.load(Ordering::Acquire)).filter(|&id| id >= 0)
    }

    /// Queues the product, after checking each matrix against its buffer.
    pub fn run(&self, operands: Operands<T>, schedule: Schedule) -> Result<()> {
        let Geometry { order, op_a, op_b, m, n, k, lda, ldb, ldc, workspace_bytes } = self.geometry;
        let Operands { alpha, a: (a, a_offset), b: (b, b_offset), beta, c: (c, c_offset) } =
            operands;
        let layout = |op, rows, cols, ld, offset| {
            let (rows, cols) = stored(order, op, rows, cols);
            Layout { offset, rows, cols, ld }
        };
        let a = a.view(layout(op_a, m, k, lda, a_offset))?;
        let b = b.view(layout(op_b, k, n, ldb, b_offset))?;
        let mut c = c.view_mut(layout(Op::None, m, n, ldc, c_offset))?;
        let (workspace, workspace_offset) = match schedule.workspace {
            Some((buffer, offset)) if buffer.len().checked_sub(offset) >= Some(workspace_bytes) => {
                (buffer.as_mut_ptr(), offset)
            }
            None if workspace_bytes == 0 => (ptr::null_mut(), 0),
            _ => {
                return Err(Error::Shape(format!(
                    "this plan needs a workspace with {workspace_bytes} bytes after its offset"
                )));
            }
        };
        let wait_for: Vec<_> = schedule.wait_for.iter().map(|event| event.as_raw()).collect();
        let stream = schedule.stream.map_or(ptr::null_mut(), Stream::as_raw);
        let signal = schedule.signal.map_or(ptr::null_mut(), Event::as_raw);
        let mut id = self.id.load(Ordering::Acquire);
        // SAFETY: each matrix and the workspace lie inside their buffers, and the library checks
        // the ID. The scalars and the event list are read before the call returns.
        #[rustfmt::skip]
        let result = unsafe {
            call!(forgeblas_xgemm(
                T::DATA_TYPE as u32, order as i32, op_a as u32, op_b as u32,
                m as i64, n as i64, k as i64, (&raw const alpha).cast(),
                a.as_ptr().cast(), 0, a.ld() as i64,
                b.as_ptr().cast(), 0, b.ld() as i64, (&raw const beta).cast(),
                c.as_mut_ptr().cast(), 0, c.view().ld() as i64,
                workspace.cast(), workspace_offset, workspace_bytes,
                stream, wait_for.len(), wait_for.as_ptr(), signal, &mut id,
            ))
        };
        result.map(|()| self.id.store(id, Ordering::Release))
    }
}
