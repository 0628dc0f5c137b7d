//! One thing that is wrong with an install.

use std::fmt;
use std::str::FromStr;

use gfxforge_inspect::Problem;
use gfxforge_inspect::device::CodeTarget;
use gfxforge_target::Target;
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
    ConflictingFiles "conflicting-files" Error "Two inputs ship one binary or kernel file with different content",
    MissingLibrary "missing-library" Error "A needed library is not found",
    UnresolvedSymbol "unresolved-symbol" Error "Nothing that is loaded defines an imported symbol",
    MissingExport "missing-export" Error "A required symbol is not exported",
    StubExport "stub-export" Error "A function only returns a constant failure status",
    NoImports "no-imports" Error "A consumer imports none of the symbols that it should",
    MissingContents "missing-contents" Error "A package installed none of what its recipe says that it contains",
    MissingTarget "missing-target" Error "All or part of a file has no code that runs on the target",
    MissingKernelLibrary "missing-kernel-library" Error "There is no kernel index for the target",
    MissingKernelFile "missing-kernel-file" Error "A kernel index leads to a file that is absent",
    MissingSolutionKernel "missing-solution-kernel" Error "An index names a kernel that its code object lacks",
    UnloadableCode "unloadable-code" Error "A code object is stripped, or uses a symbol that it does not define",
    RuntimeTooOld "runtime-too-old" Error "The HIP runtime does not know the GPU, or cannot load the code's format",
    InvalidLaunch "invalid-launch" Error "A rehearsed launch does not fit the GPU or the kernel",
    ProgramFailed "program-failed" Error "A rehearsed program aborts, or exits with an error",
    MissingKernel "missing-kernel" Warning "The host registers a kernel that the target lacks",
    HollowKernel "hollow-kernel" Warning "A kernel ends at once on the target, and works on another",
    PartialTarget "partial-target" Warning "The target is served in one feature mode only",
    ExtraTarget "extra-target" Warning "There is code for a target that nobody asked for",
    OutsideProvider "outside-provider" Warning "A library or symbol comes from outside the given paths",
    DuplicateRuntime "duplicate-runtime" Warning "A process loads two copies of one GPU runtime",
    DuplicateSymbol "duplicate-symbol" Warning "A library is given another's symbol in place of its own",
    ExecutableStack "executable-stack" Warning "A library asks for an executable stack, which dlopen may refuse",
    MissingFile "missing-file" Warning "A CMake or pkg-config file, or a library, names a file that is absent",
    UnusedDefine "unused-define" Warning "The build never read a setting that its recipe gave it",
    PassedOver "passed-over" Warning "An archive among the files, or another platform of an image, was not opened",
    NotChecked "not-checked" Warning "A format is not understood, or a limit was passed",
    UnusedWaiver "unused-waiver" Warning "A waiver matches no finding",
}

impl Code {
    /// Whether it tells of a function that its provider does not implement.
    pub fn is_lost_symbol(self) -> bool {
        matches!(self, Self::UnresolvedSymbol | Self::MissingExport | Self::StubExport)
    }

    /// Whether an error of this kind keeps its file from being loaded and used.
    pub(crate) fn stops_a_load(self) -> bool {
        matches!(self, Self::DamagedFile | Self::MissingLibrary | Self::UnresolvedSymbol)
    }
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
        Self::ALL.iter().copied().find(|code| code.name() == wanted).ok_or_else(|| {
            let hint = gfxforge_util::suggest(&wanted, Self::ALL.iter().map(|code| code.name()));
            format!("unknown finding code `{text}`; {}", hint.unwrap_or_default())
        })
    }
}

/// The target that a finding is about.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum TargetName {
    /// A device.
    Device(Target),
    /// What some code was built for, if that is no device that is known here.
    Other(String),
}

impl TargetName {
    /// The device that it stands for. PTX stands for the oldest that can compile it.
    pub fn device(&self) -> Option<Target> {
        match self {
            Self::Device(target) => Some(*target),
            Self::Other(name) => name.parse().ok(),
        }
    }
}

impl From<Target> for TargetName {
    fn from(target: Target) -> Self {
        Self::Device(target)
    }
}

impl From<&CodeTarget> for TargetName {
    fn from(code: &CodeTarget) -> Self {
        match *code {
            CodeTarget::Amd(id) => Target::Amd(id).into(),
            CodeTarget::Cubin(arch) => Target::Cuda(arch).into(),
            CodeTarget::Cpu => Target::Cpu.into(),
            CodeTarget::Ptx(_) | CodeTarget::Other(_) => Self::Other(code.to_string()),
        }
    }
}

impl From<String> for TargetName {
    fn from(name: String) -> Self {
        let device = name.parse().ok().filter(|target: &Target| target.to_string() == name);
        device.map_or(Self::Other(name), Self::Device)
    }
}

impl From<TargetName> for String {
    fn from(name: TargetName) -> Self {
        name.to_string()
    }
}

impl fmt::Display for TargetName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Device(target) => target.fmt(f),
            Self::Other(name) => f.pad(name),
        }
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
    pub target: Option<TargetName>,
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

    /// Says that a file is damaged, or not understood.
    pub(crate) fn of_problem(file: &str, problem: &Problem) -> Self {
        let (code, state) = match problem {
            Problem::Damaged(_) => (Code::DamagedFile, "is damaged"),
            Problem::Unsupported(_) => (Code::NotChecked, "was not checked"),
        };
        Self::new(code, format!("{file} {state}: {problem}")).file(file)
    }

    /// Sets the file.
    pub fn file(self, file: impl Into<String>) -> Self {
        Self { file: Some(file.into()), ..self }
    }

    /// Sets the target.
    pub fn target(self, target: impl Into<TargetName>) -> Self {
        Self { target: Some(target.into()), ..self }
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
