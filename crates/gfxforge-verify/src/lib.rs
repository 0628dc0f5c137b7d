//! Judges an install: facts and contracts in, findings out. Needs no recipe, ROCm or GPU, and
//! never loads what it reads.

pub mod diff;
mod error;
mod finding;
mod globs;
mod gpu;
mod inspect;
mod install;
mod options;
mod report;
mod run;
mod symbols;

pub use error::Error;
pub use finding::{Code, Finding, Severity};
pub use inspect::inspect;
pub use options::{Consumer, Contract, InspectOptions, Options, RuntimeLibrary, SymbolSource};
pub use report::{
    Checked, ConsumerImport, ConsumerReport, Coverage, DeviceCode, FORMAT, FileKind, FileReport,
    GridRow, Inspection, Report, Verdict,
};
pub use run::verify;

use gfxforge_inspect::Problem;

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn problem_finding(file: &str, problem: &Problem) -> Finding {
    let (code, state) = match problem {
        Problem::Damaged(_) => (Code::DamagedFile, "is damaged"),
        Problem::Unsupported(_) => (Code::NotChecked, "was not checked"),
    };
    Finding::new(code, format!("{file} {state}: {problem}")).file(file)
}
