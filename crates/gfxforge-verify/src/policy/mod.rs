//! The one place where findings become a verdict: `--deny`, waivers, expected failures, and the
//! rule that nothing is never a pass.

mod expectation;
mod verdict;
mod waiver_file;
mod waivers;

use std::collections::BTreeSet;

pub use expectation::{Surprise, surprise};
pub use verdict::{verdict, verdict_of};
pub(crate) use waivers::Matcher;
pub use waivers::Waivers;

use crate::examination::Gap;
use crate::{Checked, Code, Examination, Finding, Report, Severity, Verdict, Waived};

/// What a user accepts, and what they refuse.
#[derive(Debug, Default)]
pub struct Policy {
    /// Warnings to treat as errors.
    pub deny: Vec<Code>,
    /// Findings to accept.
    pub waivers: Waivers,
}

/// Whether the examinations are all that the waivers were written for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// They are, so a waiver that matches nothing is unused.
    Whole,
    /// Others may need a waiver that these do not.
    Part,
}

impl Policy {
    /// Judges one examination.
    pub fn judge(&self, examination: Examination) -> Report {
        self.judge_together(vec![examination], Scope::Whole).remove(0)
    }

    /// Judges what was found by running a program.
    pub fn judge_run(&self, findings: Vec<Finding>) -> Report {
        let checked = Checked { binaries: 1, ..Checked::default() };
        let report = Report { findings, checked, ..Report::default() };
        self.judge(Examination { report, ..Examination::default() })
    }

    /// Judges the cells of one run. A waiver that none of them uses is reported in the first.
    pub fn judge_together(&self, examinations: Vec<Examination>, scope: Scope) -> Vec<Report> {
        let mut used = BTreeSet::new();
        let mut reports: Vec<_> =
            examinations.into_iter().map(|each| self.weigh(each, &mut used)).collect();
        if let (Some(first), Scope::Whole) = (reports.first_mut(), scope) {
            first.findings.extend(self.waivers.unused(&used).map(|finding| self.denied(finding)));
        }
        for report in &mut reports {
            report.findings.sort();
            report.verdict = verdict_of(&report.findings);
        }
        reports
    }

    fn weigh(&self, examination: Examination, used: &mut BTreeSet<usize>) -> Report {
        let Examination { mut report, gaps, subject } = examination;
        let blind = gaps.into_iter().filter(|gap| self.deny.contains(&gap.code)).map(unexamined);
        let found = std::mem::take(&mut report.findings).into_iter().chain(blind);
        let found = without_repeats(found.map(|finding| self.denied(finding)).collect());
        let mut matcher = self.waivers.matcher();
        for finding in found {
            match matcher.reason(&finding, used) {
                Some(reason) => report.waived.push(Waived { finding, reason: reason.to_owned() }),
                None => report.findings.push(finding),
            }
        }
        if is_nothing(&report) && verdict_of(&report.findings) == Verdict::Complete {
            let message = if report.waived.is_empty() {
                format!("there is no library, program or device code in {subject}")
            } else {
                "only waived files were found".to_owned()
            };
            report.findings.push(self.denied(Finding::new(Code::NotChecked, message)));
        }
        report
    }

    fn denied(&self, finding: Finding) -> Finding {
        if self.deny.contains(&finding.code) { finding.severity(Severity::Error) } else { finding }
    }
}

fn unexamined(Gap { code, file, why }: Gap) -> Finding {
    let name = file.as_deref().unwrap_or("the install");
    let message = format!("{name} was not checked for {code}, which is denied: {why}");
    Finding { file, ..Finding::new(Code::NotChecked, message) }
}

fn is_nothing(report: &Report) -> bool {
    let Checked { binaries, archives, code_objects, solutions, plain_files, .. } = report.checked;
    let consumed: usize = report.consumers.iter().map(|consumer| consumer.imports.len()).sum();
    binaries + archives + code_objects + solutions + plain_files + consumed == 0
}

/// Keeps the gravest of the findings that say the same thing.
fn without_repeats(mut findings: Vec<Finding>) -> Vec<Finding> {
    fn subject(finding: &Finding) -> impl Ord {
        let Finding { code, file, target, library, symbol, message, .. } = finding;
        let target = target.as_ref().filter(|_| *code != Code::DamagedFile);
        let library = library.as_ref().filter(|_| symbol.is_none() && target.is_none());
        (code, file, target, library, symbol, file.is_none().then_some(message))
    }
    findings.sort_by(|a, b| subject(a).cmp(&subject(b)).then(a.severity.cmp(&b.severity)));
    findings.dedup_by(|a, b| subject(a) == subject(b));
    findings.sort();
    findings
}
