//! What the checks hand to the policy.

use crate::{Code, Finding, Report};

/// All that the checks found, with no verdict yet.
#[derive(Debug, Default)]
pub struct Examination {
    /// The facts, and the findings as the checks gave them.
    pub(crate) report: Report,
    pub(crate) gaps: Vec<Gap>,
    /// What was examined, in words.
    pub(crate) subject: String,
}

/// A kind of finding that could not be looked for. It matters only to a user who denies that kind.
#[derive(Debug)]
pub(crate) struct Gap {
    pub(crate) code: Code,
    pub(crate) file: Option<String>,
    pub(crate) why: &'static str,
}

impl Examination {
    pub(crate) fn add(&mut self, findings: impl IntoIterator<Item = Finding>) {
        self.report.findings.extend(findings);
    }

    pub(crate) fn cannot_look_for(&mut self, code: Code, file: &str, why: &'static str) {
        self.gaps.push(Gap { code, file: Some(file.to_owned()), why });
    }
}
