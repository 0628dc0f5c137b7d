//! Launches of the kernels in `native/`, each behind a check of its arguments.

use std::ffi::{CStr, c_char, c_void};

use forgeblas::sys::{hipStream_t, rocblas_status, rocblas_status_success};
use forgeblas::{DataType, Error, Result};

use crate::{Block, Queue};

/// The columns of a Cholesky panel. Mirrors `width` in `native/cholesky.h`.
pub(crate) const CHOLESKY_WIDTH: usize = 64;

/// The most columns that an LU or QR panel kernel takes.
pub(crate) fn narrow_width(data_type: DataType) -> usize {
    if data_type == DataType::C64 { 16 } else { 32 }
}

/// How [`Queue::transfer`] moves an element.
#[derive(Clone, Copy)]
#[repr(i32)]
pub enum Transfer {
    /// Overwrites the destination, dividing by any norms.
    Assign,
    /// Overwrites the destination, multiplying by any norms.
    Restore,
    /// Adds to the destination, multiplying by any norms.
    Add,
    /// Overwrites, with ones on the diagonal and zeros above it.
    UnitLower,
    /// Overwrites with the reciprocal, which for 0 is infinity.
    Invert,
}

/// A measure of a column, by `|re| + |im|` of its entries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Norm {
    /// The largest.
    Max,
    /// The sum.
    Sum,
}

/// A run of row interchanges.
pub(crate) struct Swaps<'a> {
    /// LAPACK's pivots, numbered from 1.
    pub(crate) pivots: Block<'a>,
    pub(crate) rows: std::ops::Range<usize>,
    /// Columns to leave alone.
    pub(crate) skip: std::ops::Range<usize>,
    pub(crate) backwards: bool,
}

#[repr(C)]
struct Interchanges {
    pivots: *const c_void,
    first: i32,
    end: i32,
    skip_first: i32,
    skip_end: i32,
    backwards: bool,
}

/// How a launch ended. Mirrors `Outcome` in `native/kernels.cpp`.
#[repr(C)]
struct Outcome {
    status: rocblas_status,
    message: *const c_char,
}

impl Outcome {
    fn check(self, kernel: &str) -> Result<()> {
        if self.status == rocblas_status_success {
            return Ok(());
        }
        // SAFETY: the message is a static C string.
        let reason = unsafe { CStr::from_ptr(self.message) }.to_string_lossy();
        Err(Error::from_status(self.status, format!("the {kernel} kernel did not start: {reason}")))
    }
}

unsafe extern "C" {
    safe fn forgesolver_kernel_mailbox_bytes(rows: i32) -> usize;
    fn forgesolver_kernel_lu(
        stream: hipStream_t,
        a: &Block,
        offset: i32,
        pivots: *mut c_void,
        info: *mut c_void,
        scratch: *mut c_void,
    ) -> Outcome;
    fn forgesolver_kernel_swap_rows(stream: hipStream_t, a: &Block, run: &Interchanges) -> Outcome;
    fn forgesolver_kernel_cholesky(
        stream: hipStream_t,
        a: &Block,
        offset: i32,
        info: *mut c_void,
    ) -> Outcome;
    fn forgesolver_kernel_householder(
        stream: hipStream_t,
        a: &Block,
        offset: i32,
        tau: *mut c_void,
        scratch: *mut c_void,
    ) -> Outcome;
    fn forgesolver_kernel_transfer(
        stream: hipStream_t,
        from: &Block,
        to: &Block,
        how: Transfer,
        divisor: f64,
        norms: *const c_void,
    ) -> Outcome;
    fn forgesolver_kernel_norms(
        stream: hipStream_t,
        a: &Block,
        summed: bool,
        norms: *mut c_void,
    ) -> Outcome;
    fn forgesolver_kernel_first_zero(stream: hipStream_t, a: &Block, info: *mut c_void) -> Outcome;
}

/// The number of `i32` words through which a panel kernel's thread blocks talk.
pub(crate) fn mailbox_len(a: Block) -> usize {
    forgesolver_kernel_mailbox_bytes(a.rows) / size_of::<i32>()
}

fn is_floating(a: Block) -> bool {
    matches!(a.data_type, DataType::F32 | DataType::F64 | DataType::C32 | DataType::C64)
}

impl Queue<'_> {
    /// Factors the panel whose corner is at `offset` on the diagonal. `mailbox` is zeroed before a
    /// matrix's first panel.
    pub(crate) fn lu_panel(
        &self,
        a: Block,
        offset: usize,
        [pivots, info, mailbox]: [Block; 3],
    ) -> Result<()> {
        assert!((1..=narrow_width(a.data_type).min(a.rows())).contains(&a.cols()));
        let pivots = pivots.array(DataType::I32, offset + a.cols());
        let info = info.array(DataType::I32, 1);
        let mailbox = mailbox.array(DataType::I32, mailbox_len(a));
        // SAFETY: the panel fits the kernel's tile, and each array has the length that it uses.
        let outcome =
            unsafe { forgesolver_kernel_lu(self.stream, &a, offset as i32, pivots, info, mailbox) };
        outcome.check("LU panel")
    }

    pub(crate) fn swap_rows(&self, a: Block, swaps: Swaps) -> Result<()> {
        assert!(swaps.rows.end <= a.rows() && swaps.skip.end <= a.cols());
        if swaps.rows.is_empty() || swaps.skip.len() == a.cols() {
            return Ok(());
        }
        let run = Interchanges {
            pivots: swaps.pivots.array(DataType::I32, swaps.rows.end),
            first: swaps.rows.start as i32,
            end: swaps.rows.end as i32,
            skip_first: swaps.skip.start as i32,
            skip_end: swaps.skip.end as i32,
            backwards: swaps.backwards,
        };
        // SAFETY: the run lies inside `a` and the pivots, and the kernel checks each pivot's value.
        let outcome = unsafe { forgesolver_kernel_swap_rows(self.stream, &a, &run) };
        outcome.check("row interchange")
    }

    /// Of a tall panel, factors the rows below its top tile. Of a square whose panels have all been
    /// through that, factors the tiles on the diagonal.
    pub(crate) fn cholesky(&self, a: Block, offset: usize, info: Block) -> Result<()> {
        assert!(a.rows == a.cols || (a.rows > a.cols && a.cols() == CHOLESKY_WIDTH));
        let info = info.array(DataType::I32, 1);
        // SAFETY: the block has one of the two shapes that the kernel takes.
        let outcome = unsafe { forgesolver_kernel_cholesky(self.stream, &a, offset as i32, info) };
        outcome.check("Cholesky")
    }

    /// `offset` and `mailbox` are as for `lu_panel`.
    pub(crate) fn householder_panel(
        &self,
        a: Block,
        offset: usize,
        [tau, mailbox]: [Block; 2],
    ) -> Result<()> {
        assert!((1..=narrow_width(a.data_type).min(a.rows())).contains(&a.cols()));
        let tau = tau.array(a.data_type, a.cols());
        let mailbox = mailbox.array(DataType::I32, mailbox_len(a));
        // SAFETY: the panel fits the kernel's tile, and each array has the length that it uses.
        let outcome =
            unsafe { forgesolver_kernel_householder(self.stream, &a, offset as i32, tau, mailbox) };
        outcome.check("Householder")
    }

    /// Copies `from` into `to`, converting the type.
    pub fn copy(&self, from: Block, to: Block) -> Result<()> {
        self.transfer(from, to, Transfer::Assign, 1.0, None)
    }

    /// Moves `from / divisor` into `to`, converting the type. `norms` is a row of `f64`, one for
    /// each column.
    pub fn transfer(
        &self,
        from: Block,
        to: Block,
        how: Transfer,
        divisor: f64,
        norms: Option<Block>,
    ) -> Result<()> {
        assert!((from.rows, from.cols) == (to.rows, to.cols) && is_floating(from));
        assert!(is_floating(to) || !matches!(how, Transfer::Add));
        if from.is_empty() {
            return Ok(());
        }
        let norms = norms.map_or(std::ptr::null_mut(), |row| row.array(DataType::F64, to.cols()));
        // SAFETY: the sizes agree, and the kernel can load each block that it reads.
        let outcome =
            unsafe { forgesolver_kernel_transfer(self.stream, &from, &to, how, divisor, norms) };
        outcome.check("copy")
    }

    /// Writes the norm of each column to `norms`, a row of `f64`.
    pub fn column_norms(&self, a: Block, norm: Norm, norms: Block) -> Result<()> {
        assert!(is_floating(a) && !a.is_empty());
        let norms = norms.array(DataType::F64, a.cols());
        // SAFETY: the kernel can load `a`, and each column has a place in `norms`.
        let outcome =
            unsafe { forgesolver_kernel_norms(self.stream, &a, norm == Norm::Sum, norms) };
        outcome.check("norm")
    }

    /// Sets `info` to the place, from 1, of the first zero on a square's diagonal, or to 0.
    pub(crate) fn first_zero(&self, a: Block, info: Block) -> Result<()> {
        assert!(is_floating(a) && a.rows == a.cols);
        let info = info.array(DataType::I32, 1);
        // SAFETY: the kernel can load `a`, whose diagonal is as long as a row.
        let outcome = unsafe { forgesolver_kernel_first_zero(self.stream, &a, info) };
        outcome.check("rank")
    }
}
