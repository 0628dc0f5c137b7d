//! The stages of a package's build.

/// What a package's time goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Another process is building it.
    Wait,
    /// Getting it from the binary cache.
    Fetch,
    /// Fetching, copying, patching and generating its source.
    Source,
    /// The build system's configure step.
    Configure,
    /// Compiling and linking.
    Compile,
    /// Making the prefix.
    Install,
    /// The recipe's test command.
    Test,
}

impl Phase {
    /// One lower-case word.
    pub fn name(self) -> &'static str {
        match self {
            Self::Wait => "wait",
            Self::Fetch => "fetch",
            Self::Source => "source",
            Self::Configure => "configure",
            Self::Compile => "compile",
            Self::Install => "install",
            Self::Test => "test",
        }
    }
}
