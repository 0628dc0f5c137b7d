//! The precision that a caller asks for, and what came of it.

/// The precision of the factorization.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// `f32`, which refines condition numbers up to about 10^7.
    Single,
    /// `f32`, with the factors of the large products rounded to `f16` for the matrix cores. It is
    /// for well-conditioned real matrices.
    Half,
}

/// How a solution was reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// From the low-precision factors.
    Refined {
        /// The corrections after the first solve.
        iterations: usize,
    },
    /// From a factorization in `f64`.
    FellBack(Fallback),
}

/// Why the low precision was given up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fallback {
    /// The matrix holds a NaN or an infinity, or its norm overflows.
    NotFinite,
    /// The low-precision factors have a zero pivot.
    Singular,
    /// The residual stopped shrinking, or 30 corrections were too few.
    NoConvergence,
}
