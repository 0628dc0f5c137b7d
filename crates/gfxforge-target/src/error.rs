//! Why a text is not a target.

use std::fmt;

/// Why a text is not a target.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ParseError {
    /// What is wrong, naming the text.
    pub problem: String,
    /// The valid spelling of the same GPUs, if there is one. It is never another GPU: to build or
    /// check for a neighbour would pass, and prove nothing.
    pub suggestion: Option<String>,
}

impl ParseError {
    pub(crate) fn new(problem: String, suggestion: Option<String>) -> Self {
        Self { problem, suggestion }
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.problem)?;
        self.suggestion.iter().try_for_each(|spelling| write!(f, "; did you mean `{spelling}`?"))
    }
}

impl std::error::Error for ParseError {}
