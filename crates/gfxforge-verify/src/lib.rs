//! Judges an install: facts and contracts in, findings out. Needs no recipe, ROCm or GPU, and
//! never loads what it reads.

pub mod diff;
mod error;
mod finding;
mod options;
mod report;

pub use error::Error;
pub use finding::{Code, Finding, Severity};
pub use options::{Consumer, Contract, InspectOptions, Options, RuntimeLibrary, SymbolSource};
pub use report::{
    Checked, ConsumerImport, ConsumerReport, Coverage, DeviceCode, FORMAT, FileKind, FileReport,
    GridRow, Inspection, Report, Verdict,
};

/// Checks an install. A fault in it is a finding; an `Error` means that the request was wrong.
pub fn verify(_options: &Options) -> Result<Report, Error> {
    Err(Error::Usage("the verifier is not written yet".to_owned()))
}

/// Lists what is inside the given files, folders and archives.
pub fn inspect(_options: &InspectOptions) -> Result<Inspection, Error> {
    Err(Error::Usage("the verifier is not written yet".to_owned()))
}
