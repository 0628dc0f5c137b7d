//! The error type that both solver crates export.

use std::fmt;

/// Why a factorization or a solve failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The triangular factor has an exact zero on its diagonal.
    Singular {
        /// LAPACK's `info`: the place of the first zero, counted from 1.
        info: usize,
    },
    /// The matrix has no Cholesky factor.
    NotPositiveDefinite {
        /// LAPACK's `info`: the order of the first leading minor that is not positive.
        info: usize,
    },
    /// An argument was refused, or the device failed.
    Blas(forgeblas::Error),
}

impl From<forgeblas::Error> for Error {
    fn from(error: forgeblas::Error) -> Self {
        Self::Blas(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Singular { info } => {
                write!(formatter, "the matrix is singular: pivot {info} is exactly zero")
            }
            Self::NotPositiveDefinite { info } => write!(
                formatter,
                "the matrix is not positive definite from its leading minor of order {info}; try LU"
            ),
            Self::Blas(error) => error.fmt(formatter),
        }
    }
}

impl std::error::Error for Error {}
