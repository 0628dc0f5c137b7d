//! What a parser answers bad input with.

/// Why some bytes gave no facts.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    /// They are truncated, mislabelled or inconsistent.
    #[error("{0}")]
    Damaged(String),
    /// They are in a format that is not understood, or pass a limit.
    #[error("{0}")]
    Unsupported(String),
}

impl Problem {
    /// Says where in a file the problem is.
    pub fn within(self, place: impl std::fmt::Display) -> Self {
        match self {
            Self::Damaged(what) => Self::Damaged(format!("{place}: {what}")),
            Self::Unsupported(what) => Self::Unsupported(format!("{place}: {what}")),
        }
    }
}

/// What a parser returns.
pub type Result<T> = std::result::Result<T, Problem>;

pub(crate) fn damaged(what: impl Into<String>) -> Problem {
    Problem::Damaged(what.into())
}

pub(crate) fn unsupported(what: impl Into<String>) -> Problem {
    Problem::Unsupported(what.into())
}
