//! Judges promises about installed files. Needs no recipe, ROCm or GPU, and never loads what it
//! reads.
//!
//! `install/` reads facts, `checks/` turns them into findings, and `policy/` alone turns findings
//! into a verdict.

mod checks;
pub mod diff;
mod error;
mod examination;
mod finding;
mod globs;
mod inspect;
mod install;
pub mod names;
mod options;
pub mod policy;
mod promise;
mod report;
mod symbol_list;

pub use checks::{Examiner, examine, loading};
pub use error::Error;
pub use examination::Examination;
pub use finding::{Code, Finding, Severity, TargetName};
pub use globs::{Glob, GlobError};
pub use inspect::inspect;
pub use install::{Toolkit, lay_out_wheels};
pub use options::{InspectOptions, Options, Setting, Unpacking};
pub use promise::{Consumption, Contains, Origin, Promise, RuntimeLibrary, UnusedDefine};
pub use report::{
    Alternative, Checked, ConsumerImport, ConsumerReport, Coverage, DeviceCode, FORMAT, FileKind,
    FileReport, GridRow, HipNeed, Inspection, Report, TargetTotal, Verdict, Waived, check_format,
};
pub use symbol_list::SymbolSource;
