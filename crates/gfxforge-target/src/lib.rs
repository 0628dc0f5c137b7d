//! GPU target IDs, families, and which code runs on which device. This crate does no I/O.

mod cuda;
mod processor;
mod target;
mod target_id;

pub use cuda::{CudaArch, CudaScope};
pub use processor::Processor;
pub use target::{Target, parse_list};
pub use target_id::TargetId;

/// Why a text is not a target.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{problem}{}", suggestion.as_ref().map(|s| format!("; did you mean `{s}`?")).unwrap_or_default())]
pub struct ParseError {
    /// What is wrong, naming the text.
    pub problem: String,
    /// The nearest valid spelling, if there is one.
    pub suggestion: Option<String>,
}

impl ParseError {
    fn new(problem: String, suggestion: Option<String>) -> Self {
        Self { problem, suggestion }
    }
}

/// The candidate that is the fewest edits from `text`. A longer common start breaks a tie.
fn nearest<S: AsRef<str>>(text: &str, candidates: impl IntoIterator<Item = S>) -> Option<String> {
    let rank = |name: &S| {
        let name = name.as_ref();
        let common = name.bytes().zip(text.bytes()).take_while(|(a, b)| a == b).count();
        // `o` for `0` is the usual slip in `gfx90a`.
        (strsim::damerau_levenshtein(&text.replace('o', "0"), name), std::cmp::Reverse(common))
    };
    candidates.into_iter().min_by_key(rank).map(|name| name.as_ref().to_owned())
}

/// Stores a type as the text that it prints and parses.
macro_rules! serde_as_text {
    ($($type:ty),*) => {$(
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    )*};
}
serde_as_text!(Processor, TargetId, CudaArch, Target);

#[cfg(test)]
mod tests;
