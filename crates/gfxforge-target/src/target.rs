//! What a user asks for with `--target`.

use std::fmt;
use std::str::FromStr;

use crate::cuda::CudaArch;
use crate::error::ParseError;
use crate::processor::Processor;
use crate::target_id::TargetId;

/// A device to build for or to check against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    /// An AMD GPU or generic family.
    Amd(TargetId),
    /// An NVIDIA GPU.
    Cuda(CudaArch),
    /// The host processor.
    Cpu,
}

impl Target {
    /// The `backend` variant that builds for it: `rocm`, `cuda` or `cpu`.
    pub fn backend(self) -> &'static str {
        match self {
            Self::Amd(_) => "rocm",
            Self::Cuda(_) => "cuda",
            Self::Cpu => "cpu",
        }
    }
}

/// Parses the values of a repeated `--target`. Each may hold several, between `,`, `;` or spaces.
/// A product's name stands for its GPU, and one of TheRock's families for its members.
/// Keeps the order and drops repeats. A value with no target in it is an error, as that is what
/// an unset shell variable gives.
pub fn parse_list<S: AsRef<str>>(
    values: impl IntoIterator<Item = S>,
) -> Result<Vec<Target>, ParseError> {
    let mut targets = Vec::new();
    for value in values {
        let words: Vec<_> = value.as_ref().split([',', ';']).flat_map(words).collect();
        if words.is_empty() {
            let problem = "the target is empty; name one such as `gfx90a`, `sm_90` or `cpu`";
            return Err(ParseError::new(problem.to_owned(), None));
        }
        for word in words {
            for target in expand(word)? {
                if !targets.contains(&target) {
                    targets.push(target);
                }
            }
        }
    }
    Ok(targets)
}

/// Spaces part targets, except within the name of a product.
fn words(item: &str) -> Vec<&str> {
    let (name, features) = item.split_once(':').unwrap_or((item, ""));
    if Processor::from_product(name).is_some() && !features.trim().contains(char::is_whitespace) {
        return vec![item.trim()];
    }
    item.split_whitespace().collect()
}

fn expand(word: &str) -> Result<Vec<Target>, ParseError> {
    let (name, features) = word.split_at(word.find(':').unwrap_or(word.len()));
    let mut processors = Processor::in_family(name);
    processors.extend(Processor::from_product(name));
    if processors.is_empty() {
        return Ok(vec![word.parse()?]);
    }
    processors.iter().map(|processor| format!("{processor}{features}").parse()).collect()
}

impl FromStr for Target {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let lower = text.to_lowercase();
        if lower == "cpu" {
            Ok(Self::Cpu)
        } else if lower.starts_with("sm") || lower.starts_with("compute") {
            text.parse().map(Self::Cuda)
        } else if lower.starts_with("cp") || matches!(&*lower, "cup" | "host") {
            Err(ParseError::new(format!("unknown target `{text}`"), Some("cpu".to_owned())))
        } else {
            text.parse().map(Self::Amd)
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Amd(id) => id.fmt(f),
            Self::Cuda(arch) => arch.fmt(f),
            Self::Cpu => f.pad("cpu"),
        }
    }
}
