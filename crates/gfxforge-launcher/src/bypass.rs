//! Why a command is left to the compiler.

/// The result of a step that may decide to leave the command to the compiler.
pub(crate) type Attempt<T> = Result<T, Bypass>;

/// A reason to pass a command through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bypass {
    NotACompile,
    UnknownCompiler,
    UnknownJobs,
    RelocatableDeviceCode,
    LinkTimeOptimization,
    PrecompiledInput,
    ExtraOutput,
    UnsupportedOption,
    ReadsClock,
    AssemblerInclude,
    CompilerError,
    IoError,
}

impl Bypass {
    /// The name that the statistics count it under.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::NotACompile => "not-a-compile",
            Self::UnknownCompiler => "unknown-compiler",
            Self::UnknownJobs => "unknown-jobs",
            Self::RelocatableDeviceCode => "relocatable-device-code",
            Self::LinkTimeOptimization => "link-time-optimization",
            Self::PrecompiledInput => "precompiled-input",
            Self::ExtraOutput => "extra-output",
            Self::UnsupportedOption => "unsupported-option",
            Self::ReadsClock => "reads-clock",
            Self::AssemblerInclude => "assembler-include",
            Self::CompilerError => "compiler-error",
            Self::IoError => "io-error",
        }
    }
}

impl From<std::io::Error> for Bypass {
    fn from(_: std::io::Error) -> Self {
        Self::IoError
    }
}
