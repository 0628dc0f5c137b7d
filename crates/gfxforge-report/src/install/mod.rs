//! The reports of `verify` and `inspect`.

mod contents;
mod verdict;

use gfxforge_verify::{Code, FORMAT, Inspection, Report, Verdict};
use serde::Serialize;

pub(crate) use contents::targets_of;
pub(crate) use verdict::checked;

use crate::{Detail, Error, Format, Render, Waived, junit, page, sarif};

/// What `verify` found, after waivers.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Verification {
    /// The verdict and the findings that stand.
    #[serde(flatten)]
    pub report: Report,
    /// The findings that a waiver accepts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waived: Vec<Waived>,
    /// Why the verdict is `unchecked`.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    /// The paths that were checked, as the user gave them.
    #[serde(skip)]
    paths: Vec<String>,
}

impl Verification {
    /// The result of checking `paths`.
    pub fn new(paths: Vec<String>, report: Report, waived: Vec<Waived>) -> Self {
        let reason = report.findings.iter().find(|finding| finding.code == Code::NotChecked);
        let reason = reason.filter(|_| report.verdict == Verdict::Unchecked);
        Self { error: reason.map(|finding| finding.message.clone()), report, waived, paths }
    }

    /// A check that could not start.
    pub fn refused(paths: Vec<String>, error: &str) -> Self {
        let findings = vec![gfxforge_verify::Finding::new(Code::NotChecked, error)];
        Self::new(paths, Report { format: FORMAT, findings, ..Report::default() }, Vec::new())
    }
}

impl Render for Verification {
    fn render(&self, format: Format, detail: Detail) -> Result<String, Error> {
        match format {
            Format::Json => crate::json(self),
            Format::Junit => junit::install(&self.report),
            Format::Sarif => sarif::install(&self.report, &self.paths),
            _ => page::render(format, detail, |depth| verdict::page(self, depth)),
        }
    }
}

impl Render for Inspection {
    fn render(&self, format: Format, detail: Detail) -> Result<String, Error> {
        match format {
            Format::Json => crate::json(self),
            _ => page::render(format, detail, |depth| contents::page(&self.files, depth)),
        }
    }
}
