//! The rule behind every verdict and exit status.

use crate::{Code, Finding, Severity, Verdict};

/// A fault outweighs a doubt, and a doubt is no pass.
pub fn verdict(has_fault: bool, has_doubt: bool) -> Verdict {
    match (has_fault, has_doubt) {
        (true, _) => Verdict::Incomplete,
        (false, true) => Verdict::Unchecked,
        (false, false) => Verdict::Complete,
    }
}

/// The verdict on findings that have been denied and waived already.
pub fn verdict_of(findings: &[Finding]) -> Verdict {
    verdict(
        findings.iter().any(|finding| finding.severity == Severity::Error),
        findings.iter().any(|finding| finding.code == Code::NotChecked),
    )
}
