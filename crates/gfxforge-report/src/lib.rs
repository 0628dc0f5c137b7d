//! Renders results as text, JSON, JUnit, SARIF, Markdown and HTML. It judges nothing.
//!
//! A report for people is laid out once, as a page, and the page is then written as text,
//! Markdown or HTML. Only those writers escape, so a name from a file is text wherever it goes.

mod advice;
mod cells;
mod diff;
mod findings;
mod formats;
mod install;
mod junit;
mod junit_xml;
mod page;
mod rehearsal;
mod render;
mod sarif;
mod symbols;
mod timings;
mod words;

pub use cells::{Cell, CellVerdict, Cells, Expected, Package, PackageStatus, Test, TestOutcome};
pub use install::Verification;
pub use rehearsal::{Launch, LaunchedKernel, Rehearsal};
pub use render::{Detail, Error, Format, Render, json};
pub use timings::{Span, Timings};
