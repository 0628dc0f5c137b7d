//! What a caller asks for.

use std::path::PathBuf;

use gfxforge_target::Target;

use crate::Code;

/// What to verify, and against what.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Folders, files and archives that together are one install.
    pub paths: Vec<PathBuf>,
    /// The devices to judge. With none, the report says which ones the install serves.
    pub targets: Vec<Target>,
    /// Folders to look in for libraries, after the given paths and before the system.
    pub search: Vec<PathBuf>,
    /// A folder that stands in for `/`.
    pub root: Option<PathBuf>,
    /// Folders that go where `LD_LIBRARY_PATH` would.
    pub library_path: Vec<PathBuf>,
    /// Folders that go where `ROCBLAS_TENSILE_LIBPATH` and its hipBLASLt twin would.
    pub tensile_dir: Vec<PathBuf>,
    /// Globs for files and folders to leave out, matched against names and paths.
    pub exclude: Vec<String>,
    /// Symbols that must be exported and real.
    pub require: Vec<Contract>,
    /// Globs that narrow the check of imports. With none, all are checked.
    pub symbols: Vec<String>,
    /// Warnings to treat as errors.
    pub deny: Vec<Code>,
    /// Globs for imports that the loading program supplies.
    pub allow_undefined: Vec<String>,
    /// Libraries that are opened at run time, beyond the built-in pairs.
    pub runtime_libraries: Vec<RuntimeLibrary>,
    /// Find libraries as the loader alone would, with no help from the given paths.
    pub loader_only: bool,
    /// Code that must take certain symbols from one provider.
    pub consumers: Vec<Consumer>,
}

/// A list of symbol names and globs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SymbolSource {
    /// A file with one name or glob a line, and `#` comments.
    File(PathBuf),
    /// A list that ships in the binary, such as `gemm@6.4`.
    Builtin(String),
    /// The names and globs themselves.
    Globs(Vec<String>),
}

impl SymbolSource {
    /// The names of the lists that ship in the binary.
    pub const BUILTIN: &[&str] = &["gemm@5.5", "gemm@6.4"];

    /// Reads a `--require` argument: a built-in name if it looks like one and no such file exists.
    pub fn from_argument(argument: impl Into<PathBuf>) -> Self {
        let path = argument.into();
        match path.to_str() {
            Some(name) if name.split('@').next() == Some("gemm") && !path.is_file() => {
                Self::Builtin(name.to_owned())
            }
            _ => Self::File(path),
        }
    }
}

/// Symbols that must be exported and real.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Contract {
    /// The names and globs. A glob must match at least one export.
    pub symbols: SymbolSource,
    /// The prefix whose libraries must export them. With none, any library of the install may.
    pub prefix: Option<PathBuf>,
}

/// A library that another opens with `dlopen`, so that no `DT_NEEDED` entry shows it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RuntimeLibrary {
    /// A glob for the file name or SONAME of the one that opens it.
    pub opener: String,
    /// The name that is opened, such as `librocsolver.so.0`.
    pub library: String,
    /// The symbols that are looked up in it.
    pub symbols: Option<SymbolSource>,
}

/// Code that must take certain symbols from one provider, and from nowhere else.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Consumer {
    /// What to call it in the report.
    pub name: String,
    /// ELF files, static archives, rlibs, or folders of them. They may lie outside the paths.
    pub files: Vec<PathBuf>,
    /// Globs for the imports in question. Importing none of them is an error.
    pub symbols: Vec<String>,
    /// The prefix whose libraries must define them.
    pub provider: PathBuf,
}

/// What to inspect, and in how much detail.
#[derive(Debug, Clone, Default)]
pub struct InspectOptions {
    /// Folders, files and archives.
    pub paths: Vec<PathBuf>,
    /// Globs for files and folders to leave out.
    pub exclude: Vec<String>,
    /// Fill in [`DeviceCode::kernel_names`](crate::DeviceCode::kernel_names).
    pub kernel_names: bool,
    /// Fill in each file's `exports` and `imports`.
    pub symbols: bool,
}
