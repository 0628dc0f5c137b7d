//! The reports of `verify` and `inspect`.

mod contents;
mod grid;
mod needs;
mod verdict;

use gfxforge_verify::{Code, FORMAT, Report, Verdict};
use serde::Serialize;

pub(crate) use contents::{page as contents_page, targets_of};
pub(crate) use verdict::page as verdict_page;

/// What `verify` found.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Verification {
    /// The verdict, the findings and the facts.
    #[serde(flatten)]
    pub report: Report,
    /// Why the verdict is `unchecked`.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    /// An option that may mend every error.
    #[serde(skip_serializing_if = "Option::is_none")]
    advice: Option<String>,
    /// The paths that were checked, as the user gave them.
    #[serde(skip)]
    pub(crate) paths: Vec<String>,
}

impl Verification {
    /// The result of checking `paths`.
    pub fn new(paths: Vec<String>, report: Report) -> Self {
        let reason = report.findings.iter().find(|finding| finding.code == Code::NotChecked);
        let reason = reason.filter(|_| report.verdict == Verdict::Unchecked);
        Self {
            error: reason.map(|finding| finding.message.clone()),
            advice: needs::advice(&report),
            report,
            paths,
        }
    }

    /// Stands in for the report of a run that did not reach its end.
    pub fn unfinished(error: &str) -> Self {
        let findings = vec![gfxforge_verify::Finding::new(Code::NotChecked, error)];
        Self::new(Vec::new(), Report { format: FORMAT, findings, ..Report::default() })
    }
}
