//! One triangle of a square view, as a solve takes it.

use crate::{Element, MatrixRef, Op, sys};

/// Which side of the unknown matrix a triangle stands on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Side {
    /// `a x = b`
    Left = sys::rocblas_side_left,
    /// `x a = b`
    Right = sys::rocblas_side_right,
}

/// The half of a square that is read, as it is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Fill {
    /// The diagonal and what lies below it.
    Lower = sys::rocblas_fill_lower,
    /// The diagonal and what lies above it.
    Upper = sys::rocblas_fill_upper,
}

/// What a triangle has on its diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Diagonal {
    /// The numbers that are stored there.
    Stored = sys::rocblas_diagonal_non_unit,
    /// Ones. What is stored there is not read.
    Unit = sys::rocblas_diagonal_unit,
}

/// A triangular matrix, from [`MatrixRef::lower`] or [`MatrixRef::upper`]. Nothing is copied.
#[derive(Clone, Copy, Debug)]
pub struct Triangle<'a, T: Element> {
    /// The square that holds it.
    pub matrix: MatrixRef<'a, T>,
    /// Which half of the square it is.
    pub fill: Fill,
    /// What its diagonal holds.
    pub diagonal: Diagonal,
    /// What is done to it before it is used.
    pub op: Op,
}

impl<'a, T: Element> MatrixRef<'a, T> {
    /// The diagonal and what lies below it.
    pub fn lower(self) -> Triangle<'a, T> {
        Triangle { matrix: self, fill: Fill::Lower, diagonal: Diagonal::Stored, op: Op::None }
    }

    /// The diagonal and what lies above it.
    pub fn upper(self) -> Triangle<'a, T> {
        Triangle { fill: Fill::Upper, ..self.lower() }
    }
}

impl<T: Element> Triangle<'_, T> {
    /// The same, with ones on the diagonal.
    pub fn unit(self) -> Self {
        Self { diagonal: Diagonal::Unit, ..self }
    }

    /// The same stored triangle, to be used as `op` says.
    pub fn with_op(self, op: Op) -> Self {
        Self { op, ..self }
    }
}
