//! The report of `build` and `matrix`.

mod layout;
mod model;

pub(crate) use layout::page;
pub use model::{Cell, CellVerdict, Cells, Expected, Package, PackageStatus, Test, TestOutcome};
