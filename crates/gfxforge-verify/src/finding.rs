//! One thing that is wrong with an install.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Whether a finding makes the install incomplete.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// It does.
    Error,
    /// It does not.
    Warning,
}

macro_rules! codes {
    ($($variant:ident $name:literal $severity:ident $meaning:literal,)*) => {
        /// The kind of a finding.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Code {
            $(#[doc = $meaning] #[serde(rename = $name)] $variant,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name in reports and on the command line.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// What it means, in a line.
            pub fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning,)* }
            }

            /// Its usual severity.
            pub fn default_severity(self) -> Severity {
                match self { $(Self::$variant => Severity::$severity,)* }
            }
        }
    };
}

codes! {
    DamagedFile "damaged-file" Error "A file is truncated, mislabelled or inconsistent",
    MissingLibrary "missing-library" Error "A needed library is not found",
    UnresolvedSymbol "unresolved-symbol" Error "Nothing that is loaded defines an imported symbol",
    MissingExport "missing-export" Error "A required symbol is not exported",
    StubExport "stub-export" Error "A function only returns a constant failure status",
    NoImports "no-imports" Error "A consumer imports none of the symbols that it should",
    MissingTarget "missing-target" Error "All or part of a file has no code that runs on the target",
    MissingKernelLibrary "missing-kernel-library" Error "There is no kernel index for the target",
    MissingKernelFile "missing-kernel-file" Error "A kernel index leads to a file that is absent",
    MissingSolutionKernel "missing-solution-kernel" Error "An index names a kernel that its code object lacks",
    MissingKernel "missing-kernel" Warning "The host registers a kernel that the target lacks",
    PartialTarget "partial-target" Warning "The target is served in one feature mode only",
    ExtraTarget "extra-target" Warning "There is code for a target that nobody asked for",
    OutsideProvider "outside-provider" Warning "A library or symbol comes from outside the given paths",
    RuntimeTooOld "runtime-too-old" Warning "The HIP runtime cannot load this code object version or compression",
    NotChecked "not-checked" Warning "A format is not understood, or a limit was passed",
    UnusedWaiver "unused-waiver" Warning "A waiver matches no finding",
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Code {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wanted = text.to_lowercase();
        let distance = |code: &Self| strsim::damerau_levenshtein(&wanted, code.name());
        let nearest = Self::ALL.iter().copied().min_by_key(distance).unwrap_or(Self::NotChecked);
        if nearest.name() == wanted {
            return Ok(nearest);
        }
        Err(format!("unknown finding code `{text}`; did you mean `{nearest}`?"))
    }
}

/// One thing that is wrong. Sorts errors first, then by code and place.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Finding {
    /// Whether it makes the install incomplete.
    pub severity: Severity,
    /// Its kind.
    pub code: Code,
    /// The file at fault, spelled as in the report's `files`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The target that it concerns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The other library that it concerns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub library: Option<String>,
    /// The mangled, unversioned name of the symbol or kernel.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// A sentence that stands alone.
    pub message: String,
}

impl Finding {
    /// A finding of the code's usual severity.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let (severity, message) = (code.default_severity(), message.into());
        Self { severity, code, file: None, target: None, library: None, symbol: None, message }
    }

    /// Sets the file.
    pub fn file(self, file: impl Into<String>) -> Self {
        Self { file: Some(file.into()), ..self }
    }

    /// Sets the target.
    pub fn target(self, target: impl ToString) -> Self {
        Self { target: Some(target.to_string()), ..self }
    }

    /// Sets the library.
    pub fn library(self, library: impl Into<String>) -> Self {
        Self { library: Some(library.into()), ..self }
    }

    /// Sets the symbol.
    pub fn symbol(self, symbol: impl Into<String>) -> Self {
        Self { symbol: Some(symbol.into()), ..self }
    }

    /// Sets the severity.
    pub fn severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }
}
