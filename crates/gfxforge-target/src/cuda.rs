//! NVIDIA architectures, with the compatibility rules of the CUDA C++ Programming Guide.

use std::fmt;
use std::str::FromStr;

use crate::error::ParseError;

const NUMBERS: &[u32] = &[
    35, 37, 50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 88, 89, 90, 100, 101, 103, 110, 120,
    121,
];

/// Which later GPUs can run an architecture's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CudaScope {
    /// No suffix: machine code runs within its major version, and PTX on everything later.
    Portable,
    /// `f`: within its major version.
    Family,
    /// `a`: on that GPU alone.
    Exact,
}

/// An NVIDIA architecture such as `sm_90` or `sm_90a`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CudaArch {
    /// The compute capability times ten.
    pub number: u32,
    /// What the suffix says.
    pub scope: CudaScope,
}

impl CudaArch {
    /// Every known architecture.
    pub fn all() -> impl Iterator<Item = Self> {
        NUMBERS.iter().flat_map(|&number| {
            [(CudaScope::Portable, 0), (CudaScope::Exact, 90), (CudaScope::Family, 100)]
                .into_iter()
                .filter(move |&(_, since)| number >= since)
                .map(move |(scope, _)| Self { number, scope })
        })
    }

    /// The spelling of `cuda_arch` and of CMake: `90` or `90a`.
    pub fn value(self) -> String {
        let suffix = match self.scope {
            CudaScope::Portable => "",
            CudaScope::Family => "f",
            CudaScope::Exact => "a",
        };
        format!("{}{suffix}", self.number)
    }

    /// Whether machine code for this architecture runs on `device`.
    pub fn runs_on(self, device: Self) -> bool {
        match self.scope {
            CudaScope::Exact => self.number == device.number,
            _ => self.number / 10 == device.number / 10 && self.number <= device.number,
        }
    }

    /// Whether the driver can compile PTX of this architecture for `device`.
    pub fn ptx_runs_on(self, device: Self) -> bool {
        self.runs_on(device) || (self.scope == CudaScope::Portable && self.number <= device.number)
    }
}

impl FromStr for CudaArch {
    type Err = ParseError;

    /// Takes `sm_90a` and the bare `90a`, in either letter case.
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let lower = text.to_lowercase();
        let value = lower.strip_prefix("sm_").unwrap_or(&lower);
        Self::all().find(|arch| arch.value() == value).ok_or_else(|| {
            let prefix = if lower.starts_with(|c: char| c.is_ascii_digit()) { "" } else { "sm_" };
            let digits = lower.trim_start_matches(|c: char| !c.is_ascii_digit()).replace('.', "");
            let same = Self::all().map(Self::value).find(|value| *value == digits);
            let advice = if same.is_none() { ": name one such as sm_90" } else { "" };
            let spelling = same.map(|value| format!("{prefix}{value}"));
            ParseError::new(format!("unknown CUDA architecture `{text}`{advice}"), spelling)
        })
    }
}

impl fmt::Display for CudaArch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("sm_{}", self.value()))
    }
}
